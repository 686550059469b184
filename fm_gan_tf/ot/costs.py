"""Ground costs between sets of feature vectors: [..., m, d] and [..., n, d] to [..., m, n]."""

import functools
from collections.abc import Callable

import tensorflow as tf

from fm_gan_tf.ot.inputs import broadcast_leading
from fm_gan_tf.ot.products import matmul

# A squared distance that comes from a matrix product is off by about 2e-7 of the squared lengths.
# That matters once the points' nearest neighbours are within this share of those lengths.
_NEAR = 1e-3
_FEATURES_AT_ONCE = 8


def cosine_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The cost of Eq. 3, to about 1e-7. A zero vector is at distance 1 from all."""
    return 1.0 - _inner_products(_unit_length(left), _unit_length(right))


def fine_cosine_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """`cosine_cost`, with all its digits even if the sets are so near that it is tiny."""
    left = _unit_length(left)
    right = _unit_length(right)

    def directly(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        # Between unit vectors it is half the squared distance. A zero vector lacks half of that 1.
        lacks = _is_zero(left)[..., :, None] + _is_zero(right)[..., None, :]
        return (_summed_squares(left, right) + lacks) / 2

    return _exact_if_near(1.0 - _inner_products(left, right), 1.0, directly, left, right)


def squared_euclidean_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    # Far from the origin, the expanded square would cancel all its digits.
    centre = tf.stop_gradient(tf.reduce_mean(left, -2, keepdims=True))
    from_left = left - centre
    from_right = right - centre
    left_squares = tf.reduce_sum(tf.square(from_left), -1)
    right_squares = tf.reduce_sum(tf.square(from_right), -1)
    squares = left_squares[..., :, None] + right_squares[..., None, :]
    cost = squares - 2 * _inner_products(from_left, from_right)
    size = 2 * tf.reduce_mean(left_squares, -1)
    return tf.nn.relu(_exact_if_near(cost, size, _summed_squares, left, right))


def euclidean_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    squares = squared_euclidean_cost(left, right)
    # At 0 the root's slope is infinite, so two points that coincide must not reach it.
    is_apart = squares != 0
    return tf.where(is_apart, tf.sqrt(tf.where(is_apart, squares, 1)), 0)


COSTS = {
    "cosine": fine_cosine_cost,
    "euclidean": euclidean_cost,
    "sqeuclidean": squared_euclidean_cost,
}


def _unit_length(features: tf.Tensor) -> tf.Tensor:
    # Dividing by the largest entry first keeps the squares within a float's range.
    size = tf.stop_gradient(tf.reduce_max(tf.abs(features), -1, keepdims=True))
    return tf.math.l2_normalize(features / tf.where(size > 0, size, tf.ones_like(size)), -1)


def _is_zero(features: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reduce_all(features == 0, -1), features.dtype)


def _inner_products(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    return matmul(*broadcast_leading(left, right), transpose_b=True)


def _exact_if_near(
    cost: tf.Tensor,
    size: tf.Tensor | float,
    directly: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    left: tf.Tensor,
    right: tf.Tensor,
) -> tf.Tensor:
    """Where `cost` is a small difference of terms of this `size`, it takes the slower way's value.

    The gradient stays that of `cost`, which loses only half as many digits.
    """
    # Outside the branch, or a tape would record its loop, whose gradient XLA cannot compile.
    left = tf.stop_gradient(left)
    right = tf.stop_gradient(right)

    @tf.custom_gradient
    def replace(rough: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        rough = tf.stop_gradient(rough)
        nearest = tf.reduce_mean(tf.reduce_min(rough, -1), -1)
        is_near = tf.reduce_any(nearest < _NEAR * size)
        value = tf.cond(is_near, lambda: directly(left, right), lambda: rough)
        return tf.ensure_shape(tf.stop_gradient(value), rough.shape), lambda upstream: upstream

    return replace(cost)


def _summed_squares(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    left, right = broadcast_leading(left, right)
    return _compiled_summed_squares(left.shape.rank, left.dtype)(left, right)


@functools.cache
def _compiled_summed_squares(rank: int, dtype: tf.DType) -> Callable[..., tf.Tensor]:
    """It takes a few features at a time, since all the differences would not fit in memory."""

    def in_slices(features: tf.Tensor) -> tf.Tensor:
        """[slices, features in a slice, ..., points]"""
        features = tf.transpose(features, [rank - 1, *range(rank - 1)])
        padding = -tf.shape(features)[0] % _FEATURES_AT_ONCE
        features = tf.pad(features, [[0, padding]] + [[0, 0]] * (rank - 1))
        return tf.reshape(features, tf.concat([[-1, _FEATURES_AT_ONCE], tf.shape(features)[1:]], 0))

    def summed_squares(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        left = in_slices(left)[..., :, None]
        right = in_slices(right)[..., None, :]

        def add_slice(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            for feature in range(_FEATURES_AT_ONCE):
                total += tf.square(left[index, feature] - right[index, feature])
            return index + 1, total

        start = (0, tf.zeros_like(left[0, 0] - right[0, 0]))
        return tf.while_loop(lambda index, _: index < tf.shape(left)[0], add_slice, start)[1]

    features = tf.TensorSpec([None] * rank, dtype)
    function = tf.function(summed_squares, jit_compile=True, autograph=False)
    return function.get_concrete_function(features, features)
