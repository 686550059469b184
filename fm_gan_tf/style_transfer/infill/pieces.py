"""Turns the corpus's words into BART's tokens, and back."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fm_gan_tf.data.tokenizer import CLITIC

NOT = "n't"
_CLOSING_MARKS = ".,!?;:)%"
_MOST_OUTPUTS = 8192


class Pieces:
    """BART knows text as people type it, so `do n't go .` is given to it as ` don't go.`"""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.gap: int = tokenizer.token_to_id("<mask>")
        tokenizer.encode_special_tokens = True  # A user's "<mask>" is text like any other.
        self._known: dict[str, list[int]] = {}

    def of_words(self, words: Sequence[str]) -> list[list[int]]:
        """The tokens of each word."""
        tokens = []
        for place, word in enumerate(words):
            text = word
            if word == NOT and place:  # BART divides `don't` after the n.
                text = "'t"
            elif not CLITIC.fullmatch(word) and word.strip(_CLOSING_MARKS):
                text = f" {word}"
            if NOT in words[place + 1 : place + 2]:
                text += "n"
            if text not in self._known:
                self._known[text] = self._tokenizer.encode(text, add_special_tokens=False).ids
            tokens.append(self._known[text])
        return tokens

    def of_sentence(self, words: Sequence[str]) -> list[int]:
        return list(itertools.chain(*self.of_words(words)))

    def text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=False)

    def commonest(self, rows: Iterable[Sequence[str]]) -> np.ndarray:
        """The tokens that the model may write. All of BART's would double the cost of a step."""
        counts: collections.Counter[int] = collections.Counter()
        for row in rows:
            counts.update(self.of_sentence(row))
        return np.array(sorted(token for token, _ in counts.most_common(_MOST_OUTPUTS)), np.int32)
