"""The batches that the infiller learns from. Each depends only on its seed and its number."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.models.infiller import BEGIN, END, PAD, Packed
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill.gaps import Template
from fm_gan_tf.style_transfer.infill.packing import Row, stacked
from fm_gan_tf.style_transfer.infill.pieces import Pieces
from fm_gan_tf.style_transfer.infill.spoiling import Spoiler

# The tokens in a row of each kind.
_RESTORING_WIDTH = 40
_PREDICTING_WIDTH = 48
_JUDGING_WIDTH = 96
_TRIES_TO_FILL_THE_ROWS = 3

SPOILT = len(STYLES)  # The kind of a sentence that is not real. A real one's kind is its style.
NO_SENTENCE = -1


class Batch(NamedTuple):
    """Each array is [rows, width]."""

    # Sentences to restore from their `sources`, which have gaps.
    sources: Any
    restored: Packed
    styles: Any
    chosen: Any  # 1 at each token that the model has to choose.
    # Sentences to predict with no source.
    predicted: Packed
    # Sentences to judge, and at the first token of each, its kind.
    judged: Packed
    kinds: Any


class Examples:
    def __init__(self, piles: ByStyle, tables: Tables, pieces: Pieces, rows: int) -> None:
        self._spoiler = Spoiler(piles, tables)
        self._pieces = pieces
        self._rows = rows

    def dataset(self, seed: int, first: int) -> tf.data.Dataset:
        example = self.batch(seed, first)
        shapes = [array.shape for array in tf.nest.flatten(example)]

        def arrays(number: np.ndarray) -> list[np.ndarray]:
            return tf.nest.flatten(self.batch(seed, int(number)))

        def tensors(number: tf.Tensor) -> Batch:
            flat = tf.numpy_function(arrays, [number], [tf.int32] * len(shapes), stateful=False)
            return tf.nest.pack_sequence_as(example, list(map(tf.ensure_shape, flat, shapes)))

        return tf.data.Dataset.counter(first).map(tensors).prefetch(1)

    def batch(self, seed: int, number: int) -> Batch:
        rng = np.random.default_rng([seed, number])
        return Batch(*self._to_restore(rng), self._to_predict(rng), *self._to_judge(rng))

    def _sentences(self, rng: np.random.Generator) -> Iterator[tuple[list[str], int]]:
        """Each with its style. The two styles are equally likely."""
        while True:
            style = int(rng.choice(STYLES))
            yield self._spoiler.real(style, rng), style

    def _to_restore(self, rng: np.random.Generator) -> tuple[Any, Packed, Any, Any]:
        rows = _Rows(self._rows, _RESTORING_WIDTH)
        sources = np.full(rows.shape, PAD, np.int32)
        styles = np.zeros_like(sources)
        chosen = np.zeros_like(sources)
        sentences = self._sentences(rng)
        while not rows.are_full:
            words, style = next(sentences)
            template = Template.of(words, self._spoiler.spans(words, style, rng), self._pieces)
            row, places = rows.add(template.target)
            sources[row, places[: len(template.source)]] = template.source[: len(places)]
            styles[row, places] = style
            chosen[row, places] = template.chosen[: len(places)]
        return sources, rows.packed, styles, chosen

    def _to_predict(self, rng: np.random.Generator) -> Packed:
        rows = _Rows(self._rows, _PREDICTING_WIDTH)
        sentences = self._sentences(rng)
        while not rows.are_full:
            words, _ = next(sentences)
            rows.add([END, *self._pieces.of_sentence(words), END], most_shared=1)
        return rows.packed

    def _to_judge(self, rng: np.random.Generator) -> tuple[Packed, Any]:
        """A spoilt sentence comes with the real one, so only the fault tells them apart."""
        rows = _Rows(self._rows, _JUDGING_WIDTH)
        kinds = np.full(rows.shape, NO_SENTENCE, np.int32)
        sentences = self._sentences(rng)
        while not rows.are_full:
            real, style = next(sentences)
            spoilt = self._spoiler.spoilt(real, style, rng)
            examples = [(real, style)]
            if spoilt != real:
                examples.append((spoilt, SPOILT))
            for words, kind in examples:
                row, places = rows.add([BEGIN, *self._pieces.of_sentence(words), END])
                kinds[row, places[:1]] = kind
        return rows.packed, kinds


class _Rows:
    def __init__(self, count: int, width: int) -> None:
        self.shape = (count, width)
        self._rows = [Row(width) for _ in range(count)]
        self._misses = 0

    @property
    def are_full(self) -> bool:
        return self._misses >= _TRIES_TO_FILL_THE_ROWS

    @property
    def packed(self) -> Packed:
        return stacked(self._rows)

    def add(self, tokens: list[int], most_shared: int = 0) -> tuple[int, list[int]]:
        """The first row that has room, and the tokens' places in it. With no room, no places.

        A sentence that is longer than a row loses its end.
        """
        for number, row in enumerate(self._rows):
            places = row.add(tokens[: self.shape[1]], most_shared)
            if places is not None:
                return number, places
        self._misses += 1
        return 0, []
