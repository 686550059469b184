"""Counts of a language's letters and words: all that the solver knows of it."""

import collections
import dataclasses
import functools
import importlib.resources
import io
import re
import string
from typing import Self

import numpy as np

from fm_gan_tf.messages import UserError
from fm_gan_tf.solver.alphabets import fold

ORDER = 5  # letters in an n-gram
MAX_ALPHABET = 36
MIN_WORDS = 2000
_RARE_LETTER = 5e-5  # A letter with a smaller share is taken for a foreign one.
_LEAST_COVERED = 0.95  # the share of a text's letters that must fit in an alphabet

# Passages are kept out of the counts: so many of so many words, but at most a tenth of the text.
_SAMPLES = 40
_SAMPLE_WORDS = 25

_TEXTS = ("alphabet", "words", "sample")
_TABLES = ("unspaced", "spaced", "word_pairs")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text))


def encode(text: str, alphabet: str) -> np.ndarray:
    """Each letter's place in the alphabet. A word break comes after the last letter."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    places = np.full(ord(alphabet[-1]) + 1, len(alphabet), np.uint8)
    places[list(map(ord, alphabet))] = range(len(alphabet))
    return places[points]


def _alphabet(words: list[str]) -> str:
    counts = collections.Counter("".join(words))
    commonest = counts.most_common(MAX_ALPHABET)
    if sum(count for _, count in commonest) < _LEAST_COVERED * counts.total():
        raise UserError(
            f"--plain_file: the solver knows alphabets of up to {MAX_ALPHABET} letters."
        )
    letters = [letter for letter, count in commonest if count > _RARE_LETTER * counts.total()]
    alphabet = [letter for letter in letters if not letter.isascii()]
    if letters[0].isascii():
        # A shift goes through k and w, even where the language has none.
        alphabet = [*string.ascii_lowercase, *alphabet]
    return "".join(sorted(alphabet[:MAX_ALPHABET]))


def _count_ngrams(ids: np.ndarray, base: int, order: int) -> np.ndarray:
    codes = np.zeros(len(ids) - order + 1, np.int64)
    for start in range(order):
        codes = codes * base + ids[start : start + len(codes)]
    return np.stack(np.unique(codes, return_counts=True))


@dataclasses.dataclass(frozen=True, eq=False)
class Counts:
    """A table of n-grams has two rows: sorted codes, whose digits are the ids, and counts."""

    alphabet: str
    words: str  # the vocabulary, with spaces
    sample: str  # running text that was not counted, to show how real text scores
    unspaced: np.ndarray  # n-grams of letters
    spaced: np.ndarray  # n-grams of letters and word breaks
    word_pairs: np.ndarray

    @classmethod
    @functools.lru_cache(maxsize=1)
    def of(cls, text: str) -> Self:
        words = words_of(text)
        if len(words) >= MIN_WORDS:
            alphabet = _alphabet(words)
            words = list(filter(set(alphabet).issuperset, words))
        if len(words) < MIN_WORDS:
            raise UserError(
                f"--plain_file has {len(words):,} words, and needs at least {MIN_WORDS:,}. "
                "A whole book is best."
            )
        stride = max(len(words) // _SAMPLES, 10 * _SAMPLE_WORDS)
        sample = [word for i, word in enumerate(words) if i % stride < _SAMPLE_WORDS]
        words = [word for i, word in enumerate(words) if i % stride >= _SAMPLE_WORDS]
        index = {word: i for i, word in enumerate(sorted(set(words)))}
        letters = encode(" ".join(words), alphabet)
        base = len(alphabet) + 1
        return cls(
            alphabet,
            words=" ".join(index),
            sample=" ".join(sample),
            unspaced=_count_ngrams(letters[letters < len(alphabet)], base, ORDER),
            spaced=_count_ngrams(letters, base, ORDER),
            word_pairs=_count_ngrams(np.array([index[word] for word in words]), len(index), 2),
        )

    def pack(self) -> bytes:
        """Makes the file that `unpack` reads. The gaps between codes compress far better."""
        arrays: dict[str, np.ndarray] = {}
        for name in _TEXTS:
            arrays[name] = np.frombuffer(getattr(self, name).encode(), np.uint8)
        for name in _TABLES:
            codes, counts = getattr(self, name)
            arrays[name] = np.stack([np.diff(codes, prepend=0), counts]).astype(np.uint32)
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        return packed.getvalue()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        fields = {}
        with np.load(io.BytesIO(packed)) as stored:
            for name in _TEXTS:
                fields[name] = stored[name].tobytes().decode()
            for name in _TABLES:
                gaps, counts = stored[name].astype(np.int64)
                fields[name] = np.stack([gaps.cumsum(), counts])
        return cls(**fields)

    @classmethod
    @functools.cache
    def english(cls) -> Self:
        file = importlib.resources.files(__package__) / "english" / "counts.npz"
        return cls.unpack(file.read_bytes())
