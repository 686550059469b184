"""The features between which FMD is measured: a vector of length 1 for each sentence."""

import zlib
from collections.abc import Callable

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.hashing import mix

Embed = Callable[[Rows], np.ndarray]  # Gives [rows, d].

_SIZE = 1024
_ENTRIES = 4  # Each word's vector is 1 or -1 in this many random places, and 0 elsewhere.
# A word's weight is (its count + _PSEUDOCOUNT) ** -_RARITY, since a rare one says more.
_PSEUDOCOUNT = 5
_RARITY = 0.25
_PAIR_WEIGHT = 0.4  # Of a pair of neighbours, beside a word that is as rare.
_EDGE = 0  # The hash that stands before a sentence's first word, and after its last.
_MOST_REFERENCES = 20_000  # Of a longer text, this many are drawn.


class WordSums:
    """The weighted sum of word vectors that `nn.word_sum` gives a generator's loss, for any text.

    With no model to take them from, the vectors are random: each follows from its word's hash.
    Pairs of neighbours count as words too, so that the order of words matters.
    """

    def __init__(self, references: Rows) -> None:
        hashes, _, _ = _words_and_pairs(references)
        self._known, self._counts = np.unique(hashes, return_counts=True)

    def __call__(self, rows: Rows, are_references: bool = False) -> np.ndarray:
        hashes, owners, is_pair = _words_and_pairs(rows)
        places = np.searchsorted(self._known[:-1], hashes)
        counts = np.where(self._known[places] == hashes, self._counts[places], 0)
        if are_references:  # No sample was counted, so a reference must not count itself either.
            counts -= 1
        weights = (counts + _PSEUDOCOUNT) ** -_RARITY * np.where(is_pair, _PAIR_WEIGHT, 1.0)
        sums = np.zeros((len(rows), _SIZE), np.float32)
        for _ in range(_ENTRIES):
            hashes = mix(hashes)
            signed = np.where(hashes >> 63, weights, -weights).astype(np.float32)
            np.add.at(sums, (owners, hashes % _SIZE), signed)
        return sums


def _words_and_pairs(rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each word and each pair of neighbours: its hash, its row, and whether it is a pair."""
    hashed = Sentences.of([_hash(word) for word in row] for row in rows)
    words = hashed.ids.astype(np.uint64)
    firsts = np.insert(words, hashed.starts, _EDGE)
    seconds = np.insert(words, hashed.starts + hashed.lengths, _EDGE)
    pairs = (~firsts << 32) | seconds  # A word's own hash leaves the upper 32 bits empty.
    pair_owners = np.repeat(np.arange(len(rows)), hashed.lengths + 1)
    is_pair = np.arange(len(words) + len(pairs)) >= len(words)
    return np.concatenate([words, pairs]), np.concatenate([hashed.owners, pair_owners]), is_pair


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))


class Features:
    """By words, or by `embed`. They are centred on the references' mean, as a generator's are."""

    def __init__(self, references: Rows, embed: Embed | None = None) -> None:
        # They are shuffled, so that their first few are a fair sample.
        order = np.random.default_rng(0).permutation(len(references))[:_MOST_REFERENCES]
        self.reference_rows = [references[index] for index in order]
        if embed:
            self._embed = embed
            vectors = embed(self.reference_rows)
        else:
            words = WordSums(self.reference_rows)
            self._embed = words
            vectors = words(self.reference_rows, are_references=True)
        self._centre = vectors.mean(0)
        self.references = self._placed(vectors)

    def __call__(self, rows: Rows) -> np.ndarray:
        return self._placed(self._embed(rows))

    def _placed(self, vectors: np.ndarray) -> np.ndarray:
        centred = (vectors - self._centre).astype(np.float32, copy=False)
        centred /= np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-12)
        return centred
