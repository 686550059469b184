"""`word_fmd` for vocabularies whose whole plan would not fit in memory.

A symbol can only mean a word of about its own frequency, so the plan is nearly block-diagonal when
both sides are sorted by frequency. It is solved a block at a time, the commonest symbols first,
and their readings then describe the rarer symbols next to them.
"""

import itertools

import numpy as np
import scipy.sparse

from fm_gan_tf import smoothing
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.language_modeling import neighbours
from fm_gan_tf.ot import IPOT

_MAX_WHOLE_PLAN = 50_000_000  # Cells, over all phases.
_FEWEST_PHASES = 3  # With fewer, a whole plan that would fit is still too slow past 4,082 symbols.
_BLOCK = 500  # The symbols in one transport problem.
_CANDIDATES = 2000  # The words that they choose from: the commonest that no earlier block took.
# Only the commonest words count as neighbours, and all others count as one. Each sweep trusts more.
_FIRST_CONTEXTS = 100
_LAST_CONTEXTS = 2000
# A neighbour seen n times in all has the weight (n + _PSEUDOCOUNT) ** -_DISCOUNT.
_PSEUDOCOUNT = 20
_DISCOUNT = 0.15


def needs_blocks(statistics: Statistics) -> bool:
    return max(statistics.period, _FEWEST_PHASES) * statistics.size**2 > _MAX_WHOLE_PLAN


def _as_contexts(ranks: np.ndarray, contexts: int) -> scipy.sparse.csr_array:
    """Maps slots, whose words have these ranks, to contexts. The sentence's edge is the last."""
    columns = np.append(np.minimum(ranks, contexts), contexts + 1)
    return scipy.sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)))


def _log_shares(counts: np.ndarray) -> np.ndarray:
    return np.log(smoothing.unigram(counts)).astype(np.float32)


def solve(statistics: Statistics, ipot: IPOT, frequency_weight: float, sweeps: int) -> np.ndarray:
    """The plain slot of each cipher slot, [period, size]."""
    size = statistics.size
    plain_pairs = statistics.plain_pairs()
    cipher_pairs = statistics.pairs[Side.CIPHER]
    word_counts = statistics.counts(Side.PLAIN)[:, :-1].sum(0)
    symbol_counts = statistics.counts(Side.CIPHER)[:, :-1]
    # These are slots, the commonest first.
    words = np.argsort(-word_counts, kind="stable")
    symbols = np.argsort(-symbol_counts, kind="stable")
    word_shares = _log_shares(word_counts)[words]
    symbol_shares = _log_shares(symbol_counts)
    key = np.argsort(symbols)  # The rank of each slot's word. At first it is the slot's own.

    # A sweep reads only the symbols that the next will trust. The last one reads them all.
    trusted = np.geomspace(_FIRST_CONTEXTS, _LAST_CONTEXTS, sweeps).astype(int)
    for contexts, extent in itertools.pairwise([*trusted, size]):
        reader = _as_contexts(np.argsort(words), contexts)
        word_features = neighbours.neighbour_features(plain_pairs.T @ reader, plain_pairs @ reader)
        word_features = word_features[words]
        totals = (word_features**2).sum(0)
        weights = neighbours.neighbour_weights(totals, _PSEUDOCOUNT, _DISCOUNT)
        word_features = neighbours.unit_rows(word_features, weights)
        for phase in range(statistics.period):
            following = (phase + 1) % statistics.period
            before = cipher_pairs[phase - 1].T @ _as_contexts(key[phase - 1], contexts)
            after = cipher_pairs[phase] @ _as_contexts(key[following], contexts)
            features: scipy.sparse.csr_array = neighbours.unit_rows(
                neighbours.neighbour_features(before, after), weights
            )
            free = np.ones(size, bool)
            for start in range(0, min(extent, size), _BLOCK):
                rows = symbols[phase, start : start + _BLOCK]
                columns = np.flatnonzero(free)[:_CANDIDATES]
                cosines = (word_features[columns] @ features[rows].toarray().T).T
                gaps = np.abs(symbol_shares[phase, rows, None] - word_shares[columns])
                chosen = columns[neighbours.assignment(1 - cosines + frequency_weight * gaps, ipot)]
                key[phase, rows] = chosen
                free[chosen] = False
    return words[key]
