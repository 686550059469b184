"""Keras layers around the IPOT solver."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.ot import ipot, optimality
from fm_gan_tf.ot.costs import COSTS

Cost = str | Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
SOLVER_SETTINGS = ("beta", "iterations", "inner_iterations", "tolerance", "early_stopping")


class ConvergenceWarning(UserWarning):
    """The transport plan is further from the best one than the layer's tolerance."""


def at_least_float32(values: tf.Tensor) -> tf.Tensor:
    values = tf.convert_to_tensor(values)
    return values if values.dtype == tf.float64 else tf.cast(values, tf.float32)


def keras_mask(values: Any) -> tf.Tensor | None:
    return getattr(values, "_keras_mask", None)


def _marginal(cost: tf.Tensor, axis: int, *factors: tf.Tensor | None) -> ipot.Marginal:
    """The product of any weights and masks, scaled to sum to 1. NaN where that is impossible.

    `axis` is the one that the plan is summed over: -1 for the rows, and -2 for the columns.
    """
    given = [tf.cast(factor, cost.dtype) for factor in factors if factor is not None]
    if not given:
        return None
    weights = math.prod(given, start=tf.ones_like(tf.gather(cost, 0, axis=axis)))
    total = tf.reduce_sum(weights, -1, keepdims=True)
    valid = tf.reduce_all(weights >= 0, -1, keepdims=True) & (total > 0) & (total < math.inf)
    if tf.executing_eagerly() and not tf.reduce_all(valid):
        raise ValueError(
            "Weights must be finite and non-negative, and the unmasked ones must have a positive "
            "sum in every problem."
        )
    return weights / tf.where(valid, total, math.nan)


