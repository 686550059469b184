"""`word_fmd` for vocabularies whose whole plan would not fit in memory.

A symbol can only mean a word of about its own frequency, so the plan is nearly block-diagonal when
both sides are sorted by frequency. It is solved a block at a time, the commonest symbols first,
and their readings then describe the rarer symbols next to them.
"""

import itertools

import numpy as np
import scipy.sparse

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.settings import WordFmdSettings
from fm_gan_tf.ot import IPOT

_BLOCK = 500  # symbols in one transport problem
_CANDIDATES = 2000  # the words that they choose from: the commonest that no earlier block took
_CONTEXTS = 2000  # only the commonest words count as neighbours; all others count as one
_DISCOUNT = 0.15  # a neighbour seen n times in all has the weight n ** -_DISCOUNT


def _features(
    left: scipy.sparse.csr_array, right: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    """The square roots of the neighbours' counts."""
    return scipy.sparse.hstack([left, right], format="csr", dtype=np.float32).sqrt()


def _unit_rows(features: scipy.sparse.csr_array, weights: np.ndarray) -> scipy.sparse.csr_array:
    weighted = features @ scipy.sparse.diags_array(weights)
    return scipy.sparse.diags_array(1 / np.sqrt(weighted.power(2).sum(1) + 1e-9)) @ weighted


def _as_contexts(ranks: np.ndarray, contexts: int) -> scipy.sparse.csr_array:
    """Maps slots, whose words have these ranks, to contexts. The sentence's edge is the last."""
    columns = np.append(np.minimum(ranks, contexts), contexts + 1)
    return scipy.sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)))


def _log_shares(counts: np.ndarray) -> np.ndarray:
    return np.log((counts + 0.5) / (counts + 0.5).sum(-1, keepdims=True)).astype(np.float32)


def _transport(cost: np.ndarray, ipot: IPOT) -> np.ndarray:
    """Each row's column. A last row, which costs nothing, takes the columns that are left over."""
    rows, columns = cost.shape
    cost = np.minimum(cost - cost.min(1, keepdims=True), 1)  # keeps IPOT on its faster path
    weights = np.append(np.ones(rows, np.float32), np.float32(columns - rows))
    return ipot(np.pad(cost, ((0, 1), (0, 0))), weights).numpy()[:-1].argmax(1)


def solve(statistics: Statistics, settings: WordFmdSettings) -> np.ndarray:
    """The plain slot of each cipher slot, [period, size]."""
    period, size, pairs = statistics.period, statistics.size, statistics.pairs[Side.CIPHER]
    ipot = IPOT(*settings.transport.arguments)
    plain = sum(statistics.pairs[Side.PLAIN], scipy.sparse.csr_array((size + 1,) * 2))
    word_counts = statistics.counts(Side.PLAIN)[:, :-1].sum(0)
    symbol_counts = statistics.counts(Side.CIPHER)[:, :-1]
    words, symbols = (np.argsort(-x, kind="stable") for x in (word_counts, symbol_counts))
    word_shares, symbol_shares = _log_shares(word_counts)[words], _log_shares(symbol_counts)
    key = np.argsort(symbols)  # the rank of each slot's word; at first, the slot's own
    # Each sweep trusts more words as neighbours, and reads the symbols that the next will trust.
    trusted = np.geomspace(100, _CONTEXTS, settings.sweeps).astype(int)
    for contexts, extent in itertools.pairwise([*trusted, size]):
        reader = _as_contexts(np.argsort(words), contexts)
        word_features = _features(plain.T @ reader, plain @ reader)[words]
        weights = (word_features.power(2).sum(0) + 20) ** np.float32(-_DISCOUNT)
        word_features = _unit_rows(word_features, weights)
        for phase in range(period):
            before, after = (
                _as_contexts(key[p % period], contexts) for p in (phase - 1, phase + 1)
            )
            features = _features(pairs[phase - 1].T @ before, pairs[phase] @ after)
            features = _unit_rows(features, weights)
            free = np.ones(size, bool)
            for start in range(0, min(extent, size), _BLOCK):
                rows = symbols[phase, start : start + _BLOCK]
                columns = np.flatnonzero(free)[:_CANDIDATES]
                cosines = (word_features[columns] @ features[rows].toarray().T).T
                gaps = np.abs(symbol_shares[phase, rows, None] - word_shares[columns])
                chosen = columns[_transport(1 - cosines + settings.frequency_weight * gaps, ipot)]
                key[phase, rows], free[chosen] = chosen, False
    return words[key]
