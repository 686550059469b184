"""The default solver: IPOT with a falling beta, until the plan is provably near the best.

After steps with beta_1, beta_2, ..., IPOT's plan is exp(-cost / epsilon) scaled to the marginals,
where 1 / epsilon is the sum of the 1 / beta. With one beta, epsilon falls as 1 / t, and points in
few dimensions or in clusters need thousands of steps. Here each stage divides epsilon instead,
which is safe because `balancing.py` gets the marginals right before the next stage begins.

Shapes are as in `ipot.py`, with one leading axis. Each problem keeps its own pace.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.ot.balancing import Scaling, balance, group_columns, is_in_range, some_rows
from fm_gan_tf.ot.optimality import (
    Problem,
    Solution,
    choose,
    geometric_mean,
    largest,
    least,
    marginal_error,
    relative_gap,
    total,
)
from fm_gan_tf.ot.products import matmul

_FIRST_EPSILON = 1 / 10  # Of the mean cost.
_LEAST_FIRST_EPSILON = 1 / 32  # It may start this low, if that could be low enough to end at.
_LEAST_EPSILON = 1e-11  # Of the mean cost. No float32 cost has such digits.
_FASTEST_FALL = 3.0  # Epsilon is divided by at most this at each stage,
_SLOWEST_FALL = 1.3  # and by at least this.
_RISE = 4.0  # It is multiplied by this,
_PATIENCE = 2  # if a stage misses its marginals after so many others have.
_AIM = 0.85  # The last stage aims at this share of the tolerance.
_FASTEST_DRIFT = 3.0  # A potential is expected to move at most so many times as far as epsilon.
_MOST_STAGES = 200

_ERROR_OVER_EPSILON = 0.6  # A stage's marginal error, over its epsilon as a share of the mean cost.
_LARGEST_ERROR = 2e-3  # More could hide a cluster's excess, which is slow to move later.
_ROUNDING_SHARE = 0.5  # Of the tolerance. It may go to putting the marginals right at the end.

_LARGEST_EXPONENT = 75.0  # Past this, a kernel times a scaling would not be a normal float32.
_DUST = 2.0  # Times a float's last digit.
_LIGHTEST = 1e-12  # A lighter point counts as this heavy.

_FORBIDDING = 1e8  # Times the usual step from a row's least cost to its next.
_FIRST_CEILING = 4.0  # Times the largest cost that forbids no pair.
_CEILING_RISE = 1e3
_MOST_LOST = 1e-5  # Of the mass, when a plan's forbidden pairs are emptied.


class _Plan(NamedTuple):
    """A plan as vectors: a scaled kernel, and a correction that puts its marginals right."""

    epsilon: tf.Tensor
    f: tf.Tensor
    g: tf.Tensor
    delta: tf.Tensor
    sigma: tf.Tensor
    row_lack: tf.Tensor
    column_shares: tf.Tensor

    def matrix(self, kernel: tf.Tensor) -> tf.Tensor:
        return self.delta * kernel * self.sigma + self.row_lack * self.column_shares


class _Result(NamedTuple):
    plan: _Plan
    gap: tf.Tensor
    potential: tf.Tensor  # The columns'.


class _Stage(NamedTuple):
    """What a stage starts from."""

    epsilon: tf.Tensor
    strict_epsilon: tf.Tensor  # The epsilon that sets the error allowed. It never rises.
    g: tf.Tensor  # A guess at the columns' potential at this epsilon.
    last_epsilon: tf.Tensor
    last_g: tf.Tensor  # What was found at the last one.
    best: tf.Tensor  # A lower bound on the best plan's cost.
    misses: tf.Tensor  # How many stages in a row have not reached their marginals.
    result: _Result
    is_done: tf.Tensor


def solve(problem: Problem, tolerance: float, with_duals: bool) -> Solution:
    """A problem with no plan of finite cost comes out as NaN.

    Huge costs would take all of a float's digits, so they are lowered to a ceiling. If the best
    plan then does without their pairs, it is the best for the true costs too. If not, the ceiling
    rises.
    """
    cost = problem.where_used(problem.shifted)
    highest = largest(cost)
    first_ceiling, last_ceiling = _ceilings(cost, highest)

    def plan_of(result: _Result, ceiling: tf.Tensor) -> tf.Tensor:
        plan = result.plan
        kernel = _kernel(cost - plan.g - plan.f, plan.epsilon)
        return problem.where_used(tf.where(cost <= ceiling, plan.matrix(kernel), 0))

    def attempt(ceiling: tf.Tensor, *_: object) -> tuple[tf.Tensor, tf.Tensor, _Result]:
        forbids = highest > ceiling
        result = _anneal(problem, tf.minimum(cost, ceiling), tolerance, forbids)
        loses_mass = tf.cond(
            tf.reduce_any(forbids),
            lambda: forbids & (total(plan_of(result, ceiling)) < 1 - _MOST_LOST),
            lambda: forbids,
        )
        ceiling = tf.where(loses_mass, _CEILING_RISE * ceiling, ceiling)
        return ceiling, loses_mass, result

    def is_worth_trying(ceiling: tf.Tensor, has_failed: tf.Tensor, _: _Result) -> tf.Tensor:
        return tf.reduce_any(has_failed & (ceiling < last_ceiling))

    start = (first_ceiling, tf.ones_like(highest, tf.bool), _no_result(problem))
    ceiling, has_failed, result = tf.while_loop(is_worth_trying, attempt, start)
    has_failed |= tf.math.is_nan(result.gap)
    plan = tf.where(~has_failed, plan_of(result, ceiling), math.nan)
    error = marginal_error(plan, problem.rows, problem.columns)
    found = Solution(plan, error, result.gap[:, 0, 0])
    if with_duals:
        return problem.with_potentials(found, *problem.duals(result.potential))
    return found


def _ceilings(cost: tf.Tensor, highest: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The ceiling to try first, and one so high that a problem that needs it has no plan."""
    sample = some_rows(cost)
    forbidding = _FORBIDDING * geometric_mean(least(sample, sample, -1))
    ordinary, finite = tf.cond(
        tf.reduce_all(highest <= forbidding),
        lambda: (highest, highest),
        lambda: (
            largest(tf.where(cost <= forbidding, cost, 0)),
            largest(tf.where(cost < math.inf, cost, 0)),
        ),
    )
    first = _FIRST_CEILING * tf.where(ordinary > 0, ordinary, 1)
    return first, 2 * _CEILING_RISE * tf.maximum(first, finite)


