"""Sentences as lists of tokens."""

import hashlib
from collections.abc import Iterable, Sequence

from fm_gan_tf.data.sentences import split_off
from fm_gan_tf.data.tokenizer import Tokenizer

Rows = list[list[str]]
SPLIT_SEED = 0  # not --seed, so that every run on a text holds out the same sentences


def tokenised(lines: Iterable[str], tokenizer: Tokenizer) -> Rows:
    """Without the blank lines."""
    return list(filter(None, map(tokenizer, lines)))


def to_text(rows: Iterable[Sequence[str]]) -> str:
    return "".join(" ".join(row) + "\n" for row in rows)


def digest(rows: Iterable[Sequence[str]]) -> str:
    return hashlib.sha256(to_text(rows).encode()).hexdigest()


def hold_out(rows: Rows, share: float, most: int) -> tuple[Rows, Rows]:
    count = min(max(int(share * len(rows)), 1), most)
    kept, held = split_off(len(rows), count, SPLIT_SEED)
    return [rows[i] for i in kept], [rows[i] for i in held]
