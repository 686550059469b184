"""Chooses the samples that together are nearest to real text, by the debiased FMD.

A random choice is improved by exchanges: the members with the highest slopes make way for the
candidates with the lowest. The work is done in parts of a bounded size, so memory is bounded too.
"""

import math

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import progress
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.slopes import Slopes

# The most that one part holds.
_MEMBERS = 1000
_CANDIDATES = 10_000
_REFERENCES = 5000

_ROUNDS = 20
_EXCHANGED = 0.15  # The share of the members that may leave in the first round. It falls to 0.
# Those with the lowest slopes resemble one another, so newcomers are drawn from this many times
# as many.
_SHORTLIST = 4


def choose(
    pool: Rows, features: Features, count: int, seed: int, penalties: np.ndarray | None = None
) -> list[int]:
    """The indices of `count` of the pool's rows, in order. `penalties` add to the rows' slopes."""
    if penalties is None:
        penalties = np.zeros(len(pool))
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(pool))
    num_groups = math.ceil(count / _MEMBERS)
    groups = np.array_split(order[:count], num_groups)
    parts = []
    for group, candidates in enumerate(np.array_split(order[count:], num_groups)):
        if len(candidates):
            batches = np.array_split(candidates, math.ceil(len(candidates) / _CANDIDATES))
            parts += [(group, batch) for batch in batches]

    for group, candidates in progress(parts, "parts"):
        indices = np.concatenate([groups[group], candidates])
        points = features([pool[index] for index in indices])
        drawn = rng.permutation(len(features.references))[:_REFERENCES]
        references = features.references[drawn]
        kept = _exchange(points, penalties[indices], len(groups[group]), references, rng)
        groups[group] = indices[kept]
    return sorted(np.concatenate(groups).tolist())


def _exchange(
    points: np.ndarray,
    penalties: np.ndarray,
    count: int,
    references: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The indices of the best `count` points that it finds, starting from the first ones."""
    slopes_of = Slopes(points, np.arange(count), references)
    for number in range(_ROUNDS):
        slopes = slopes_of() + penalties
        members = slopes_of.members
        outside = np.setdiff1d(np.arange(len(points)), members)
        size = min(math.ceil(_EXCHANGED * count * (1 - number / _ROUNDS)), len(outside))
        shortlist = outside[np.argsort(slopes[outside])[: _SHORTLIST * size]]
        newcomers = rng.choice(shortlist, size, replace=False)
        leaving = np.argsort(-slopes[members])[:size]
        is_gain = slopes[newcomers] < slopes[members[leaving]]
        slopes_of.replace(leaving[is_gain], newcomers[is_gain])
    return slopes_of.members
