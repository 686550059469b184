"""Pictures of what a decipherer has learned at each position of a sentence."""

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.reports.figures import new_figure, to_png

_POSITIONS_DRAWN = 40


def accuracy_by_position(guess: Sentences, truth: Sentences) -> bytes:
    tokens = np.bincount(truth.positions)[:100]
    right = np.bincount(truth.positions, guess.ids == truth.ids)[:100]
    figure = new_figure(6.5, 3.2)
    axes = figure.subplots()
    axes.fill_between(
        range(len(tokens)), 100 * tokens / tokens[0], color="0.9", label="lines this long"
    )
    axes.plot(100 * right / tokens, ".-", label="tokens read right")
    axes.set(xlabel="position in the line", ylabel="%", ylim=(0, 102))
    axes.legend(loc="lower left")
    return to_png(figure)


def timing_similarity(vectors: np.ndarray) -> bytes:
    """Positions that share a phase of the key end up alike, which shows as stripes."""
    vectors = vectors[:_POSITIONS_DRAWN] - vectors[:_POSITIONS_DRAWN].mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    figure = new_figure(4.8, 4)
    axes = figure.subplots()
    image = axes.imshow(vectors @ vectors.T, vmin=-1, vmax=1, cmap="RdBu", interpolation="nearest")
    axes.set(xlabel="position", ylabel="position")
    figure.colorbar(image, label="cosine of G's timing vectors")
    return to_png(figure)
