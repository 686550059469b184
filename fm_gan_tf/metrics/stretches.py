"""Where along a text a reading goes wrong, and which of several readings holds where."""

import numpy as np


def worst_stretch(excess: np.ndarray) -> tuple[int, int, float]:
    """The start and end of the stretch with the highest sum, and that sum."""
    sums = np.cumulative_sum(excess, include_initial=True)
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = int(np.argmin(sums[: end + 1]))
    return start, end, float(sums[end] - sums[start])


def best_path(costs: np.ndarray, switching: np.ndarray) -> np.ndarray:
    """Viterbi's search: a reading for each place, by `costs` [places, readings] and by the cost
    [places] of changing to another there."""
    totals, own = np.zeros(costs.shape[1]), np.arange(costs.shape[1])
    came_from = np.empty(costs.shape, np.int16)
    for place, (row, price) in enumerate(zip(costs, switching, strict=True)):
        limit = totals[best := totals.argmin()] + price
        came_from[place] = np.where(totals > limit, best, own)
        totals = np.minimum(totals, limit) + row
    path, state = np.empty(len(costs), int), totals.argmin()
    for place in reversed(range(len(costs))):
        path[place], state = state, came_from[place, state]
    return path
