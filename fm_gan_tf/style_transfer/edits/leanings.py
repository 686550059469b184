"""What each word says about style, and so what it costs to remove it or to add it."""

from collections.abc import Sequence

import numpy as np

from fm_gan_tf.style_transfer.edits.edit import Edit
from fm_gan_tf.style_transfer.edits.tables import Tables, editable_words
from fm_gan_tf.style_transfer.edits.weights import Weights

# A word's leaning is what it adds to the log odds of the target style. The style model gives most
# of it, and the word's counts in the two piles give this share.
_COUNTS_SHARE = 0.3

# How far toward the source's style a word must lean.
_LEAST_REMOVED = 0.25
_WEAK_MARKER = 0.5
_CLEAR_MARKER = 2.25
_FULL_MARKER = 3.5

# The evidence that a sentence needs to count as having the source's style, up to the default
# strength. It falls to half of that at strength 1.
_LEAST_EVIDENCE = 1.8
# Dull words add up to high odds by chance, so the odds count for less than the strongest word.
_ODDS_SHARE = 0.25
_REACH = 3  # An edit governs this many words after it, as the "not" of "not very good" does.


class Leanings:
    """Its arrays go by a word's id. They are lists, which are quicker to read one at a time."""

    def __init__(self, tables: Tables, style: int, strength: float, weights: Weights) -> None:
        self._strength = strength
        self._weights = weights
        shares = (tables.counts + 1) / tables.counts.sum(1, keepdims=True)
        rarity = -np.log(shares.mean(0))
        by_model = tables.style.scale_toward(style) * tables.style.word_weights(len(rarity))
        by_counts = np.log(shares[style] / shares[1 - style])
        leaning = by_model + _COUNTS_SHARE * (by_counts - by_model)
        editable = editable_words(tables.vocabulary)
        self.of_word: list[float] = leaning.tolist()
        self.editable: list[bool] = editable.tolist()
        self.removable: list[bool] = ((leaning < -_LEAST_REMOVED) & editable).tolist()

        # This is -1 for a full marker of the source's style, and 1 for one of the target's.
        towards = np.clip(leaning / _FULL_MARKER, -1, 1)
        plain_if_removed = np.minimum(1 + towards, 1)
        plain_if_added = np.minimum(1 - towards, 1)
        removing = (
            weights.removed_word
            + rarity * weights.removed_rarity
            + plain_if_removed * (weights.removed_plain + rarity * weights.removed_content)
            - weights.removed_style * towards * np.abs(towards) * min(2 * strength, 1)
        )
        adding = (
            weights.added_word
            + rarity * (weights.added_rarity + weights.added_content * plain_if_added)
            + weights.added_style * towards
        )
        self.merit_of_removing: list[float] = removing.tolist()
        self.merit_of_adding: list[float] = adding.tolist()

    def has_source_style(self, ids: list[int], odds: float) -> bool:
        """`odds` are the sentence's log odds of the target style."""
        strongest = -min(self.of_word[word] for word in ids)
        if strongest <= _WEAK_MARKER or odds >= self._weights.margin:
            return False
        needed = _LEAST_EVIDENCE * (1.5 - max(self._strength, 0.5))
        return strongest - _ODDS_SHARE * odds > needed

    def markers(self, ids: list[int]) -> list[bool]:
        """Which words mark the source's style. Beside a strong one, a faint one is more likely
        content than style."""
        strongest = -min(self.of_word[word] for word in ids)
        faint = self._weights.faint_share * (1 - self._strength) * strongest
        least = max(min(faint, _CLEAR_MARKER), _WEAK_MARKER)
        return [self.of_word[word] < -least for word in ids]

    def has_target_style_apart_from(self, ids: list[int], edits: Sequence[Edit]) -> bool:
        """Whether a sentence has a clear marker of the target style that no edit governs."""
        for place, word in enumerate(ids):
            if self.of_word[word] < _CLEAR_MARKER:
                continue
            if not any(edit.start <= place < edit.end + _REACH for edit in edits):
                return True
        return False