def _without_padding(features: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """Padding may hold anything, even NaN. The mean feature is safe under any cost."""
    if mask is None:
        return features
    kept = tf.cast(mask, tf.bool)[..., None]
    total = tf.reduce_sum(tf.where(kept, features, 0), -2, keepdims=True)
    count = tf.reduce_sum(tf.cast(kept, features.dtype), -2, keepdims=True)
    return tf.where(kept, features, tf.stop_gradient(total / count))


def _slope(marginal: ipot.Marginal, potential: tf.Tensor) -> tf.Tensor | float:
    """Zero, with the gradient that the distance has in the marginal: its dual potential."""
    if marginal is None:
        return 0.0
    potential = tf.where(tf.math.is_finite(potential), potential, 0)
    return tf.reduce_sum((marginal - tf.stop_gradient(marginal)) * potential, -1)


def _has_only_cpus() -> bool:
    return all(device.device_type == "CPU" for device in tf.config.list_logical_devices())


class _Transport(keras.layers.Layer):
    def __init__(
        self,
        beta: float | str = 0.1,
        iterations: int = 50,
        inner_iterations: int = 1,
        tolerance: float | None = 0.02,
        early_stopping: bool = False,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            beta: The proximity penalty of Eq. 4. It sets the speed of convergence, not the limit.
                "auto" scales it to each problem's costs.
            iterations: Outer iterations. Few give a smooth plan, many an exact one.
            inner_iterations: K in Algorithm 1.
            tolerance: An eager call warns when the marginal error or the relative duality gap is
                larger. None never warns.
            early_stopping: Whether to stop as soon as every problem is within the tolerance.
        """
        # Half precision cannot hold a plan, so inputs must arrive uncast.
        super().__init__(**{**kwargs, "autocast": False})
        if not (beta == "auto" if isinstance(beta, str) else beta > 0):
            raise ValueError(f'beta must be positive or "auto", not {beta!r}.')
        if iterations < 1 or inner_iterations < 1:
            raise ValueError("Both iteration counts must be at least 1.")
        if early_stopping and not (tolerance or 0) > 0:
            raise ValueError("early_stopping needs a positive tolerance.")
        self.beta = beta if isinstance(beta, str) else float(beta)
        self.iterations = int(iterations)
        self.inner_iterations = int(inner_iterations)
        self.tolerance, self.early_stopping = tolerance, early_stopping
        self.built = True

    def compute_mask(self, *_: Any, **__: Any) -> None:
        """Masks end here: padding has no mass in a plan, and no place in a distance."""

    def _solve(
        self,
        cost: tf.Tensor,
        rows: ipot.Marginal,
        columns: ipot.Marginal,
        with_duals: bool = False,
    ) -> ipot.Solution:
        warns = self.tolerance is not None and tf.executing_eagerly()
        options = ipot.Options(
            None if isinstance(self.beta, str) else self.beta,
            self.iterations,
            self.inner_iterations,
            stop_at=self.tolerance if self.early_stopping else None,
            with_duals=with_duals or warns,
            by_products=_has_only_cpus(),
        )
        solution = ipot.solve(cost, rows, columns, options)
        if warns and (fault := self._fault(solution)):
            warnings.warn(f"IPOT has not converged: {fault}", ConvergenceWarning, stacklevel=2)
        return solution

    def _fault(self, solution: Any) -> str | None:
        error, gap = (x.numpy().max(initial=0) for x in (solution.marginal_error, solution.gap))
        if math.isnan(error):
            return "a cost is NaN, or a point has no finite cost."
        if error > self.tolerance:
            return f"the marginal error is {error:.3g}. Raise iterations, inner_iterations or beta."
        if gap > self.tolerance:
            advice = "" if self.beta == "auto" else ', or pass beta="auto" if the costs are small'
            return f"the relative duality gap is {gap:.3g}. Raise iterations{advice}."
        return None

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **{name: getattr(self, name) for name in SOLVER_SETTINGS}}


@keras.saving.register_keras_serializable("fm_gan_tf")
class IPOT(_Transport):
    """Maps costs [..., m, n] to transport plans of the same shape, which carry no gradient.

    Weights, [..., m] and [..., n], are scaled to sum to 1; a weight of 0 masks its point, and so
    does a Keras mask [..., m] on the cost. With `return_error`, the result is the plan and its
    marginal error [...].
    """

    def call(
        self,
        cost: tf.Tensor,
        row_weights: tf.Tensor | None = None,
        column_weights: tf.Tensor | None = None,
        return_error: bool = False,
    ) -> Any:
        mask, cost = keras_mask(cost), at_least_float32(cost)
        rows = _marginal(cost, -1, row_weights, mask)
        columns = _marginal(cost, -2, column_weights)
        plan, error, *_ = self._solve(cost, rows, columns)
        return (plan, error) if return_error else plan


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversDistance(_Transport):
    """Eq. 3: maps features [..., m, d] and [..., n, d] to their distance [...].

    `cost` is a name in `COSTS`, or a function of both sets of features that gives [..., m, n].
    `beta` is by default 0.1 for the cosine, and "auto" for other costs, whose scale is unknown.
    Keras fills in the masks. The other arguments are as in `IPOT`.
    """

    def __init__(
        self, beta: float | str | None = None, *args: Any, cost: Cost = "cosine", **kwargs: Any
    ) -> None:
        if not callable(cost) and cost not in COSTS:
            raise ValueError(f"cost must be a function or one of {list(COSTS)}, not {cost!r}.")
        default = 0.1 if cost == "cosine" else "auto"
        super().__init__(default if beta is None else beta, *args, **kwargs)
        self.cost = cost

    def call(
        self,
        real: tf.Tensor,
        fake: tf.Tensor,
        real_weights: tf.Tensor | None = None,
        fake_weights: tf.Tensor | None = None,
        return_error: bool = False,
        real_mask: tf.Tensor | None = None,
        fake_mask: tf.Tensor | None = None,
    ) -> Any:
        real = _without_padding(at_least_float32(real), real_mask)
        fake = _without_padding(tf.cast(fake, real.dtype), fake_mask)
        cost = at_least_float32(
            (self.cost if callable(self.cost) else COSTS[self.cost])(real, fake)
        )
        rows = _marginal(cost, -1, real_weights, real_mask)
        columns = _marginal(cost, -2, fake_weights, fake_mask)
        weighted = real_weights is not None or fake_weights is not None
        plan, error, _, f, g = self._solve(cost, rows, columns, with_duals=weighted)
        # By the envelope theorem, the gradient in the cost is the plan itself.
        distance = optimality.total_cost(plan, cost)
        if weighted:
            distance += _slope(rows, f) + _slope(columns, g)
        return (distance, error) if return_error else distance

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "cost": keras.saving.serialize_keras_object(self.cost)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "FeatureMoversDistance":
        cost = keras.saving.deserialize_keras_object(config.get("cost", "cosine"))
        return cls(**config | {"cost": cost})
