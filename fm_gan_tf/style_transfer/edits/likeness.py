"""Whether one phrase can stand where another does, by the neighbours that their words have."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.language_modeling import neighbours
from fm_gan_tf.language_modeling.packed_ngrams import BITS
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.style_transfer.edits.edit import Edit


class Likeness:
    def __init__(self, models: Sequence[TrigramModel], symbols: int) -> None:
        """A pair of words counts once for each word that it follows, in either style."""
        ngrams = np.concatenate([model.ngrams for model in models])
        triples = ngrams[ngrams >= 2 ** (2 * BITS)]
        pairs = np.divmod(triples % 2 ** (2 * BITS), 2**BITS)
        counts = scipy.sparse.csr_array((np.ones(len(triples)), pairs), (symbols, symbols))
        self._by_next_words = neighbours.unit_rows(neighbours.neighbour_features(counts))
        self._by_last_words = neighbours.unit_rows(neighbours.neighbour_features(counts.T))

    def __call__(self, changes: Sequence[tuple[list[int], Sequence[Edit]]]) -> np.ndarray:
        """For each sentence and its edits, from 0 to 1: how alike the least alike of the old and
        new phrases are. They must begin after the same kinds of word, and end before them."""
        rows = []
        beginnings = []
        endings = []
        for row, (ids, edits) in enumerate(changes):
            padded = [END, *ids, END]
            for start, end, words in edits:
                old = padded[start : end + 2]  # With the word on either side.
                new = [old[0], *words, old[-1]]
                rows.append(row)
                beginnings.append((old[1], new[1]))
                endings.append((old[-2], new[-2]))
        likeness = np.ones(len(changes))
        if rows:
            np.minimum.at(likeness, rows, _cosines(self._by_last_words, beginnings))
            np.minimum.at(likeness, rows, _cosines(self._by_next_words, endings))
        return likeness


def _cosines(features: scipy.sparse.csr_array, pairs: list[tuple[int, int]]) -> np.ndarray:
    distinct, places = np.unique(pairs, axis=0, return_inverse=True)
    products = features[distinct[:, 0]] * features[distinct[:, 1]]
    return products.sum(1)[places.ravel()]
