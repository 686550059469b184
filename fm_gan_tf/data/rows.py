"""Sentences as lists of tokens, and the limits on those that train."""

import hashlib
from collections.abc import Iterable, Sequence

from fm_gan_tf.data.sentences import split_off
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting

Rows = list[list[str]]
SPLIT_SEED = 0  # not --seed, so that every run on a text holds out the same sentences


def tokenised(lines: Iterable[str], tokenizer: Tokenizer) -> Rows:
    """Without the blank lines."""
    return list(filter(None, map(tokenizer, lines)))


def to_text(rows: Iterable[Sequence[str]]) -> str:
    return "".join(" ".join(row) + "\n" for row in rows)


def digest(rows: Iterable[Sequence[str]]) -> str:
    return hashlib.sha256(to_text(rows).encode()).hexdigest()


def raw_digest(rows: Iterable[Sequence[str]]) -> str:
    """The same for any order of the lines, and however they were split into tokens."""
    return digest(sorted(["".join(row).casefold()] for row in rows))


def hold_out(rows: Rows, share: float, most: int) -> tuple[Rows, Rows]:
    count = min(max(int(share * len(rows)), 1), most)
    kept, held = split_off(len(rows), count, SPLIT_SEED)
    return [rows[i] for i in kept], [rows[i] for i in held]


class TextLimits(Settings):
    """Any training text"""

    vocab_size: int | None = setting(None, "Most frequent words to keep.", at_least=1)
    max_vocab_size: int = setting(
        100_000, "Refuse a larger vocabulary than this.", at_least=1, may_change=True
    )
    max_tokens: int = setting(
        500, "Refuse a sentence with more tokens than this.", at_least=1, may_change=True
    )

    def check_lengths(self, rows: Rows, source: str) -> None:
        if (longest := max(map(len, rows))) > self.max_tokens:
            raise UserError(
                f"{source} has a line of {longest:,} tokens; the limit is {self.max_tokens:,} "
                "(--max_tokens). Put one sentence on each line."
            )

    def vocabulary(self, rows: Rows, special: Sequence[str], source: str) -> Vocabulary:
        vocabulary = Vocabulary.from_text(rows, special, self.vocab_size)
        if len(vocabulary.index) > self.max_vocab_size:
            raise UserError(
                f"{source} has {len(vocabulary.index):,} distinct words; the limit is "
                f"{self.max_vocab_size:,} (--max_vocab_size). --vocab_size keeps the commonest."
            )
        return vocabulary
