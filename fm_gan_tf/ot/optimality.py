"""How far a transport plan is from the best one. Shapes are as in `ipot.py`."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple, Self

import tensorflow as tf

MATRIX = (-2, -1)
# The gap is relative to the plan's cost, within these multiples of the costs' spread. So a cost
# of 0 can be reached, and a constant added to every cost does not excuse a poor plan.
_LEAST_COST, _MOST_COST = 1e-6, 4.0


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
        done, rank = self.is_within(tolerance), self.gap.shape.rank
        pairs = zip(self, other, strict=True)
        return Solution(
            *(tf.where(done[..., *[None] * (x.shape.rank - rank)], x, y) for x, y in pairs)
        )


def total_cost(plan: tf.Tensor, cost: tf.Tensor) -> tf.Tensor:
    """[...]. An entry with no mass adds nothing, even if its cost is infinite."""
    return tf.reduce_sum(plan * tf.where(plan > 0, cost, 0), MATRIX)


def least(cost: tf.Tensor, weights: tf.Tensor, axis: int) -> tf.Tensor:
    """The minimum along an axis, over the points that have weight."""
    return tf.reduce_min(tf.where(weights > 0, cost, math.inf), axis, keepdims=True)


def spread(cost: tf.Tensor, outlier: float) -> tf.Tensor:
    """[..., 1, 1]: the mean positive cost, or 1 if there is none.

    Costs over `outlier` times the geometric mean are left out, since they only forbid a pair.
    """

    def mean(values: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
        counts = tf.reduce_sum(tf.cast(counted, cost.dtype), MATRIX, keepdims=True)
        total = tf.reduce_sum(tf.where(counted, values, 0), MATRIX, keepdims=True)
        return tf.where(counts > 0, total / counts, 1)

    counted = (cost > 0) & tf.math.is_finite(cost)
    return mean(cost, counted & (cost <= outlier * tf.exp(mean(tf.math.log(cost), counted))))


def _or_uniform(marginal: tf.Tensor | None, like: tf.Tensor) -> tf.Tensor:
    ones = tf.ones_like(like)
    return ones / tf.reduce_sum(ones, -1, keepdims=True) if marginal is None else marginal


@dataclasses.dataclass(frozen=True)
class Problem:
    """A constant for each row and column is taken out of the costs, which changes no best plan."""

    rows: tf.Tensor
    columns: tf.Tensor
    used: tf.Tensor  # the pairs of points that have weight
    row_shift: tf.Tensor
    column_shift: tf.Tensor
    shifted: tf.Tensor

    @classmethod
    def of(cls, cost: tf.Tensor, rows: Any = None, columns: Any = None) -> Self:
        rows = _or_uniform(rows, cost[..., :, 0])[..., :, None]
        columns = _or_uniform(columns, cost[..., 0, :])[..., None, :]
        used = (rows > 0) & (columns > 0)
        row_shift = least(cost, columns, -1)
        column_shift = least(cost - row_shift, rows, -2)
        return cls(rows, columns, used, row_shift, column_shift, cost - row_shift - column_shift)

    def where_used(self, matrix: tf.Tensor) -> tf.Tensor:
        """0 elsewhere, but NaN where a marginal is, so that bad weights give no plan."""
        return tf.where(self.used, matrix, 0 * (self.rows + self.columns))

    @property
    def reduced(self) -> tf.Tensor:
        return self.where_used(self.shifted)

    @functools.cached_property
    def scale(self) -> tf.Tensor:
        return spread(self.reduced, 1e4)

    def rounded(self, plan: tf.Tensor) -> tf.Tensor:
        """A near plan with the right marginals, from one with the right columns (Altschuler et
        al. 2017). Mass in the wrong place can look cheap, so only such a plan's cost is a bound."""
        plan *= tf.minimum(self.rows / tf.reduce_sum(plan, -1, keepdims=True), 1)
        rows = tf.nn.relu(self.rows - tf.reduce_sum(plan, -1, keepdims=True))
        columns = tf.nn.relu(self.columns - tf.reduce_sum(plan, -2, keepdims=True))
        return plan + rows * tf.math.divide_no_nan(columns, tf.reduce_sum(rows, -2, keepdims=True))

    def assess(self, plan: tf.Tensor, guess: tf.Tensor | None) -> Solution:
        """`guess` is near the columns' dual potential for the reduced costs.

        Two c-transforms of it give f + g <= cost. The plan's total of cost - f - g then bounds its
        excess over the best plan with the same marginals.
        """
        plan = self.where_used(plan)
        error = sum(
            tf.reduce_sum(tf.abs(tf.reduce_sum(plan, axis, keepdims=True) - marginal), MATRIX)
            for axis, marginal in ((-1, self.rows), (-2, self.columns))
        )
        if guess is None:
            return Solution(plan, error)
        f = least(self.shifted - guess, self.columns, -1)
        g = least(self.shifted - f, self.rows, -2)
        slack = total_cost(plan, self.shifted - f - g)
        best = total_cost(plan, self.shifted) - slack
        shifts = total_cost(self.rows, self.row_shift) + total_cost(self.columns, self.column_shift)
        scale = self.scale[..., 0, 0]
        size = tf.minimum(tf.abs(best + shifts), _MOST_COST * tf.maximum(scale, best))
        gap = slack / tf.maximum(size, _LEAST_COST * scale)
        f, g = (f + self.row_shift)[..., 0], (g + self.column_shift)[..., 0, :]
        return Solution(plan, error, gap, f, g)