def _no_result(problem: Problem) -> _Result:
    """It has the shapes, which a loop must know from its start, and is worse than any other."""
    rows = tf.zeros_like(problem.rows)
    columns = tf.zeros_like(problem.columns)
    zero = total(rows)
    plan = _Plan(zero, rows, columns, rows, columns, rows, columns)
    return _Result(plan, zero + math.inf, columns)


def _anneal(problem: Problem, cost: tf.Tensor, tolerance: float, forbids: tf.Tensor) -> _Result:
    """Solves the problem with these finite costs. `forbids` says if any of them was lowered."""
    rows = tf.where(problem.rows > 0, tf.maximum(problem.rows, _LIGHTEST), 0)
    columns = tf.where(problem.columns > 0, tf.maximum(problem.columns, _LIGHTEST), 0)
    mean_cost = total(rows * matmul(cost, columns, transpose_b=True))
    scale = tf.where(mean_cost > 0, mean_cost, 1)
    shifts = problem.shifts[:, None, None]
    groups = group_columns(cost, rows)

    def error_allowed(stage: _Stage) -> tf.Tensor:
        # To put an error right costs about the mean cost for each unit of mass.
        at_the_end = _ROUNDING_SHARE * tolerance / relative_gap(scale, stage.best, shifts, scale)
        allowed = _ERROR_OVER_EPSILON * stage.strict_epsilon / scale
        allowed = tf.minimum(allowed, tf.maximum(at_the_end, _LARGEST_ERROR))
        allowed = tf.maximum(allowed, _dust(cost.dtype))
        allowed = tf.where(forbids, tf.minimum(allowed, _MOST_LOST / 4), allowed)
        return tf.where(~stage.is_done, allowed, math.inf)

    def advance(stage: _Stage) -> list[_Stage]:
        f = least(cost - stage.g, columns, -1)
        kernel = _kernel(cost - stage.g - f, stage.epsilon)
        allowed = error_allowed(stage)
        scaling = balance(kernel, rows, columns, groups, allowed)
        error = total(tf.abs(columns - scaling.mass))
        is_balanced = error <= 2 * allowed + 8 * _dust(cost.dtype)
        plan = _Plan(stage.epsilon, f, stage.g, *_rounded(kernel, scaling, rows, columns))

        # The error says little of a light column, so each gets its exact mass once more.
        change = tf.where(columns > 0, tf.math.log(scaling.sigma / scaling.mass), 0)
        g = stage.g + stage.epsilon * change
        g -= total(columns * g)

        # The potential moves almost in a straight line as epsilon falls. Where that line ends, at
        # an epsilon of 0, it gives a lower bound on the best cost.
        drift = (g - stage.last_g) / (stage.last_epsilon - stage.epsilon)
        drift = tf.clip_by_value(drift, -_FASTEST_DRIFT, _FASTEST_DRIFT)
        bound_f = least(cost - (g + stage.epsilon * drift), columns, -1)
        bound_g = least(cost - bound_f, rows, -2)
        best = total(rows * bound_f) + total(columns * bound_g)
        excess = total(plan.matrix(kernel) * (cost - bound_f - bound_g))
        gap = relative_gap(excess, best, shifts, scale)

        is_solved = (gap <= tolerance) & (is_balanced | ~forbids)
        is_hopeless = tf.math.is_nan(gap) | (stage.epsilon < _LEAST_EPSILON * scale)
        is_worse = ~is_solved & (gap > stage.result.gap)
        result = choose(is_worse, stage.result, _Result(plan, gap, bound_g))
        misses = tf.where(is_balanced, 0, stage.misses + 1)
        is_done = is_solved | is_hopeless
        again = stage._replace(g=g, best=best, misses=misses, result=result, is_done=is_done)

        has_far_to_go = ~is_in_range(scaling.sigma, columns) & (stage.misses >= _PATIENCE)
        unbalanced = choose(has_far_to_go, _risen(again, scale), again)
        following = choose(is_balanced, _fallen(again, drift, gap / tolerance), unbalanced)
        return [choose(stage.is_done, stage, following)]

    # In many dimensions, all costs are so alike that one stage is enough.
    enough = _AIM * tolerance / relative_gap(scale, tf.zeros_like(scale), shifts, scale)
    share = tf.where(enough > _LEAST_FIRST_EPSILON, enough, _FIRST_EPSILON)
    epsilon = tf.minimum(share, _FIRST_EPSILON) * scale
    first = _Stage(
        epsilon=epsilon,
        strict_epsilon=epsilon,
        g=tf.zeros_like(columns),
        last_epsilon=tf.zeros_like(scale) + math.inf,
        last_g=tf.zeros_like(columns),
        best=tf.zeros_like(scale),
        misses=tf.zeros_like(scale, tf.int32),
        result=_no_result(problem),
        is_done=tf.zeros_like(forbids),
    )
    (last,) = tf.while_loop(
        lambda stage: ~tf.reduce_all(stage.is_done),
        advance,
        [first],
        maximum_iterations=_MOST_STAGES,
    )
    return last.result


