"""The feature-mover's distance as a Keras loss."""

import math
from typing import Any, Self

import keras
import tensorflow as tf

from fm_gan_tf.ot.distance import Cost, FeatureMoversDistance
from fm_gan_tf.ot.inputs import as_points, keras_mask

_FEW_POINTS = 8


def _quieted_if_few(points: tf.Tensor) -> tf.Tensor:
    """The same points. If they are few, their gradient counts in proportion to their number.

    Such a batch is usually an epoch's last. Its gradient is right on average, but so large and
    noisy that it would throw the model off.
    """
    share = tf.minimum(tf.cast(tf.shape(points)[0], points.dtype) / _FEW_POINTS, 1)
    fixed = tf.stop_gradient(points)
    return fixed + share * (points - fixed)


class _Reduction(keras.losses.Loss):
    """Keras's own weighting and averaging, of losses that are already computed."""

    def call(self, _: tf.Tensor, losses: tf.Tensor) -> tf.Tensor:
        return losses


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversLoss(keras.losses.Loss):
    """Teaches a model to put out the distribution of its targets, in any order.

    Features [batch, d] are one problem: a sample of each distribution. Features [batch, time, d]
    are a problem for each example: two whole sets.
    """

    def __init__(
        self,
        *args: Any,
        cost: Cost = "euclidean",
        debiased: bool | None = None,
        flatten: bool | None = None,
        mask_value: float | None = None,
        reduction: str | None = "sum_over_batch_size",
        name: str = "feature_movers_loss",
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            debiased: By default, samples are debiased and whole sets are not.
            flatten: True makes each example one point, such as an image. False makes the last two
                axes a set of points. The default is the same, but refuses more than three axes.
            mask_value: A target vector that is filled with this is padding, unless the target has
                a Keras mask.

        The other arguments are those of a Keras loss, and of `FeatureMoversDistance`.
        """
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.debiased = debiased
        self.flatten = flatten
        self.mask_value = mask_value
        settings = {"cost": cost, **kwargs}
        self.distance = FeatureMoversDistance(*args, debiased=debiased is not False, **settings)
        self._between_sets = FeatureMoversDistance(*args, debiased=bool(debiased), **settings)
        self._reduce = _Reduction(name=name, reduction=reduction, dtype=dtype)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> tf.Tensor:
        # Keras would apply the mask to the losses, but there is no loss for each point.
        point_weights = None
        if sample_weight is not None:
            sample_weight = tf.convert_to_tensor(sample_weight)
            point_axes = self._as_points(y_pred).shape.rank - 1
            if sample_weight.shape.rank == point_axes + 1 and sample_weight.shape[-1] == 1:
                sample_weight = sample_weight[..., 0]
            if sample_weight.shape.rank == point_axes:
                point_weights = sample_weight
                sample_weight = None
        losses = self.call(y_true, y_pred, point_weights)
        if losses.shape.rank == 0 and self.reduction not in (None, "none"):
            losses = losses[None]  # Keras does not divide a scalar among replicas.
        return self._reduce(losses, losses, sample_weight)

    def call(self, y_true: Any, y_pred: Any, point_weights: Any = None) -> tf.Tensor:
        real = self._as_points(y_true)
        fake = self._as_points(y_pred)
        self._check_shapes(real, fake)
        distance = self._between_sets
        if fake.shape.rank == 2:
            distance = self.distance
        if fake.shape.rank == 2 and distance.takes_halves:
            fake = _quieted_if_few(fake)

        real_mask = self._mask_of(y_true)
        fake_mask = self._mask_of(y_pred)
        if real_mask is None and self.mask_value is not None:
            real_mask = tf.reduce_any(real != self.mask_value, -1)
        if point_weights is not None:
            counted = point_weights != 0
            real_mask = counted if real_mask is None else real_mask & counted
            fake_mask = counted if fake_mask is None else fake_mask & counted
        masks = [mask for mask in (real_mask, fake_mask) if mask is not None]
        if not masks:
            return distance(real, fake)

        # An example that is all padding is solved as if it had none, and then left out.
        present = tf.reduce_all([tf.reduce_any(mask, -1) for mask in masks], 0)
        empty = ~present[..., None]
        if point_weights is not None:
            point_weights = tf.where(empty, tf.ones_like(point_weights), point_weights)
        losses = distance(
            tf.where(empty[..., None], tf.ones_like(real), real),
            tf.where(empty[..., None], tf.ones_like(fake), fake),
            real_weights=point_weights,
            fake_weights=point_weights,
            real_mask=None if real_mask is None else real_mask | empty,
            fake_mask=None if fake_mask is None else fake_mask | empty,
        )
        losses = tf.where(present, losses, 0)
        losses._keras_mask = present
        return losses

    def _as_points(self, values: Any) -> tf.Tensor:
        values = keras.ops.convert_to_tensor(values, self.dtype)
        if self.flatten and values.shape.rank > 2:
            sizes = values.shape[1:]
            size = math.prod(sizes) if sizes.is_fully_defined() else -1
            values = tf.reshape(values, [tf.shape(values)[0], size])
        return as_points(values)

    def _mask_of(self, values: Any) -> tf.Tensor | None:
        mask = keras_mask(values)
        if self.flatten and mask is not None and mask.shape.rank > 1:
            raise ValueError("flatten=True cannot leave out the padding inside an example.")
        return mask

    def _check_shapes(self, real: tf.Tensor, fake: tf.Tensor) -> None:
        if self.flatten is None and max(real.shape.rank, fake.shape.rank) > 3:
            raise ValueError(
                f"Targets {real.shape} and predictions {fake.shape} could be read in two ways. "
                "Give flatten=True if each example is one point, such as an image, or "
                "flatten=False if the last two axes are a set of points."
            )

    def get_config(self) -> dict[str, Any]:
        own = {
            "cost": keras.saving.serialize_keras_object(self.distance.cost),
            "debiased": self.debiased,
            "flatten": self.flatten,
            "mask_value": self.mask_value,
        }
        return super().get_config() | self.distance.solver_settings | own

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        of_format_2 = {"format_version": 2, "cost": "cosine", "debiased": False, "flatten": False}
        given = {name: keras.saving.deserialize_keras_object(x) for name, x in config.items()}
        arguments: dict[str, Any] = of_format_2 | given
        return cls(**arguments)
