"""Finds samples that repeat a training sentence, or differ from one by a single token's edit.

A sentence's hash is a sum over its tokens, so the hash of every edit follows from prefix sums.
With 64 bits, a false match between corpora of a million tokens has a chance under one in 10^7.
"""

import numpy as np

from fm_gan_tf.data.sentences import Sentences


def _mix(ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser."""
    bits = ((ids + 2) << 32 | positions + 1).astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * np.uint64(factor)
    return bits ^ bits >> 31


def _hashes(text: Sentences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each sentence; of it with each token blanked; and of it with each token removed."""
    in_place, moved_up = (_mix(text.ids, text.positions - shift) for shift in (0, 1))
    sums, moved_sums = (np.cumulative_sum(x, include_initial=True) for x in (in_place, moved_up))
    ends = text.starts + text.lengths
    whole = sums[ends] - sums[text.starts]
    blanked = whole[text.owners] - in_place + _mix(np.full_like(text.ids, -1), text.positions)
    before = sums[:-1] - sums[text.starts][text.owners]
    return whole, blanked, before + moved_sums[ends][text.owners] - moved_sums[1:]


def _among(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    if not len(known):
        return np.zeros(len(values), bool)
    return known[np.searchsorted(known[:-1], values)] == values


class TrainingIndex:
    def __init__(self, training: Sentences) -> None:
        self._whole, self._blanked, self._shortened = map(np.sort, _hashes(training))

    def copies(self, samples: Sentences) -> dict[str, np.ndarray]:
        """For each sample, whether it is `copied`, and whether `copied_or_nearly`."""
        whole, blanked, shortened = _hashes(samples)
        copied = _among(whole, self._whole)
        edited = _among(blanked, self._blanked) | _among(shortened, self._whole)
        near = np.bincount(samples.owners, edited, len(samples)) > 0
        return {
            "copied": copied,
            "copied_or_nearly": copied | near | _among(whole, self._shortened),
        }
