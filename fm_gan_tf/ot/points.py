"""Weighted sets of feature vectors: how the distance cuts them up, and pairs them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import tensorflow as tf

from fm_gan_tf.ot.inputs import as_marginal, as_points, broadcast_leading, leading_shape

_SHUFFLES = 1021  # How many there are to choose from.


class Points(NamedTuple):
    features: tf.Tensor  # [..., n, d]
    weights: tf.Tensor | None  # [..., n]. They sum to 1, and None stands for equal ones.

    @classmethod
    def of(cls, features: Any, weights: Any, mask: Any, name: str) -> Self:
        features = as_points(features)
        weights = as_marginal(features, weights, mask, f"{name}_weights")
        if mask is None:
            return cls(features, weights)
        # Padding may hold anything, even NaN. The mean feature is safe under any cost.
        kept = tf.cast(mask, tf.bool)[..., None]
        total = tf.reduce_sum(tf.where(kept, features, 0), -2, keepdims=True)
        count = tf.reduce_sum(tf.cast(kept, features.dtype), -2, keepdims=True)
        return cls(tf.where(kept, features, tf.stop_gradient(total / count)), weights)

    @property
    def batch_shape(self) -> tf.TensorShape:
        if self.weights is None:
            return self.features.shape[:-2]
        return leading_shape(self.features.shape[:-2], self.weights.shape[:-1])

    def with_gradient_times(self, factor: float) -> "Points":
        """The same points, which get that multiple of their gradient."""

        def scaled(values: tf.Tensor) -> tf.Tensor:
            fixed = tf.stop_gradient(values)
            return fixed + factor * (values - fixed) if factor else fixed

        weights = None if self.weights is None else scaled(self.weights)
        return Points(scaled(self.features), weights)

    def is_lone(self) -> tf.Tensor:
        """[...]: whether just one point has weight."""
        if self.weights is None:
            return tf.shape(self.features)[-2] == 1
        return tf.math.count_nonzero(self.weights, -1, dtype=tf.int32) == 1

    def fingerprint(self) -> tf.Tensor:
        """[...]: a number that changes whenever two points pass each other in the first feature."""
        places = self.features[..., 0]
        if self.weights is not None:
            places = tf.where(self.weights > 0, places, math.inf)
        order = tf.argsort(tf.stop_gradient(places), stable=True)
        ranks = tf.range(tf.shape(order)[-1])
        return tf.reduce_sum(ranks * (ranks - order), -1)  # Padding at the end adds nothing.

    def halves(self, seed: tf.Tensor) -> tuple["Points", "Points"]:
        """The points that have weight are shuffled, and dealt in turn. A lone one is in both."""
        n = tf.shape(self.features)[-2]
        noise = tf.random.stateless_uniform([n + _SHUFFLES], seed=(0, 0), alg="philox")
        keys = tf.gather(noise, seed[..., None] % _SHUFFLES + tf.range(n))
        if self.weights is not None:
            keys = tf.where(self.weights > 0, keys, keys + 2)
        order = tf.argsort(keys)
        order = tf.where(self.is_lone()[..., None], order[..., :1], order)

        def take(values: tf.Tensor, start: Any) -> tf.Tensor:
            values, places = broadcast_leading(values, order[..., start::2, None])
            return tf.gather(values, places[..., 0], axis=-2, batch_dims=values.shape.rank - 2)

        def half(start: Any) -> Points:
            if self.weights is None:
                return Points(take(self.features, start), None)
            weights = take(self.weights[..., None], start)[..., 0]
            weights /= tf.reduce_sum(weights, -1, keepdims=True)
            return Points(take(self.features, start), weights)

        return half(0), half(tf.minimum(1, n - 1))


class Pairing(NamedTuple):
    """The costs between two sets, and their weights."""

    cost: tf.Tensor
    rows: tf.Tensor | None
    columns: tf.Tensor | None


def stack(pairings: Sequence[Pairing]) -> Pairing:
    """All of them along a new first axis, so that the solver is compiled and called only once.

    The smaller ones are filled up with points that have no weight.
    """
    filled = []
    batch = tf.zeros([0], tf.int32)
    for cost, rows, columns in pairings:
        rows = _or_equal(rows, cost[..., :, 0])
        columns = _or_equal(columns, cost[..., 0, :])
        filled.append((cost, rows, columns))
        for shape in (tf.shape(cost)[:-2], tf.shape(rows)[:-1], tf.shape(columns)[:-1]):
            batch = tf.broadcast_dynamic_shape(batch, shape)
    m = tf.reduce_max([tf.shape(pairing.cost)[-2] for pairing in pairings])
    n = tf.reduce_max([tf.shape(pairing.cost)[-1] for pairing in pairings])

    def enlarge(values: tf.Tensor, sizes: list[tf.Tensor]) -> tf.Tensor:
        padding = [[0, 0]] * values.shape.rank
        for axis in range(-len(sizes), 0):
            padding[axis] = [0, sizes[axis] - tf.shape(values)[axis]]
        return tf.broadcast_to(tf.pad(values, padding), tf.concat([batch, sizes], 0))

    return Pairing(
        tf.stack([enlarge(cost, [m, n]) for cost, _, _ in filled]),
        tf.stack([enlarge(rows, [m]) for _, rows, _ in filled]),
        tf.stack([enlarge(columns, [n]) for _, _, columns in filled]),
    )


def _or_equal(weights: tf.Tensor | None, like: tf.Tensor) -> tf.Tensor:
    if weights is not None:
        return weights
    return tf.ones_like(like) / tf.cast(tf.shape(like)[-1], like.dtype)
