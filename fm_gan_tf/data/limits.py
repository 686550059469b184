"""Limits on training text."""

import dataclasses
from collections.abc import Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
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
