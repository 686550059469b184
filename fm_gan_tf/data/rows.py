"""Sentences as lists of tokens, and the limits on those that train."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from fm_gan_tf.data.sentences import split_off
from fm_gan_tf.data.spelling import straighten
from fm_gan_tf.data.tokenizer import LINE_BREAK, SPACE, Tokenizer, is_unspaced
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Settings

Rows = list[list[str]]


def tokenised(lines: Iterable[str], tokenizer: Tokenizer) -> Rows:
    """A corpus, without its blank lines."""
    lines = list(lines)
    if tokenizer.rule in ("words", "nltk"):
        check_is_spaced(lines, "--tokenizer=characters, or --tokenizer=whitespace to keep them")
    return list(filter(None, map(tokenizer, lines)))


def check_is_spaced(lines: Sequence[str], flags: str) -> None:
    """`flags` are those that read text without spaces."""
    if is_unspaced(lines):
        raise UserError(
            "The text is written without spaces, so whole phrases would be read as words. "
            f"Give {flags}."
        )


def to_text(rows: Iterable[Sequence[str]]) -> str:
    return "".join(" ".join(row) + "\n" for row in rows)


def digest(rows: Iterable[Sequence[str]]) -> str:
    return hashlib.sha256(to_text(rows).encode()).hexdigest()


def _spelling(row: Sequence[str]) -> str:
    """The same for a line and its repeats, however they were cased and split into tokens."""
    return "".join(row).replace(SPACE, "").replace(LINE_BREAK, "").casefold()


def raw_digest(rows: Iterable[Sequence[str]]) -> str:
    """The same for any order of the lines, and any shape of apostrophe."""
    return digest(sorted([straighten(_spelling(row))] for row in rows))


def hold_out(rows: Rows, share: float, most: int) -> tuple[Rows, Rows]:
    """Those kept and those held out. It ignores --seed, so runs on one text can be compared."""
    count = min(max(int(share * len(rows)), 1), most)
    kept, held = split_off([_spelling(row).encode() for row in rows], count)
    return [rows[i] for i in kept], [rows[i] for i in held]


def draw(rows: Rows, count: int) -> Rows:
    """A fixed random sample, in its original order."""
    chosen = np.random.default_rng(0).permutation(len(rows))[:count]
    return [rows[i] for i in np.sort(chosen)]


def unseen(rows: Rows, training: Rows) -> Rows:
    seen = set(map(_spelling, training))
    return [row for row in rows if _spelling(row) not in seen]


def note_overlap(test: Rows, training: Rows) -> None:
    """For a split that was given to us, which stays as it is."""
    count = len(test) - len(unseen(test, training))
    if count:
        note(f"{count:,} of the {len(test):,} test sentences are also in the training text.")


def check_distinct(rows: Rows, needed: int, source: str) -> None:
    count = len(set(map(_spelling, rows)))
    if count < needed:
        raise UserError(f"{source} has {count} different sentences; at least {needed} are needed.")


class TextLimits(Settings):
    """Any training text"""

    vocab_size: int | None = None
    max_vocab_size: int = 100_000
    max_tokens: int = 500

    def check_lengths(self, rows: Rows, source: str) -> None:
        longest = max(map(len, rows))
        if longest > self.max_tokens:
            raise UserError(
                f"{source} has a line of {longest:,} tokens; the limit is {self.max_tokens:,} "
                "(--max_tokens). Running text, such as a book, needs --split_sentences."
            )

    def vocabulary(self, rows: Rows, special: Sequence[str], source: str) -> Vocabulary:
        vocabulary = Vocabulary.from_text(rows, special, self.vocab_size)
        if len(vocabulary.index) > self.max_vocab_size:
            raise UserError(
                f"{source} has {len(vocabulary.index):,} distinct words; the limit is "
                f"{self.max_vocab_size:,} (--max_vocab_size). --vocab_size keeps the commonest."
            )
        return vocabulary
