"""Reads what the layers are given, and refuses what could be misread or would never finish."""

import math
from typing import Any

import tensorflow as tf

MOST_PAIRS = 100_000_000  # In one call, over all its problems.


def at_least_float32(values: tf.Tensor) -> tf.Tensor:
    values = tf.convert_to_tensor(values)
    return values if values.dtype == tf.float64 else tf.cast(values, tf.float32)


def keras_mask(values: Any) -> tf.Tensor | None:
    return getattr(values, "_keras_mask", None)


def is_under_xla() -> bool:
    return tf.__internal__.get_enclosing_xla_context() is not None


def as_points(features: Any) -> tf.Tensor:
    """[..., n, d]. Features [n] are points on a line."""
    features = at_least_float32(features)
    if not features.shape.rank or 0 in features.shape[-2:]:
        raise ValueError(f"Features must be [..., n, d] and not empty, but are {features.shape}.")
    return features[:, None] if features.shape.rank == 1 else features


def as_costs(cost: Any) -> tf.Tensor:
    cost = at_least_float32(cost)
    if cost.shape.rank < 2 or 0 in cost.shape[-2:]:
        raise ValueError(f"Costs must be [..., m, n], with no empty set, not {cost.shape}.")
    return cost


def as_marginal(
    points: tf.Tensor, weights: tf.Tensor | None, mask: tf.Tensor | None, name: str
) -> tf.Tensor | None:
    """The product of any weights and mask for `points` [..., n, _], scaled to sum to 1.

    None stands for equal weights. Inside a graph, weights that cannot be so scaled become NaN.
    """
    factors = [tf.cast(factor, points.dtype) for factor in (weights, mask) if factor is not None]
    if not factors:
        return None
    for factor in factors:
        if not factor.shape[-1:].is_compatible_with(points.shape[-2:-1]):
            raise ValueError(
                f"{name} and its mask must be [..., {points.shape[-2]}], with an entry for each "
                f"point on the last axis, not {factor.shape}."
            )
    product = math.prod(factors)
    total = tf.reduce_sum(product, -1, keepdims=True)
    valid = tf.reduce_all(product >= 0, -1, keepdims=True) & (total > 0) & (total < math.inf)
    if tf.executing_eagerly() and not tf.reduce_all(valid):
        raise ValueError(
            "Weights must be finite and non-negative, and the unmasked ones must have a positive "
            "sum in every problem."
        )
    return product / tf.where(valid, total, math.nan)


def leading_shape(*shapes: tf.TensorShape) -> tf.TensorShape:
    """The shape of the batch of problems, given each input's leading axes."""
    batch = tf.TensorShape([])
    for shape in shapes:
        try:
            batch = tf.broadcast_static_shape(batch, shape)
        except ValueError:
            raise ValueError(
                "Leading axes are a batch of problems, so they must broadcast together, but they "
                f"are {' and '.join(str(each) for each in shapes)}."
            ) from None
    return batch


def broadcast_leading(left: tf.Tensor, right: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Two stacks of matrices, with the same leading axes."""
    if left.shape[:-2].is_fully_defined() and left.shape[:-2] == right.shape[:-2]:
        return left, right
    known = leading_shape(left.shape[:-2], right.shape[:-2])
    batch = tf.broadcast_dynamic_shape(tf.shape(left)[:-2], tf.shape(right)[:-2])

    def broadcast(matrices: tf.Tensor) -> tf.Tensor:
        whole = tf.broadcast_to(matrices, tf.concat([batch, tf.shape(matrices)[-2:]], 0))
        return tf.ensure_shape(whole, known + matrices.shape[-2:])

    return broadcast(left), broadcast(right)


def limited(rows: tf.Tensor, columns: tf.Tensor, *marginals: tf.Tensor | None) -> tf.Tensor:
    """Gives back the points `rows` [..., m, _], unless they make too many pairs with `columns`."""
    sides = [rows, columns, *(each[..., None] for each in marginals if each is not None)]
    batch = leading_shape(*(side.shape[:-2] for side in sides))
    shape = batch + rows.shape[-2:-1] + columns.shape[-2:-1]
    advice = f"One call can take {MOST_PAIRS:,} pairs of points. Sample them, or split the batch."
    if shape.is_fully_defined():
        if shape.num_elements() > MOST_PAIRS:
            raise ValueError(f"Costs of shape {shape} are too large. {advice}")
    elif not is_under_xla():  # XLA cannot raise an error.
        sizes = tf.shape(rows)[:-2]
        for side in sides[1:]:
            sizes = tf.broadcast_dynamic_shape(sizes, tf.shape(side)[:-2])
        sizes = tf.concat([sizes, tf.shape(rows)[-2:-1], tf.shape(columns)[-2:-1]], 0)
        pairs = tf.reduce_prod(tf.cast(sizes, tf.float32))
        message = f"The costs are too large. {advice}"
        with tf.control_dependencies([tf.debugging.Assert(pairs <= MOST_PAIRS, [message, sizes])]):
            return tf.identity(rows)
    return rows
