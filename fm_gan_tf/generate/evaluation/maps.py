"""A map of real text, with each system's samples laid over it."""

import collections
import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy import linalg

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.generate.evaluation.config import REAL
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png

_MOST_DOTS = 1500
_MOST_COLUMNS = 3
_LANDMARKS = 10
_LEAST_SHARE = 0.01  # Of the sentences, for a word to be a landmark.
_LEAST_GAP = (0.28, 0.07)  # Between landmarks, as shares of the map's width and height.


def draw_map(systems: Mapping[str, Rows], features: Features) -> bytes:
    """The axes are the two directions in which the features of all the texts vary most."""
    references = features.references[:_MOST_DOTS]
    drawn = {name: draw(samples, _MOST_DOTS) for name, samples in systems.items()}
    own_features = {name: features(rows) for name, rows in drawn.items()}
    directions = _main_directions(references, np.concatenate(list(own_features.values())))
    real = references @ directions
    every_row = list(itertools.chain(features.reference_rows[:_MOST_DOTS], *drawn.values()))
    every_place = np.concatenate([references, *own_features.values()]) @ directions
    landmarks = _landmarks(every_row, every_place)

    columns = min(len(systems), _MOST_COLUMNS)
    rows = math.ceil(len(systems) / columns)
    figure = new_figure(3.8 * columns + 1.2, 3.8 * rows)
    axes = None
    for number, name in enumerate(systems, 1):
        axes = figure.add_subplot(rows, columns, number, sharex=axes, sharey=axes)
        axes.set(xticks=[], yticks=[])
        axes.set_title(name, parse_math=False)
        own = own_features[name] @ directions
        dots = [
            axes.scatter(*real.T, s=7, color="0.55", alpha=0.5, linewidths=0),
            axes.scatter(*own.T, s=7, color="C1", alpha=0.5, linewidths=0),
        ]
        for word, place in landmarks.items():
            axes.text(*place, word, ha="center", weight="bold", parse_math=False)
    literal_legend(figure, dots, [REAL, "samples"])
    return to_png(figure)


def _main_directions(references: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """[d, 2]. Fitted to the references alone, they would make even real samples look narrow."""
    samples = np.unique(samples, axis=0)  # Otherwise one repeated sample would take an axis.
    moments = references.T @ references / len(references) + samples.T @ samples / len(samples)
    size = len(moments)
    _, directions = linalg.eigh(moments, subset_by_index=(size - 2, size - 1))
    return directions[:, ::-1]


def _landmarks(rows: Rows, places: np.ndarray) -> dict[str, np.ndarray]:
    """Common words, each at the mean place of its sentences. Those furthest out come first."""
    sentences_with = collections.defaultdict(list)
    for number, row in enumerate(rows):
        for word in dict.fromkeys(row):
            sentences_with[word].append(number)
    centres = {}
    for word, numbers in sentences_with.items():
        if len(numbers) >= _LEAST_SHARE * len(rows) and word.isalpha():
            centres[word] = places[numbers].mean(0)

    least_gap = np.ptp(places, axis=0) * _LEAST_GAP
    landmarks: dict[str, np.ndarray] = {}
    for word in sorted(centres, key=lambda word: -np.linalg.norm(centres[word])):
        is_clear = all((abs(centres[word] - x) > least_gap).any() for x in landmarks.values())
        if is_clear and len(landmarks) < _LANDMARKS:
            landmarks[word] = centres[word]
    return landmarks
