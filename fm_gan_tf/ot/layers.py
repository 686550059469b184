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
_NO_PLAN = "A cost or weight is NaN, or some mass has no finite cost."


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


def as_points(features: Any) -> tf.Tensor:
    features = at_least_float32(features)
    if not features.shape.rank or 0 in features.shape[-2:]:
        raise ValueError(f"Features must be [..., n, d] and not empty, but are {features.shape}.")
    return features[:, None] if features.shape.rank == 1 else features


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
        beta: float | str = "auto",
        iterations: int | None = None,
        inner_iterations: int = 1,
        tolerance: float | None = 0.01,
        early_stopping: bool = False,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            beta: The proximity penalty of Eq. 4. It sets the speed of convergence, not the limit.
                "auto" scales it to each problem's costs.
            iterations: Outer iterations; few give a smooth plan. By default the solver goes on
                until the plan's cost is provably within `tolerance` of the best.
            inner_iterations: K in Algorithm 1.
            tolerance: The largest marginal error and relative duality gap that pass without a
                warning. With `iterations`, None turns the check off.
            early_stopping: Whether to stop before `iterations`, once within the tolerance.
        """
        # Half precision cannot hold a plan, so inputs must arrive uncast.
        super().__init__(**{**kwargs, "autocast": False})
        if not (beta == "auto" if isinstance(beta, str) else beta > 0):
            raise ValueError(f'beta must be positive or "auto", not {beta!r}.')
        if inner_iterations < 1 or (iterations is not None and iterations < 1):
            raise ValueError("Both iteration counts must be at least 1.")
        if (early_stopping or not iterations) and not (tolerance or 0) > 0:
            raise ValueError("tolerance must be positive, with early_stopping or no iterations.")
        self.beta = beta if isinstance(beta, str) else float(beta)
        self.iterations = iterations and int(iterations)
        self.inner_iterations = int(inner_iterations)
        self.tolerance, self.early_stopping = tolerance, early_stopping
        self.built = True

    def compute_mask(self, *_: Any, **__: Any) -> None:
        """Masks end here: padding has no mass in a plan, and no place in a distance."""

    def _solve(
        self, cost: tf.Tensor, rows: ipot.Marginal, columns: ipot.Marginal, **duals: bool
    ) -> optimality.Solution:
        if cost.shape.rank < 2 or 0 in cost.shape[-2:]:
            raise ValueError(f"Costs must be [..., m, n], with no empty set, not {cost.shape}.")
        # XLA cannot print. There, a default layer still gives NaN for what it cannot solve.
        warns = self.tolerance is not None and not tf.__internal__.get_enclosing_xla_context()
        options = ipot.Options(
            None if isinstance(self.beta, str) else self.beta,
            self.iterations,
            self.inner_iterations,
            stop_at=self.tolerance if self.early_stopping or not self.iterations else None,
            by_products=_has_only_cpus(),
            **duals | {"with_duals": warns or any(duals.values())},
        )
        found = ipot.solve(cost, rows, columns, options)
        if warns and not tf.executing_eagerly():
            return found._replace(marginal_error=self._reported(found))
        if warns and (fault := self._fault(found)):
            warnings.warn(f"IPOT has not converged: {fault}", ConvergenceWarning, stacklevel=2)
        return found

    def _reported(self, found: optimality.Solution) -> tf.Tensor:
        """Inside a graph, as in `fit`, the first failure is written to stderr."""
        advice = "Leave iterations unset." if self.iterations else _NO_PLAN
        message = f"ConvergenceWarning: IPOT has not converged. {advice} Marginal error and gap: "
        errors = [tf.reduce_max(x) for x in (found.marginal_error, found.gap)]
        return tf.cond(
            tf.reduce_all(found.is_within(self.tolerance or 0)),
            lambda: found.marginal_error,
            lambda: tf.raw_ops.Print(
                input=found.marginal_error, data=errors, message=message, first_n=1
            ),
        )

    def _fault(self, found: optimality.Solution) -> str | None:
        error, gap = (x.numpy().max(initial=0) for x in (found.marginal_error, found.gap))
        if max(error, gap) <= self.tolerance and not math.isnan(gap):
            return None
        if math.isnan(error) or not self.iterations:
            return _NO_PLAN
        return (
            f"the marginal error is {error:.3g}, and the relative duality gap is {gap:.3g}. "
            "Raise iterations, or leave it unset."
        )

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

    def potentials(self, cost: tf.Tensor) -> tf.Tensor:
        """[..., n]: what mass at each column adds to the distance, up to a constant.

        After one iteration, whose inner ones converge, this is the slope of the entropic distance.
        """
        smooth = self.iterations == 1
        found = self._solve(
            at_least_float32(cost), None, None, with_duals=True, smooth_duals=smooth
        )
        return found.column_potential


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversDistance(_Transport):
    """Eq. 3: maps features [..., m, d] and [..., n, d] to their distance [...].

    `cost` is a name in `COSTS`, or a function of both sets of features that gives [..., m, n].
    `debiased` subtracts half of each set's distance from itself (Genevay et al. 2018), which is not
    0 under a smooth plan. Features [n] are points in one dimension.
    Keras fills in the masks. The other arguments are as in `IPOT`.
    """

    def __init__(
        self, *args: Any, cost: Cost = "cosine", debiased: bool = False, **kwargs: Any
    ) -> None:
        if not callable(cost) and cost not in COSTS:
            raise ValueError(f"cost must be a function or one of {list(COSTS)}, not {cost!r}.")
        super().__init__(*args, **kwargs)
        self.cost, self.debiased = cost, debiased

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
        real = _without_padding(as_points(real), real_mask)
        fake = _without_padding(tf.cast(as_points(fake), real.dtype), fake_mask)
        sets = (real, real_weights, real_mask), (fake, fake_weights, fake_mask)
        distance, error = self._distance(*sets)
        if self.debiased:
            distance -= sum(self._distance(each, each)[0] for each in sets) / 2
        return (distance, error) if return_error else distance

    def _distance(self, left: Any, right: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """Each side is its features, weights and mask."""
        measure = self.cost if callable(self.cost) else COSTS[self.cost]
        cost = at_least_float32(measure(left[0], right[0]))
        rows, columns = _marginal(cost, -1, *left[1:]), _marginal(cost, -2, *right[1:])
        weighted = left[1] is not None or right[1] is not None
        plan, error, _, f, g = self._solve(cost, rows, columns, with_duals=weighted)
        # By the envelope theorem, the gradient in the cost is the plan itself.
        distance = optimality.total_cost(plan, cost)
        return distance + _slope(rows, f) + _slope(columns, g) if weighted else distance, error

    def get_config(self) -> dict[str, Any]:
        cost = keras.saving.serialize_keras_object(self.cost)
        return {**super().get_config(), "debiased": self.debiased, "cost": cost}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "FeatureMoversDistance":
        cost = keras.saving.deserialize_keras_object(config.get("cost", "cosine"))
        return cls(**config | {"cost": cost})
