"""Algorithm 1 of Chen et al. (2018): the inexact proximal point method for transport."""

import math

import tensorflow as tf

# While cost / beta stays under _MAX_EXPONENT, the kernel times _FLOOR is a normal float32.
# The floor lets an entry grow back after the early iterations have all but emptied it.
_MAX_EXPONENT = 25.0
_FLOOR = 1e-25


@tf.function(jit_compile=True, reduce_retracing=True, autograph=False)
def solve(
    cost: tf.Tensor,
    rows: tf.Tensor,
    columns: tf.Tensor,
    beta: float,
    iterations: int,
    inner_iterations: int,
) -> tf.Tensor:
    """The plan [..., m, n] for marginals `rows` [..., m] and `columns` [..., n].

    The plan carries no gradient: by the envelope theorem, the gradient of the optimal
    value with respect to the cost is the plan itself.
    """
    cost, rows, columns = (tf.stop_gradient(x) for x in (cost, rows, columns))
    rows, columns = rows[..., :, None], columns[..., None, :]
    used = (rows > 0) & (columns > 0)
    # Delta absorbs any constant per row, so this shift leaves every iterate as it was.
    least = tf.reduce_min(tf.where(used, cost, cost.dtype.max), -1, keepdims=True)
    exponent = tf.where(used, (cost - least) / beta, tf.zeros_like(cost))
    problem = (exponent, rows, columns, iterations, inner_iterations)
    plan = tf.cond(
        tf.reduce_max(exponent) <= _MAX_EXPONENT,
        lambda: _by_scaling(*problem),
        lambda: _in_log_domain(*problem),
    )
    return tf.stop_gradient(tf.where(used, plan, tf.zeros_like(plan)))


def _by_scaling(
    exponent: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, iterations: int, inner: int
) -> tf.Tensor:
    kernel = tf.exp(-exponent)

    def iterate(t: tf.Tensor, plan: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, ...]:
        q = kernel * plan  # line 5
        for _ in range(inner):  # line 7
            delta = rows / tf.reduce_sum(q * sigma, -1, keepdims=True)
            sigma = tf.math.divide_no_nan(columns, tf.reduce_sum(q * delta, -2, keepdims=True))
        return t + 1, tf.maximum(delta * q * sigma, _FLOOR), sigma  # line 9

    start = (0, tf.ones_like(kernel), columns)
    return tf.while_loop(lambda t, *_: t < iterations, iterate, start)[1]


def _in_log_domain(
    exponent: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, iterations: int, inner: int
) -> tf.Tensor:
    """The same iterates as logarithms: slower, but finite at any beta."""
    log_rows, log_columns = (tf.math.log(tf.maximum(x, _FLOOR)) for x in (rows, columns))

    def iterate(t: tf.Tensor, plan: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, ...]:
        q = plan - exponent
        for _ in range(inner):
            delta = log_rows - tf.reduce_logsumexp(q + sigma, -1, keepdims=True)
            sigma = log_columns - tf.reduce_logsumexp(q + delta, -2, keepdims=True)
        return t + 1, tf.maximum(delta + q + sigma, math.log(_FLOOR)), sigma

    start = (0, tf.zeros_like(exponent), log_columns)
    return tf.exp(tf.while_loop(lambda t, *_: t < iterations, iterate, start)[1])


def marginal_error(plan: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """The L1 distance [...] of the plan's row and column sums from their marginals."""
    row_error = tf.reduce_sum(tf.abs(tf.reduce_sum(plan, -1) - rows), -1)
    return row_error + tf.reduce_sum(tf.abs(tf.reduce_sum(plan, -2) - columns), -1)
