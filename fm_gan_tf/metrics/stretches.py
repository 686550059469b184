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
    places, readings = costs.shape
    totals = np.zeros(readings)  # The cost of the best path that ends in each reading.
    staying = np.arange(readings)
    came_from = np.empty(costs.shape, np.int16)
    for place in range(places):
        best = totals.argmin()
        by_switching = totals[best] + switching[place]
        came_from[place] = np.where(totals > by_switching, best, staying)
        totals = np.minimum(totals, by_switching) + costs[place]

    path = np.empty(places, int)
    reading = totals.argmin()
    for place in reversed(range(places)):
        path[place] = reading
        reading = came_from[place, reading]
    return path
