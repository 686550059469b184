"""How much of its source a rewrite keeps: Eq. 3 of Chen et al., between their words' vectors."""

import functools

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.models.infiller import Infiller
from fm_gan_tf.ot import FeatureMoversDistance
from fm_gan_tf.style_transfer.infill.packing import width_for
from fm_gan_tf.style_transfer.infill.pieces import Pieces

_PAIRS_AT_ONCE = 128
_WORDS_REMEMBERED = 20_000
_BETA = 0.1
_ITERATIONS = 50


class Mover:
    """A count of changed words cannot tell `rude` for `friendly` from `closed` for `friendly`.
    Transport can, since it pays for each word by how far its vector moves."""

    def __init__(self, model: Infiller, pieces: Pieces) -> None:
        self._model = model
        self._pieces = pieces
        # BART's vectors all lean one way, which would make any two words look alike.
        self._centre = np.mean(model.embed(model.outputs), 0)
        self._vector = functools.lru_cache(_WORDS_REMEMBERED)(self._mean_of_tokens)
        fmd = FeatureMoversDistance(_BETA, _ITERATIONS, tolerance=None)
        self._fmd = tf.function(fmd, jit_compile=True, autograph=False)

    def __call__(self, sources: Rows, rewrites: Rows) -> np.ndarray:
        """The cost of moving each source's words to its rewrite's. An unrelated word costs 1."""
        costs: list[float] = []
        for first in range(0, len(sources), _PAIRS_AT_ONCE):
            # The last pair is repeated to fill a batch, so that one compiled shape serves all.
            batch = np.minimum(np.arange(first, first + _PAIRS_AT_ONCE), len(sources) - 1)
            sides = [[side[number] for number in batch] for side in (sources, rewrites)]
            lengths = np.array([list(map(len, rows)) for rows in sides])
            width = width_for(lengths.max())
            before, after = (self._vectors(rows, width) for rows in sides)
            masks = np.arange(width) < lengths[..., None]
            distances = self._fmd(before, after, real_mask=masks[0], fake_mask=masks[1])
            costs.extend(distances.numpy() * lengths.max(0))
        return np.array(costs[: len(sources)])

    def _vectors(self, rows: Rows, width: int) -> np.ndarray:
        vectors = np.zeros((len(rows), width, len(self._centre)), np.float32)
        for number, row in enumerate(rows):
            vectors[number, : len(row)] = list(map(self._vector, row))
        return vectors

    def _mean_of_tokens(self, word: str) -> np.ndarray:
        return np.mean(self._model.embed(self._pieces.of_sentence([word])), 0) - self._centre
