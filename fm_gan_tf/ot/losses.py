"""The feature-mover's distance as a Keras loss."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.ot.layers import SOLVER_SETTINGS, FeatureMoversDistance, keras_mask


class _Reduction(keras.losses.Loss):
    """Keras's own weighting and averaging, of losses that are already computed."""

    def call(self, _: tf.Tensor, losses: tf.Tensor) -> tf.Tensor:
        return losses


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversLoss(keras.losses.Loss):
    """The distance between targets [..., m, d] and predictions [..., n, d], without their padding.

    Features [batch, d] are one problem, and [batch, time, d] are a problem for each example.
    A target's padding is what its Keras mask marks, or else its vectors that equal `mask_value`.
    Arguments that a Keras loss does not have go to `FeatureMoversDistance`.
    """

    def __init__(
        self,
        *args: Any,
        mask_value: float | None = None,
        reduction: str | None = "sum_over_batch_size",
        name: str = "feature_movers_loss",
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype=dtype)
        self.distance, self.mask_value = FeatureMoversDistance(*args, **kwargs), mask_value
        self._reduce = _Reduction(name=name, reduction=reduction, dtype=dtype)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> tf.Tensor:
        # Keras would apply the mask to the losses, but there is no loss for each point.
        point_weights = None
        if sample_weight is not None:
            sample_weight = tf.convert_to_tensor(sample_weight)
            if sample_weight.shape.rank == tf.convert_to_tensor(y_pred).shape.rank - 1:
                point_weights, sample_weight = sample_weight, None
        losses = self.call(y_true, y_pred, point_weights)
        if losses.shape.rank == 0 and self.reduction not in (None, "none"):
            losses = losses[None]  # Keras does not divide a scalar among replicas
        return self._reduce(losses, losses, sample_weight)

    def call(self, y_true: Any, y_pred: Any, point_weights: Any = None) -> tf.Tensor:
        masks = [keras_mask(y_true), keras_mask(y_pred)]
        real, fake = (keras.ops.convert_to_tensor(x, self.dtype) for x in (y_true, y_pred))
        if masks[0] is None and self.mask_value is not None:
            masks[0] = tf.reduce_any(real != self.mask_value, -1)
        if point_weights is not None:
            counted = point_weights != 0
            masks = [counted if mask is None else mask & counted for mask in masks]
        if all(mask is None for mask in masks):
            return self.distance(real, fake)
        # An example that is all padding is solved as if it had none, and then left out.
        present = tf.reduce_all([tf.reduce_any(x, -1) for x in masks if x is not None], 0)
        empty = ~present[..., None]
        real, fake = (tf.where(empty[..., None], tf.ones_like(x), x) for x in (real, fake))
        real_mask, fake_mask = (mask if mask is None else mask | empty for mask in masks)
        if point_weights is not None:
            point_weights = tf.where(empty, tf.ones_like(point_weights), point_weights)
        weights = {"real_weights": point_weights, "fake_weights": point_weights}
        losses = self.distance(real, fake, **weights, real_mask=real_mask, fake_mask=fake_mask)
        losses = tf.where(present, losses, 0)
        losses._keras_mask = present
        return losses

    def get_config(self) -> dict[str, Any]:
        names = (*SOLVER_SETTINGS, "cost", "debiased")
        solver = {name: self.distance.get_config()[name] for name in names}
        return super().get_config() | solver | {"mask_value": self.mask_value}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "FeatureMoversLoss":
        return cls(**{name: keras.saving.deserialize_keras_object(x) for name, x in config.items()})
