"""Algorithm 1 of Chen et al. (2018): the inexact proximal point method for transport.

Costs and plans are [..., m, n]. Inside the solver, what belongs to rows is [..., m, 1], and what
belongs to columns is [..., 1, n].
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow as tf

from fm_gan_tf.ot import interior_point
from fm_gan_tf.ot.optimality import Problem, Solution

# While cost / beta stays under _MAX_EXPONENT, the kernel times _FLOOR is a normal float32.
# The floor lets an entry grow back after the early iterations have all but emptied it.
_MAX_EXPONENT = 25.0
_FLOOR = 1e-25
_SWAMPING_EXPONENT = 1e4  # added to a logarithm, it leaves three digits of a float32
# At 50 iterations, a lower beta misses uneven marginals and a higher one blurs the plan. Where the
# plan is rounded to its marginals, a lower one stops sooner.
_BETA_OVER_SPREAD, _BETA_IF_ROUNDED = 0.4, 0.25
_PATIENCE = 150  # iterations, after which the interior-point method is the faster
_CHECK_EVERY = 10  # a check for convergence costs as much as several iterations

Marginal: TypeAlias = tf.Tensor | None  # it sums to 1; None is uniform
State = tuple[tf.Tensor, tf.Tensor]  # a matrix, and a scale for each of its columns


@dataclasses.dataclass(frozen=True)
class Options:
    beta: float | None  # None scales it to each problem's costs
    iterations: int | None  # None goes on until the plan is within `stop_at` of the best
    inner_iterations: int
    stop_at: Any = None  # ends early, once the marginal error and the gap are this small
    with_duals: bool = False
    # Sums as matrix products are twice as fast on a CPU. Accelerators would drop digits from them.
    by_products: bool = False
    smooth_duals: bool = False  # the columns' potential is the iterate's own, beta log(sigma)


def solve(cost: tf.Tensor, rows: Marginal, columns: Marginal, options: Options) -> Solution:
    """The plan between the marginals `rows` [..., m] and `columns` [..., n]."""
    problem = [x if x is None else tf.stop_gradient(x) for x in (cost, rows, columns)]
    if tf.executing_eagerly():
        found = _compiled(options)(*problem)
        errors = (x.numpy() <= options.stop_at for x in (found.marginal_error, found.gap))
        is_done = options.iterations or all(x.all() for x in errors)
        return found if is_done else _finish(options.stop_at)(*problem, found)
    # After calls with other shapes, a shared trace no longer knows these.
    batch = cost.shape[:-2]
    shapes = (cost.shape, batch, batch, cost.shape[:-1], batch + cost.shape[-1:])

    def known(found: Solution) -> Solution:
        pairs = zip(found, shapes, strict=True)
        return Solution(*(x if x is None else tf.ensure_shape(x, shape) for x, shape in pairs))

    found = quick = known(_compiled(options)(*problem))
    if not options.iterations:
        found = tf.cond(
            tf.reduce_all(quick.is_within(options.stop_at)),
            lambda: quick,
            lambda: known(_finish(options.stop_at)(*problem, quick)),
        )
    return Solution(*(x if x is None else tf.stop_gradient(x) for x in found))


@functools.cache
def _compiled(options: Options) -> Callable[..., Solution]:
    function = functools.partial(_solve, options=options)
    return _by_rank(function, jit_compile=True)


def _by_rank(function: Any, **more: Any) -> Callable[..., Solution]:
    """A trace for each rank, which serves every shape."""
    more |= {"reduce_retracing": True, "autograph": False}
    traced = functools.cache(lambda _: tf.function(function, **more))
    return lambda cost, *rest: traced(cost.shape.rank)(cost, *rest)


@functools.cache
def _finish(tolerance: float) -> Callable[..., Solution]:
    def finish(cost: tf.Tensor, rows: Any, columns: Any, quick: Solution) -> Solution:
        return quick.unless_over(tolerance, interior_point.solve(cost, rows, columns, tolerance))

    return _by_rank(finish)


def _solve(cost: tf.Tensor, rows: Any, columns: Any, options: Options) -> Solution:
    problem, rounds = Problem.of(cost, rows, columns), not options.iterations
    share = _BETA_IF_ROUNDED if rounds else _BETA_OVER_SPREAD
    beta = options.beta or share * problem.scale
    # Delta absorbs the rows' shifts. The columns' change the early iterates, though not the limit,
    # so with a given beta they are put back unless they would swamp it.
    kept = tf.zeros_like(problem.column_shift)
    if options.beta:
        kept = tf.where(
            problem.column_shift > _SWAMPING_EXPONENT * beta, kept, problem.column_shift
        )
    exponent = tf.where(problem.used, (problem.shifted + kept) / beta, 0)
    if checks := options.with_duals or options.stop_at:
        _ = problem.scale  # here, so that the loop does not compute it

    def assess(plan: tf.Tensor, log_sigma: tf.Tensor) -> Solution:
        # At the limit, beta log(sigma) is the dual potential of the columns.
        guess = beta * log_sigma - kept
        if rounds:  # without the floor, which would count against a huge cost
            plan = problem.rounded(tf.where(exponent < _MAX_EXPONENT, plan, 0))
        found = problem.assess(plan, guess if checks else None)
        if options.smooth_duals:
            smooth = guess + problem.column_shift - beta * tf.math.log(problem.columns)
            return found._replace(column_potential=smooth[..., 0, :])
        return found

    def run(form: Callable[..., _Iteration], exponent: tf.Tensor = exponent) -> Solution:
        iteration = form(exponent, problem.rows, problem.columns, options.inner_iterations)
        return iteration.run(options.iterations or _PATIENCE, assess, options.stop_at)

    scaling = _by_products if options.by_products else _by_scaling
    if rounds:  # the plan is judged by the true costs, so it is safe to cap them
        return run(scaling, tf.minimum(exponent, _MAX_EXPONENT))
    is_mild = tf.reduce_max(exponent) <= _MAX_EXPONENT
    return tf.cond(is_mild, lambda: run(scaling), lambda: run(_in_log_domain))


@dataclasses.dataclass(frozen=True)
class _Iteration:
    start: State
    advance: Callable[..., State]
    result: Callable[..., State]  # the plan, and the logarithm of sigma

    def run(self, count: int, assess: Callable[..., Solution], stop_at: float | None) -> Solution:
        def repeat(times: Any, state: State) -> tuple[State, Solution]:
            state = tf.while_loop(lambda *_: True, self.advance, state, maximum_iterations=times)
            return state, assess(*self.result(*state))

        if stop_at is None:
            return repeat(count, self.start)[1]

        def unfinished(t: tf.Tensor, _: State, found: Solution) -> tf.Tensor:
            return (t < count) & tf.reduce_any(
                tf.maximum(found.marginal_error, found.gap) > stop_at
            )

        def advance(t: tf.Tensor, state: State, last: Solution) -> Any:
            state, found = repeat(tf.minimum(_CHECK_EVERY, count - t), state)
            return t + _CHECK_EVERY, state, last.unless_over(stop_at, found)

        first = min(_CHECK_EVERY, count)
        return tf.while_loop(unfinished, advance, (first, *repeat(first, self.start)))[2]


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
