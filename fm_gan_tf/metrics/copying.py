"""Finds samples that repeat a training sentence, or differ from one by a single token's edit.

A sentence's hash is a sum over its tokens, so the hash of every edit follows from prefix sums.
With 64 bits, a false match between corpora of a million tokens has a chance under one in 10^7.
"""

from typing import NamedTuple

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.hashing import mix

_BLANK = -1  # An id that no token has.


class _Hashes(NamedTuple):
    whole: np.ndarray  # [sentences]
    blanked: np.ndarray  # [tokens]: of the token's sentence, with a blank in its place
    shortened: np.ndarray  # [tokens]: of the token's sentence without it


def _token_hashes(ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Of each token at its position."""
    return mix((((ids + 2) << 32) | (positions + 1)).astype(np.uint64))


def _hashes(text: Sentences) -> _Hashes:
    ends = text.starts + text.lengths
    tokens = _token_hashes(text.ids, text.positions)
    sums = np.cumulative_sum(tokens, include_initial=True)
    whole = sums[ends] - sums[text.starts]

    blanks = _token_hashes(np.full_like(text.ids, _BLANK), text.positions)
    blanked = whole[text.owners] - tokens + blanks

    # When a token is removed, those after it move up by one place.
    moved_up = _token_hashes(text.ids, text.positions - 1)
    moved_sums = np.cumulative_sum(moved_up, include_initial=True)
    before = sums[:-1] - sums[text.starts][text.owners]
    after = moved_sums[ends][text.owners] - moved_sums[1:]
    return _Hashes(whole, blanked, before + after)


def _among(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether each value is in `known`, which is sorted."""
    if not len(known):
        return np.zeros(len(values), bool)
    return known[np.searchsorted(known[:-1], values)] == values


class TrainingIndex:
    def __init__(self, training: Sentences) -> None:
        self._known = _Hashes(*map(np.sort, _hashes(training)))

    def copies(self, samples: Sentences) -> dict[str, np.ndarray]:
        """For each sample, whether it is `copied`, and whether `copied_or_nearly`."""
        hashes = _hashes(samples)
        copied = _among(hashes.whole, self._known.whole)
        lacks_a_token = _among(hashes.whole, self._known.shortened)
        is_replaced = _among(hashes.blanked, self._known.blanked)
        is_added = _among(hashes.shortened, self._known.whole)
        has_an_edited_token = np.bincount(samples.owners, is_replaced | is_added, len(samples)) > 0
        return {"copied": copied, "copied_or_nearly": copied | lacks_a_token | has_an_edited_token}
