"""Keras layers around the IPOT solver."""

import warnings
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.ot import ipot
from fm_gan_tf.ot.costs import cosine_cost


class ConvergenceWarning(UserWarning):
    """The transport plan misses its marginals by more than the layer's tolerance."""


def at_least_float32(values: tf.Tensor) -> tf.Tensor:
    values = tf.convert_to_tensor(values)
    return values if values.dtype == tf.float64 else tf.cast(values, tf.float32)


def _marginal(weights: tf.Tensor | None, ones: tf.Tensor) -> tf.Tensor:
    weights = ones if weights is None else ones * tf.cast(weights, ones.dtype)
    total = tf.reduce_sum(weights, -1, keepdims=True)
    if tf.executing_eagerly() and (tf.reduce_any(weights < 0) or not tf.reduce_all(total > 0)):
        raise ValueError("Weights must be non-negative, with a positive sum in every problem.")
    return weights / total


class _Transport(keras.layers.Layer):
    def __init__(
        self,
        beta: float = 0.1,
        iterations: int = 50,
        inner_iterations: int = 1,
        tolerance: float | None = 0.02,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            beta: The proximity penalty of Eq. 4. It sets the speed of convergence, not the limit.
            iterations: Outer iterations. Few give a smooth plan, many an exact one.
            inner_iterations: K in Algorithm 1.
            tolerance: An eager call warns when the marginal error is larger. None never warns.
        """
        # Half precision cannot hold a plan, so inputs must arrive uncast.
        super().__init__(**{**kwargs, "autocast": False})
        if not beta > 0 or iterations < 1 or inner_iterations < 1:
            raise ValueError("beta must be positive, and both iteration counts at least 1.")
        self.beta = float(beta)
        self.iterations = int(iterations)
        self.inner_iterations = int(inner_iterations)
        self.tolerance = tolerance
        self.built = True

    def _solve(
        self, cost: tf.Tensor, row_weights: tf.Tensor | None, column_weights: tf.Tensor | None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        cost = tf.stop_gradient(cost)
        rows = _marginal(row_weights, tf.ones_like(cost[..., :, 0]))
        columns = _marginal(column_weights, tf.ones_like(cost[..., 0, :]))
        plan = ipot.solve(cost, rows, columns, self.beta, self.iterations, self.inner_iterations)
        # After calls with other shapes, the solver's shared trace no longer knows this one.
        plan = tf.stop_gradient(tf.ensure_shape(plan, cost.shape))
        error = tf.stop_gradient(ipot.marginal_error(plan, rows, columns))
        if self.tolerance is not None and tf.executing_eagerly():
            worst = float(tf.reduce_max(error))
            if not worst <= self.tolerance:
                warnings.warn(
                    f"IPOT has not converged: the marginal error is {worst:.3g}. "
                    "Raise iterations, inner_iterations or beta.",
                    ConvergenceWarning,
                    stacklevel=2,
                )
        return plan, error

    def get_config(self) -> dict[str, Any]:
        names = ("beta", "iterations", "inner_iterations", "tolerance")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


@keras.saving.register_keras_serializable("fm_gan_tf")
class IPOT(_Transport):
    """Maps costs [..., m, n] to transport plans of the same shape, which carry no gradient.

    Weights, [..., m] and [..., n], are scaled to sum to 1; a weight of 0 masks its point.
    With `return_error`, the result is the plan and its marginal error [...].
    """

    def call(
        self,
        cost: tf.Tensor,
        row_weights: tf.Tensor | None = None,
        column_weights: tf.Tensor | None = None,
        return_error: bool = False,
    ) -> Any:
        plan, error = self._solve(at_least_float32(cost), row_weights, column_weights)
        return (plan, error) if return_error else plan


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversDistance(_Transport):
    """Eq. 3: maps features [..., m, d] and [..., n, d] to their distance [...].

    Weights and `return_error` are as in `IPOT`.
    """

    def call(
        self,
        real: tf.Tensor,
        fake: tf.Tensor,
        real_weights: tf.Tensor | None = None,
        fake_weights: tf.Tensor | None = None,
        return_error: bool = False,
    ) -> Any:
        real = at_least_float32(real)
        cost = cosine_cost(real, tf.cast(fake, real.dtype))
        plan, error = self._solve(cost, real_weights, fake_weights)
        distance = tf.reduce_sum(plan * cost, [-2, -1])
        return (distance, error) if return_error else distance