def _fallen(stage: _Stage, drift: tf.Tensor, gap_over_tolerance: tf.Tensor) -> _Stage:
    """The gap is about proportional to epsilon, so the last stage need not fall far."""
    fall = tf.clip_by_value(gap_over_tolerance / _AIM, _SLOWEST_FALL, _FASTEST_FALL)
    epsilon = stage.epsilon / fall
    return stage._replace(
        epsilon=epsilon,
        strict_epsilon=tf.minimum(stage.strict_epsilon, epsilon),
        g=stage.g + (stage.epsilon - epsilon) * drift,
        last_epsilon=stage.epsilon,
        last_g=stage.g,
    )


def _risen(stage: _Stage, scale: tf.Tensor) -> _Stage:
    """A cluster's small excess may show only once epsilon is far below the cost of moving it.

    A stage moves a potential by a few epsilons, so epsilon rises again. The error that is allowed
    falls meanwhile, so that the excess stays in sight.
    """
    epsilon = tf.minimum(_RISE * stage.epsilon, _FIRST_EPSILON * scale)
    return stage._replace(
        epsilon=epsilon,
        strict_epsilon=stage.strict_epsilon / _RISE,
        last_epsilon=tf.zeros_like(epsilon) + math.inf,
    )


def _dust(dtype: tf.DType) -> float:
    """The share of a point's mass that a float's rounding may gain or lose."""
    return _DUST * float(np.finfo(dtype.as_numpy_dtype).eps)


def _kernel(reduced_cost: tf.Tensor, epsilon: tf.Tensor) -> tf.Tensor:
    return tf.exp(-tf.clip_by_value(reduced_cost * (1 / epsilon), 0, _LARGEST_EXPONENT))


def _rounded(
    kernel: tf.Tensor, scaling: Scaling, rows: tf.Tensor, columns: tf.Tensor
) -> tuple[tf.Tensor, ...]:
    """The last four parts of a near `_Plan` with the right marginals (Altschuler et al. 2017).

    Mass in the wrong place can look cheap, so only such a plan's cost bounds the best one.
    """
    sigma = scaling.sigma * tf.minimum(tf.math.divide_no_nan(columns, scaling.mass), 1)
    row_mass = scaling.delta * matmul(kernel, sigma, transpose_b=True)
    enough = 1 - _dust(kernel.dtype)
    row_lack = tf.nn.relu(enough * rows - row_mass)
    column_lack = tf.nn.relu(enough * columns - scaling.mass)
    lack = tf.maximum(total(row_lack), total(column_lack))
    return scaling.delta, sigma, row_lack, tf.math.divide_no_nan(column_lack, lack)
