"""Algorithm 1 of Chen et al. (2018): the inexact proximal point method for transport.

Costs and plans are [..., m, n]. Inside the solver, what belongs to rows is [..., m, 1], and what
belongs to columns is [..., 1, n].
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf

from fm_gan_tf.ot import optimality

# While cost / beta stays under _MAX_EXPONENT, the kernel times _FLOOR is a normal float32.
# The floor lets an entry grow back after the early iterations have all but emptied it.
_MAX_EXPONENT = 25.0
_FLOOR = 1e-25
_SWAMPING_EXPONENT = 1e4  # added to a logarithm, it leaves three digits of a float32
_BETA_OVER_SPREAD = 0.4  # at 50 iterations, less misses uneven marginals and more blurs the plan
_CHECK_EVERY = 10  # a check for convergence costs as much as several iterations

Marginal: TypeAlias = tf.Tensor | None  # it sums to 1; None is uniform
State = tuple[tf.Tensor, tf.Tensor]  # a matrix, and a scale for each of its columns


@dataclasses.dataclass(frozen=True)
class Options:
    beta: float | None  # None scales it to each problem's costs
    iterations: int
    inner_iterations: int
    stop_at: float | None = None  # ends early, once the marginal error and the gap are this small
    with_duals: bool = False
    # Sums as matrix products are twice as fast on a CPU. Accelerators would drop digits from them.
    by_products: bool = False


class Solution(NamedTuple):
    """Nothing in it has a gradient. The last three are None unless they were asked for."""

    plan: tf.Tensor
    marginal_error: tf.Tensor
    gap: tf.Tensor | None = None
    row_potential: tf.Tensor | None = None  # [..., m]
    column_potential: tf.Tensor | None = None  # [..., n]


def solve(cost: tf.Tensor, rows: Marginal, columns: Marginal, options: Options) -> Solution:
    """The plan between the marginals `rows` [..., m] and `columns` [..., n]."""
    problem = (x if x is None else tf.stop_gradient(x) for x in (cost, rows, columns))
    solution = _compiled(options)(*problem)
    if tf.executing_eagerly():
        return solution
    # After calls with other shapes, the shared trace no longer knows these.
    batch = cost.shape[:-2]
    shapes = (cost.shape, batch, batch, cost.shape[:-1], batch + cost.shape[-1:])
    pairs = zip(solution, shapes, strict=True)
    return Solution(
        *(x if x is None else tf.stop_gradient(tf.ensure_shape(x, s)) for x, s in pairs)
    )


@functools.cache
def _compiled(options: Options) -> Callable[..., Solution]:
    function = functools.partial(_solve, options=options)
    return tf.function(function, jit_compile=True, reduce_retracing=True, autograph=False)


def _or_uniform(marginal: Marginal, like: tf.Tensor) -> tf.Tensor:
    ones = tf.ones_like(like)
    return ones / tf.reduce_sum(ones, -1, keepdims=True) if marginal is None else marginal


def _solve(cost: tf.Tensor, rows: Any, columns: Any, options: Options) -> Solution:
    rows = _or_uniform(rows, cost[..., :, 0])[..., :, None]
    columns = _or_uniform(columns, cost[..., 0, :])[..., None, :]
    used = (rows > 0) & (columns > 0)
    nothing = 0 * (rows + columns)  # NaN where a marginal is, so bad weights give no plan
    # Delta absorbs any constant per row, so this shift leaves every iterate as it was.
    row_shift = optimality.least(cost, columns, -1)
    cost -= row_shift
    # A constant per column changes the early iterates, though not the limit.
    column_shift = optimality.least(cost, rows, -2)
    reduced = tf.where(used, cost - column_shift, nothing)
    if options.beta is None:
        beta = _BETA_OVER_SPREAD * optimality.spread(reduced, 1e4)
    else:
        beta = options.beta
        column_shift = tf.where(column_shift > _SWAMPING_EXPONENT * beta, column_shift, 0)
    cost -= column_shift
    exponent = tf.where(used, cost / beta, 0)
    # The stricter limit on outliers lets the gap show a beta that they have inflated.
    scale = optimality.spread(reduced, 30.0) if options.with_duals or options.stop_at else None

    def assess(plan: tf.Tensor, log_sigma: tf.Tensor) -> Solution:
        plan = tf.where(used, plan, nothing)
        error = optimality.marginal_error(plan, rows, columns)
        if scale is None:
            return Solution(plan, error)
        # At the limit, beta log(sigma) is the dual potential of the columns.
        f, g = optimality.potentials(cost, rows, columns, beta * log_sigma)
        slack = optimality.total_cost(plan, cost - f - g)
        gap = slack / tf.maximum(scale[..., 0, 0], optimality.total_cost(plan, reduced))
        return Solution(plan, error, gap, (f + row_shift)[..., 0], (g + column_shift)[..., 0, :])

    def has_converged(plan: tf.Tensor, log_sigma: tf.Tensor) -> tf.Tensor:
        _, error, gap, *_ = assess(plan, log_sigma)
        return ~tf.reduce_any(tf.maximum(error, gap) > options.stop_at)

    def run(form: Callable[..., _Iteration]) -> State:
        iteration = form(exponent, rows, columns, options.inner_iterations)
        return iteration.run(options.iterations, has_converged if options.stop_at else None)

    found = tf.cond(
        tf.reduce_max(exponent) <= _MAX_EXPONENT,
        lambda: run(_by_products if options.by_products else _by_scaling),
        lambda: run(_in_log_domain),
    )
    return assess(*found)


@dataclasses.dataclass(frozen=True)
class _Iteration:
    start: State
    advance: Callable[..., State]
    result: Callable[..., State]  # the plan, and the logarithm of sigma

    def run(self, count: int, has_converged: Callable[..., tf.Tensor] | None) -> State:
        def repeat(t: tf.Tensor, state: State, end: tf.Tensor) -> tuple[tf.Tensor, State]:
            return tf.while_loop(
                lambda t, _: t < end, lambda t, state: (t + 1, self.advance(*state)), (t, state)
            )

        if has_converged is None:
            return self.result(*repeat(0, self.start, count)[1])

        def repeat_and_check(t: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            t, state = repeat(t, state, tf.minimum(t + _CHECK_EVERY, count))
            return tf.where(has_converged(*self.result(*state)), count, t), state

        _, state = tf.while_loop(lambda t, _: t < count, repeat_and_check, (0, self.start))
        return self.result(*state)


def _by_scaling(exponent: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, inner: int) -> _Iteration:
    kernel = tf.exp(-exponent)

    def advance(plan: tf.Tensor, sigma: tf.Tensor) -> State:
        q = kernel * plan  # line 5
        for _ in range(inner):  # line 7
            delta = rows / tf.reduce_sum(q * sigma, -1, keepdims=True)
            sigma = tf.math.divide_no_nan(columns, tf.reduce_sum(q * delta, -2, keepdims=True))
        return tf.maximum(delta * q * sigma, _FLOOR), sigma  # line 9

    start = (tf.ones_like(kernel), columns)
    return _Iteration(start, advance, lambda plan, sigma: (plan, tf.math.log(sigma)))


def _by_products(
    exponent: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, inner: int
) -> _Iteration:
    """The same iterates from two matrix products and one pass that writes the next Q."""
    kernel = tf.exp(-exponent)

    def advance(q: tf.Tensor, sigma: tf.Tensor) -> State:
        for _ in range(inner):
            delta = rows / tf.matmul(q, sigma, transpose_b=True)
            sigma = tf.math.divide_no_nan(columns, tf.matmul(delta, q, transpose_a=True))
        return kernel * tf.maximum(delta * q * sigma, _FLOOR), sigma

    return _Iteration((kernel, columns), advance, lambda q, sigma: (q / kernel, tf.math.log(sigma)))


def _in_log_domain(
    exponent: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, inner: int
) -> _Iteration:
    """The same iterates as logarithms: slower, but finite at any beta."""
    log_rows, log_columns = (tf.math.log(tf.maximum(x, _FLOOR)) for x in (rows, columns))
    floor = math.log(_FLOOR)

    def advance(plan: tf.Tensor, sigma: tf.Tensor) -> State:
        q = plan - exponent
        for _ in range(inner):
            delta = log_rows - tf.reduce_logsumexp(q + sigma, -1, keepdims=True)
            sigma = log_columns - tf.reduce_logsumexp(q + delta, -2, keepdims=True)
        return tf.maximum(delta + q + sigma, floor), sigma

    def result(plan: tf.Tensor, sigma: tf.Tensor) -> State:
        # Even the floor's mass would count against a huge cost.
        return tf.exp(tf.where(plan <= floor, tf.constant(-math.inf, plan.dtype), plan)), sigma

    return _Iteration((tf.zeros_like(exponent), log_columns), advance, result)
