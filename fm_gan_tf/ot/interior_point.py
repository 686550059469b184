"""Mehrotra's (1992) interior-point method, for the problems that IPOT is slow to finish.

IPOT moves mass between far clusters at a pace set by how uneven they are, so it can need a million
iterations. This takes a few dozen whatever the costs, but each solves a linear system in float64.
Shapes are as in `ipot.py`.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from fm_gan_tf.ot.optimality import MATRIX, Problem, Solution

_MOST_STEPS = 100
_TO_BOUNDARY = 0.995  # of the longest step that keeps everything positive
_RIDGE = 1e-14  # the system is singular, since a constant may move from g to f
_MARGINAL_ERROR = 1e-8
_DUST = 1e-11  # of an entry of the uniform plan; less would count against a huge cost


class _Point(NamedTuple):
    plan: tf.Tensor
    slack: tf.Tensor  # cost - f - g, at the limit
    f: tf.Tensor
    g: tf.Tensor


def _sum(x: tf.Tensor, axis: Any = MATRIX) -> tf.Tensor:
    return tf.reduce_sum(x, axis, keepdims=True)


def _moved(point: _Point, step: _Point) -> _Point:
    def length(value: tf.Tensor, change: tf.Tensor) -> tf.Tensor:
        fastest = tf.reduce_max(tf.math.divide_no_nan(-change, value), MATRIX, keepdims=True)
        return _TO_BOUNDARY / tf.maximum(fastest, _TO_BOUNDARY)

    primal, dual = length(point.plan, step.plan), length(point.slack, step.slack)
    lengths = (primal, dual, dual, dual)
    return _Point(*(x + size * dx for x, dx, size in zip(point, step, lengths, strict=True)))


def _newton(point: _Point, problem: Problem, allowed: tf.Tensor) -> _Point:
    """A predictor step toward the optimum, and then a corrector toward the central path."""
    plan, slack, f, g = point
    residual = tf.where(allowed, problem.reduced - f - g - slack, 0)
    weights = plan / slack
    by_row, by_column = _sum(weights, -1), _sum(weights, -2)[..., 0, :]
    shares = tf.math.divide_no_nan(weights, by_row)
    diagonal = tf.where(by_column > 0, by_column * (1 + _RIDGE), 1)
    factor = tf.linalg.cholesky(tf.linalg.diag(diagonal) - tf.matmul(shares, weights, True))

    def toward(products: Any) -> _Point:
        """The step after which plan * slack would be `products`."""
        guess = products / slack - weights * residual
        rows, columns = problem.rows - _sum(guess, -1), problem.columns - _sum(guess, -2)
        right = tf.linalg.matrix_transpose(columns - _sum(shares * rows, -2))
        dg = tf.linalg.matrix_transpose(tf.linalg.cholesky_solve(factor, right))
        df = tf.math.divide_no_nan(rows, by_row) - _sum(shares * dg, -1)
        change = tf.where(allowed, residual - df - dg, 0)
        return _Point(guess + weights * (df + dg) - plan, change, df, dg)

    predictor = toward(0.0)
    ahead, now = _moved(point, predictor), _sum(plan * slack)
    target = now * tf.minimum(_sum(ahead.plan * ahead.slack) / now, 1) ** 3
    centre = tf.where(allowed, target * problem.rows * problem.columns, 0)
    return _moved(point, toward(centre - predictor.plan * predictor.slack))


def solve(cost: tf.Tensor, rows: Any, columns: Any, tolerance: float) -> Solution:
    """A problem with no plan of finite cost comes out as NaN."""
    masses = (x if x is None else tf.cast(x, tf.float64) for x in (rows, columns))
    marginals = (x if x is None else x / _sum(x, -1) for x in masses)  # to float64's last digit
    problem = Problem.of(tf.cast(cost, tf.float64), *marginals)
    allowed = problem.used & ~tf.math.is_inf(problem.reduced)
    uniform, scale = problem.rows * problem.columns, problem.scale
    slack = tf.where(allowed, problem.reduced, 0) + scale

    def assess(point: _Point) -> Solution:
        return problem.assess(tf.where(~(point.plan < _DUST * uniform), point.plan, 0), point.g)

    def advance(point: _Point, going: tf.Tensor) -> tuple[_Point, tf.Tensor]:
        moved = _newton(point, problem, allowed)
        going &= tf.math.is_finite(_sum(moved.plan))
        point = _Point(*(tf.where(going, new, old) for new, old in zip(moved, point, strict=True)))
        found = assess(point)
        unfinished = (found.marginal_error > _MARGINAL_ERROR) | (found.gap > tolerance / 10)
        return point, going & unfinished[..., None, None]

    plan = tf.where(allowed, uniform * scale / slack, 0)
    start = _Point(plan, slack, 0 * problem.rows - scale, 0 * problem.columns)
    state = (start, tf.ones_like(scale, tf.bool))
    found = assess(
        tf.while_loop(
            lambda _, going: tf.reduce_any(going),
            advance,
            state,
            tf.nest.map_structure(lambda x: tf.TensorShape([None] * x.shape.rank), state),
            maximum_iterations=_MOST_STEPS,
        )[0]
    )
    failed = ~found.is_within(tolerance)[..., None, None]
    found = found._replace(plan=tf.where(failed, tf.constant(float("nan"), tf.float64), found.plan))
    return Solution(*(tf.cast(x, cost.dtype) for x in found))
