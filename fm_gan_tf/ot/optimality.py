"""A transport problem, and how far a plan is from its best one. Shapes are as in `ipot.py`."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

import tensorflow as tf

MATRIX = (-2, -1)
# The gap is relative to the best cost, within these multiples of the costs' scale. So a cost of 0
# can be reached, and a constant added to every cost does not excuse a poor plan.
_LEAST_COST = 1e-7
_MOST_COST = 4.0
# A cost of more than so many times the geometric mean only says that its pair is forbidden.
_FORBIDDING = 1e4


class Solution(NamedTuple):
    """Nothing in it has a gradient. The last three are None unless they were asked for."""

    plan: tf.Tensor
    marginal_error: tf.Tensor
    gap: Any = None
    row_potential: Any = None  # [..., m]
    column_potential: Any = None  # [..., n]

    def is_within(self, tolerance: float) -> tf.Tensor:
        return (self.marginal_error <= tolerance) & (self.gap <= tolerance)

    def unless_over(self, tolerance: float, other: "Solution") -> "Solution":
        """A problem that is solved keeps its result, whatever the others in its batch need."""
        return choose(self.is_within(tolerance), self, other)


def choose(condition: tf.Tensor, if_true: Any, if_false: Any) -> Any:
    """Chooses between two tuples of tensors [problems, ...], for each problem apart."""

    def choose_part(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
        shape = [-1] + [1] * (first.shape.rank - 1)
        return tf.where(tf.reshape(condition, shape), first, second)

    return tf.nest.map_structure(choose_part, if_true, if_false)


def total(values: tf.Tensor) -> tf.Tensor:
    """[..., 1, 1]: the sum of each problem's values."""
    return tf.reduce_sum(values, MATRIX, keepdims=True)


def largest(values: tf.Tensor) -> tf.Tensor:
    """[..., 1, 1]: the largest of each problem's values."""
    return tf.reduce_max(values, MATRIX, keepdims=True)


def total_cost(plan: tf.Tensor, cost: tf.Tensor) -> tf.Tensor:
    """[...]. An entry with no mass adds nothing, even if its cost is infinite."""
    return tf.reduce_sum(plan * tf.where(plan > 0, cost, 0), MATRIX)


def least(cost: tf.Tensor, weights: tf.Tensor, axis: int) -> tf.Tensor:
    """The minimum along an axis, over the points that have weight."""
    return tf.reduce_min(tf.where(weights > 0, cost, math.inf), axis, keepdims=True)


def mean_where(counted: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """[..., 1, 1]: the mean of the counted values, or 1 if there is none."""
    count = total(tf.cast(counted, values.dtype))
    return tf.where(count > 0, total(tf.where(counted, values, 0)) / count, 1)


def geometric_mean(cost: tf.Tensor) -> tf.Tensor:
    """[..., 1, 1]: that of the positive, finite costs."""
    counted = (cost > 0) & (cost < math.inf)
    return tf.exp(mean_where(counted, tf.math.log(cost)))


def relative_gap(
    excess: tf.Tensor, best: tf.Tensor, shifts: tf.Tensor, scale: tf.Tensor
) -> tf.Tensor:
    """`excess` as a share of the best plan's cost, which is `best + shifts`."""
    size = tf.minimum(tf.abs(best + shifts), _MOST_COST * tf.maximum(scale, best))
    return excess / tf.maximum(size, _LEAST_COST * scale)


def marginal_error(plan: tf.Tensor, rows: Any, columns: Any) -> tf.Tensor:
    """[...]: the L1 distance of the plan's sums from the marginals."""
    of_rows = tf.abs(tf.reduce_sum(plan, -1, keepdims=True) - rows)
    of_columns = tf.abs(tf.reduce_sum(plan, -2, keepdims=True) - columns)
    return tf.reduce_sum(of_rows, MATRIX) + tf.reduce_sum(of_columns, MATRIX)


@dataclasses.dataclass(frozen=True)
class Problem:
    """A constant for each row and column is taken out of the costs, which changes no best plan."""

    rows: tf.Tensor
    columns: tf.Tensor
    row_shift: tf.Tensor
    column_shift: tf.Tensor
    shifted: tf.Tensor  # The costs without those constants. Each row and column has a 0.
    scale: tf.Tensor  # The mean of the shifted costs that are positive and forbid no pair.

    @classmethod
    def of(cls, cost: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> Self:
        row_shift = least(cost, columns, -1)
        column_shift = least(cost - row_shift, rows, -2)
        shifted = cost - row_shift - column_shift
        usable = tf.where((rows > 0) & (columns > 0), shifted, 0)
        is_ordinary = (usable > 0) & (usable <= _FORBIDDING * geometric_mean(usable))
        return cls(rows, columns, row_shift, column_shift, shifted, mean_where(is_ordinary, usable))

    @property
    def used(self) -> tf.Tensor:
        """The pairs of points that have weight."""
        return (self.rows > 0) & (self.columns > 0)

    @property
    def shifts(self) -> tf.Tensor:
        """[...]: what the constants add to the cost of every plan."""
        return total_cost(self.rows, self.row_shift) + total_cost(self.columns, self.column_shift)

    def where_used(self, matrix: tf.Tensor) -> tf.Tensor:
        """0 elsewhere, but NaN where a marginal is, so that bad weights give no plan."""
        return tf.where(self.used, matrix, 0 * (self.rows + self.columns))

    def duals(self, guess: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Potentials with f + g <= shifted cost, by two c-transforms of a guess at g."""
        f = least(self.shifted - guess, self.columns, -1)
        g = least(self.shifted - f, self.rows, -2)
        return f, g

    def with_potentials(self, found: Solution, f: tf.Tensor, g: tf.Tensor) -> Solution:
        """Adds the potentials of the true costs, given those of the shifted ones."""
        return found._replace(
            row_potential=(f + self.row_shift)[..., 0],
            column_potential=(g + self.column_shift)[..., 0, :],
        )

    def assess(self, plan: tf.Tensor, guess: tf.Tensor | None) -> Solution:
        """The plan's errors. The gap needs a `guess` at the columns' potential."""
        plan = self.where_used(plan)
        error = marginal_error(plan, self.rows, self.columns)
        if guess is None:
            return Solution(plan, error)
        # This bounds the plan's excess over the best plan with the same marginals.
        f, g = self.duals(guess)
        excess = total_cost(plan, self.shifted - f - g)
        best = total_cost(plan, self.shifted) - excess
        gap = relative_gap(excess, best, self.shifts, self.scale[..., 0, 0])
        return self.with_potentials(Solution(plan, error, gap), f, g)
