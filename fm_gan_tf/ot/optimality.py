"""How far a transport plan is from the best one. Shapes are as in `ipot.py`."""

import math

import tensorflow as tf

_MATRIX = (-2, -1)


def total_cost(plan: tf.Tensor, cost: tf.Tensor) -> tf.Tensor:
    """[...]. An entry with no mass adds nothing, even if its cost is infinite."""
    return tf.reduce_sum(plan * tf.where(plan > 0, cost, 0), _MATRIX)


def marginal_error(plan: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """The L1 distance [...] of the plan's row and column sums from their marginals."""
    return sum(
        tf.reduce_sum(tf.abs(tf.reduce_sum(plan, axis, keepdims=True) - marginal), _MATRIX)
        for axis, marginal in ((-1, rows), (-2, columns))
    )


def least(cost: tf.Tensor, weights: tf.Tensor, axis: int) -> tf.Tensor:
    """The minimum along an axis, over the points that have weight."""
    return tf.reduce_min(tf.where(weights > 0, cost, math.inf), axis, keepdims=True)


def potentials(
    cost: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, guess: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Dual potentials with f + g <= cost, by two c-transforms of a guess at g.

    A plan's total of cost - f - g bounds its excess over the best plan with the same marginals.
    """
    f = least(cost - guess, columns, -1)
    return f, least(cost - f, rows, -2)


def spread(cost: tf.Tensor, outlier: float) -> tf.Tensor:
    """[..., 1, 1]: the mean positive cost, or 1 if there is none.

    Costs over `outlier` times the geometric mean are left out, since they only forbid a pair.
    """

    def mean(values: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
        counts = tf.reduce_sum(tf.cast(counted, cost.dtype), _MATRIX, keepdims=True)
        total = tf.reduce_sum(tf.where(counted, values, 0), _MATRIX, keepdims=True)
        return tf.where(counts > 0, total / counts, 1)

    counted = (cost > 0) & tf.math.is_finite(cost)
    return mean(cost, counted & (cost <= outlier * tf.exp(mean(tf.math.log(cost), counted))))
