"""The text that a generator learns from and is judged by. A run keeps its own copy."""

import dataclasses
import functools
from typing import Self

from fm_gan_tf.data.rows import (
    Rows,
    TextLimits,
    check_distinct,
    digest,
    draw,
    hold_out,
    note_overlap,
    raw_digest,
    to_text,
)
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.messages import note
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

SPLITS = ("train", "validation", "test")
_TEST_SHARE = 0.1
_MOST_FOR_TEST = 10_000
_VALIDATION_SHARE = 0.05
_MOST_FOR_VALIDATION = 1000


@dataclasses.dataclass(frozen=True)
class Corpus:
    train: Rows
    validation: Rows
    test: Rows
    vocabulary: Vocabulary
    ends: bool = True  # False where all sentences have one length, and so no end token.

    @classmethod
    def split(cls, train: Rows, test: Rows | None, limits: TextLimits, source: str) -> Self:
        """Takes validation text, and test text if there is none, from the training text."""
        check_distinct(train, 2 if test else 3, source)
        limits.check_lengths([*train, *(test or [])], source)
        if not test:
            train, test = hold_out(train, _TEST_SHARE, _MOST_FOR_TEST)
            note(f"No --test_file, so {len(test):,} sentences are held out as test text.")
        note_overlap(test, train)
        train, validation = hold_out(train, _VALIDATION_SHARE, _MOST_FOR_VALIDATION)
        return cls(train, validation, test, limits.vocabulary(train, SPECIAL, source))

    @classmethod
    def load(cls, run: RunFolder) -> Self:
        train, validation, test = (run.read_rows(f"data/{split}.txt") for split in SPLITS)
        vocabulary = Vocabulary.from_json(run.read_json(VOCABULARY_FILE))
        return cls(train, validation, test, vocabulary, run.config["facts"]["ends"])

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.vocabulary.to_json())
        run.write_all({f"data/{split}.txt": to_text(getattr(self, split)) for split in SPLITS})

    @functools.cached_property
    def fingerprint(self) -> str:
        return digest([self.vocabulary.tokens, *self.train, [], *self.validation])

    @property
    def raw_hash(self) -> str:
        return raw_digest([*self.train, *self.validation, *self.test])

    @property
    def facts(self) -> dict[str, int | bool]:
        length = max(map(len, self.train))
        if self.ends:
            length += 1
        return {"ends": self.ends, "sample_length": length}

    def encode(self, rows: Rows) -> Sentences:
        text = self.vocabulary.encode(rows, UNKNOWN)
        return text.ending_with(END) if self.ends else text

    def real_samples(self, count: int) -> Rows:
        """Training sentences, as the samples that a perfect generator would give."""
        return draw(self.train + self.validation, count)
