"""How much of a cipher was read. Only evaluation may call this: it sees the true plaintext."""

import numpy as np

from fm_gan_tf.data.sentences import Sentences

_LONGEST_PERIOD = 256


def accuracy(guess: Sentences, truth: Sentences) -> float:
    """CipherGAN's definition: the mean over sentences of the share of right tokens."""
    right = np.bincount(truth.owners, guess.ids == truth.ids, len(truth))
    return float(np.mean(right / truth.lengths))


def accuracy_without(token: int, guess: Sentences, truth: Sentences) -> float:
    """The share of right tokens among those whose truth is not `token`."""
    counted = truth.ids != token
    return float((guess.ids == truth.ids)[counted].sum() / max(counted.sum(), 1))


def _entries(cipher: Sentences, period: int) -> np.ndarray:
    """For each token, the number of its (phase, symbol) entry among those that occur."""
    codes = cipher.ids * period + cipher.positions % period
    _, entries = np.unique(codes, return_inverse=True)
    return entries


def key_recovered(guess: Sentences, truth: Sentences, cipher: Sentences) -> float:
    """The share of the key's entries, of those that occur, read right more often than not.

    The true period is the least at which each entry has one meaning.
    """
    for period in range(1, min(int(cipher.lengths.max()), _LONGEST_PERIOD) + 1):
        entries = _entries(cipher, period)
        meanings = np.zeros(entries.max() + 1, truth.ids.dtype)
        meanings[entries] = truth.ids
        if (meanings[entries] == truth.ids)[cipher.ids > 0].all():
            break
    right = np.bincount(entries, guess.ids == truth.ids)
    return float(np.mean(right > np.bincount(entries) / 2))
