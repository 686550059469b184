"""Algorithm 1 of Chen et al. (2018): IPOT, the inexact proximal point method for transport.

Costs and plans are [..., m, n]. What belongs to rows is [..., m, 1], and what belongs to columns
is [..., 1, n]. The marginals `rows` and `columns` are the paper's 1/n, for any weights.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from fm_gan_tf.ot.optimality import Problem, Solution, largest
from fm_gan_tf.ot.products import matmul

# The floor lets an entry grow back after the early iterations have all but emptied it.
_FLOOR = 1e-25


@tf.function(jit_compile=True, autograph=False)
def algorithm_1(  # Line 1. The cost C of line 3 comes from `costs.py`.
    cost: tf.Tensor,
    rows: tf.Tensor,
    columns: tf.Tensor,
    beta: tf.Tensor,
    iterations: Any,
    inner_iterations: int,
    resume: Any = None,
) -> tuple[tf.Tensor, tf.Tensor]:
    """The plan T, and sigma. To go on from an earlier result, pass it as `resume`."""
    cost = tf.stop_gradient(cost)  # By the envelope theorem, the plan needs no gradient.
    plan, sigma = resume or (tf.ones_like(cost), columns)  # Line 2.
    kernel = tf.exp(-cost / beta)  # Line 3.

    def iterate(q: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:  # Line 4.
        delta, sigma = scale_to_marginals(q, rows, columns, sigma, inner_iterations)
        plan = tf.maximum(delta * q * sigma, _FLOOR)  # Line 9.
        return kernel * plan, sigma  # The next line 5. Here it shares line 9's pass over memory.

    q = kernel * plan  # Line 5.
    q, sigma = tf.while_loop(lambda *_: True, iterate, (q, sigma), maximum_iterations=iterations)
    return q / kernel, sigma


def scale_to_marginals(
    q: tf.Tensor, rows: Any, columns: Any, sigma: tf.Tensor, rounds: int, guard: float = 0.0
) -> tuple[tf.Tensor, tf.Tensor]:
    """Delta and sigma, such that `delta * q * sigma` has the right columns and nearly right rows.

    `guard` is added to each column's sum. It keeps the gradient finite if a column is empty.
    """
    for _ in range(rounds):  # Lines 6 and 8.
        delta = rows / matmul(q, sigma, transpose_b=True)  # Line 7, with the next.
        sigma = tf.math.divide_no_nan(columns, matmul(delta, q, transpose_a=True) + guard)
    return delta, sigma


# That is the whole algorithm. The rest keeps it within a float's range, and knows when to stop.

# While cost / beta stays under this, the kernel times the floor is a normal float32.
_MAX_EXPONENT = 25.0
_SWAMPING_EXPONENT = 1e4  # Added to a logarithm, it leaves three digits of a float32.
# At 50 iterations, a lower beta misses uneven marginals and a higher one blurs the plan.
_BETA_OVER_SPREAD = 0.4
_CHECK_EVERY = 10  # A check for convergence costs as much as several iterations.

State = tuple[tf.Tensor, tf.Tensor]  # The plan and sigma, or their logarithms.


def scale_logs_to_marginals(
    q: tf.Tensor, rows: Any, columns: Any, sigma: tf.Tensor, rounds: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """`scale_to_marginals`, where every argument and result is a logarithm."""

    def scale(delta: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        delta = rows - tf.reduce_logsumexp(q + sigma, -1, keepdims=True)
        sigma = columns - tf.reduce_logsumexp(q + delta, -2, keepdims=True)
        return delta, sigma

    start = (tf.zeros_like(q[..., :1]), sigma)
    return tf.while_loop(lambda *_: True, scale, start, maximum_iterations=rounds)


def _algorithm_1_in_logs(
    cost: tf.Tensor,
    rows: tf.Tensor,
    columns: tf.Tensor,
    beta: tf.Tensor,
    iterations: Any,
    inner_iterations: int,
    resume: Any = None,
) -> State:
    """The logarithms of the same iterates: slower to find, but finite at any beta."""
    rows = tf.math.log(tf.maximum(rows, _FLOOR))
    columns = tf.math.log(tf.maximum(columns, _FLOOR))
    kernel = -cost / beta

    def iterate(plan: tf.Tensor, sigma: tf.Tensor) -> State:
        q = kernel + plan
        delta, sigma = scale_logs_to_marginals(q, rows, columns, sigma, inner_iterations)
        return tf.maximum(delta + q + sigma, math.log(_FLOOR)), sigma

    start = resume or (tf.zeros_like(cost), columns)
    return tf.while_loop(lambda *_: True, iterate, start, maximum_iterations=iterations)


class _Form(NamedTuple):
    """One of the two ways to run the algorithm."""

    run: Callable[..., State]
    read: Callable[[tf.Tensor, tf.Tensor], State]  # It gives the plan, and the logarithm of sigma.


def _read_plain(plan: tf.Tensor, sigma: tf.Tensor) -> State:
    return plan, tf.math.log(sigma)


def _read_logs(log_plan: tf.Tensor, log_sigma: tf.Tensor) -> State:
    # Even the floor's mass would count against a huge cost.
    return tf.where(~(log_plan <= math.log(_FLOOR)), tf.exp(log_plan), 0), log_sigma


@dataclasses.dataclass(frozen=True)
class Options:
    beta: float | None  # None scales it to each problem's costs.
    iterations: int
    inner_iterations: int
    stop_at: float | None  # It ends early, once the marginal error and the gap are this small.
    with_duals: bool
    smooth_duals: bool  # The columns' potential is the iterate's own, beta log(sigma).


def solve(problem: Problem, options: Options) -> Solution:
    """The plan after a given number of iterations."""
    # Delta absorbs a constant that is taken from a row's costs. One taken from a column's costs
    # changes the early iterates, so with a given beta it is put back, unless it is huge.
    if options.beta:
        beta = tf.constant(options.beta, problem.shifted.dtype, [1, 1, 1])
        is_huge = problem.column_shift > _SWAMPING_EXPONENT * beta
        put_back = tf.where(~is_huge, problem.column_shift, 0)
    else:
        beta = _BETA_OVER_SPREAD * problem.scale
        put_back = tf.zeros_like(problem.column_shift)
    cost = tf.where(problem.used, problem.shifted + put_back, 0)

    def assess(plan: tf.Tensor, log_sigma: tf.Tensor) -> Solution:
        if not (options.with_duals or options.stop_at):
            return problem.assess(plan, None)
        # At the limit, beta log(sigma) is the dual potential of the columns.
        potential = beta * log_sigma - put_back
        found = problem.assess(plan, potential)
        if options.smooth_duals:
            smooth = potential + problem.column_shift - beta * tf.math.log(problem.columns)
            return found._replace(column_potential=smooth[..., 0, :])
        return found

    def solve_in(form: _Form) -> Solution:
        def advance(iterations: Any, resume: State | None) -> tuple[State, Solution]:
            inner = options.inner_iterations
            state = form.run(cost, problem.rows, problem.columns, beta, iterations, inner, resume)
            return state, assess(*form.read(*state))

        if options.stop_at is None:
            return advance(options.iterations, None)[1]
        return _stop_early(advance, options.iterations, options.stop_at)

    return tf.cond(
        tf.reduce_max(largest(cost) / beta) <= _MAX_EXPONENT,
        lambda: solve_in(_Form(algorithm_1, _read_plain)),
        lambda: solve_in(_Form(_algorithm_1_in_logs, _read_logs)),
    )


def _stop_early(
    advance: Callable[..., tuple[State, Solution]], iterations: int, tolerance: float
) -> Solution:
    def is_unfinished(done: tf.Tensor, state: State, found: Solution) -> tf.Tensor:
        worst = tf.maximum(found.marginal_error, found.gap)
        return (done < iterations) & tf.reduce_any(worst > tolerance)

    def go_on(done: tf.Tensor, state: State, last: Solution) -> Any:
        state, found = advance(tf.minimum(_CHECK_EVERY, iterations - done), state)
        return done + _CHECK_EVERY, state, last.unless_over(tolerance, found)

    first = min(_CHECK_EVERY, iterations)
    state, found = advance(first, None)
    return tf.while_loop(is_unfinished, go_on, (first, state, found))[2]
