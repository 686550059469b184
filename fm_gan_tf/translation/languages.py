"""What a run knows of its two languages, besides which words mean the same."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Self

from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.runs.migrations.translation import upgrade_vocabulary
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.translation import names
from fm_gan_tf.translation.splitting import Splitter, is_number


@dataclasses.dataclass(frozen=True)
class Languages:
    """The source is that of --cipher_file, and the target that of --plain_file."""

    source: Vocabulary
    target: Vocabulary
    source_splitter: Splitter
    target_splitter: Splitter
    openers: frozenset[str]  # the source's words that are no names when they open a sentence
    lists_numbers: bool = False  # whether the run's dictionary.tsv has rows for them

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        stored = upgrade_vocabulary(run.read_json(VOCABULARY_FILE))
        return cls(
            source=Vocabulary.from_json(stored["cipher"]),
            target=Vocabulary.from_json(stored["plain"]),
            source_splitter=Splitter.from_json(stored["cipher_splitter"]),
            target_splitter=Splitter.from_json(stored["plain_splitter"]),
            openers=frozenset(stored["openers"]),
            lists_numbers=stored["lists_numbers"],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "plain": self.target.to_json(),
            "cipher": self.source.to_json(),
            "plain_splitter": dataclasses.asdict(self.target_splitter),
            "cipher_splitter": dataclasses.asdict(self.source_splitter),
            "openers": sorted(self.openers),
            "lists_numbers": self.lists_numbers,
        }

    @functools.cached_property
    def _is_german(self) -> bool:
        return names.is_german(self.source)

    @functools.cached_property
    def _is_number_code(self) -> bool:
        """Whether the source writes its words as numbers."""
        return sum(map(is_number, self.source.index)) > len(self.source.index) / 2

    def is_number(self, token: str) -> bool:
        return is_number(token) and not self._is_number_code

    def split_source(self, line: str) -> list[str]:
        """As it was typed."""
        keep_names = not self._is_german
        return self.source_splitter.split_like(line, self.source.index, keep_names)

    def split_target(self, line: str) -> list[str]:
        """As it was typed."""
        return self.target_splitter.split_like(line, self.target.index, keep_names=True)

    def find_names(self, tokens: Sequence[str]) -> list[bool]:
        """For each token of a source line, whether it is a name."""
        if self._is_german:
            return names.find_german_names(tokens)
        return names.find_names(tokens, self.source_splitter.fold, self.openers)
