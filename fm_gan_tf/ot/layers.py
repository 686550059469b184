"""The solver as a Keras layer, and the settings that it shares with the distance."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from fm_gan_tf.ot import annealing, ipot, solver
from fm_gan_tf.ot.inputs import as_costs, as_marginal, is_under_xla, keras_mask, limited
from fm_gan_tf.ot.optimality import Solution

# Layers that were saved in format 2 have no version in their config. They go on giving the values
# that they gave: their `debiased` takes no halves, and they refuse no cosine and no shape.
FORMAT_VERSION = 3
_NO_PLAN = "A cost or weight is NaN, or some mass has no finite cost."
_TOO_FINE = "The tolerance may be finer than the costs' digits."


class ConvergenceWarning(UserWarning):
    """The transport plan is further from the best one than the layer's tolerance."""


class Transport(keras.layers.Layer):
    """A layer that solves transport problems."""

    def __init__(
        self,
        beta: float | str = "auto",
        iterations: int | None = None,
        inner_iterations: int = 1,
        tolerance: float | None = 0.01,
        early_stopping: bool = False,
        *,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            beta: The proximity penalty of Eq. 4. It sets the speed of convergence, not the limit.
                "auto" scales it to each problem's costs.
            iterations: Outer iterations of Algorithm 1. By default the solver chooses beta and
                both counts as it goes, until the plan is provably within `tolerance` of the best.
            inner_iterations: K in Algorithm 1.
            tolerance: The largest marginal error and relative duality gap that pass without a
                warning. With `iterations`, None asks for a smooth plan, which is not checked.
            early_stopping: Whether to stop before `iterations`, once within the tolerance.
            format_version: That of the config which the layer is loaded from.
        """
        # Half precision cannot hold a plan, so inputs must arrive uncast.
        super().__init__(**{**kwargs, "autocast": False})
        is_beta_valid = beta == "auto" if isinstance(beta, str) else beta > 0
        if not is_beta_valid:
            raise ValueError(f'beta must be positive or "auto", not {beta!r}.')
        if inner_iterations < 1 or (iterations is not None and iterations < 1):
            raise ValueError("Both iteration counts must be at least 1.")
        needs_tolerance = early_stopping or iterations is None
        if needs_tolerance and not (tolerance is not None and tolerance > 0):
            raise ValueError("tolerance must be positive, with early_stopping or no iterations.")
        self.beta = beta if isinstance(beta, str) else float(beta)
        self.iterations = None if iterations is None else int(iterations)
        self.inner_iterations = int(inner_iterations)
        self.tolerance = tolerance
        self.early_stopping = early_stopping
        self.format_version = format_version
        self.built = True

    @property
    def solver_settings(self) -> dict[str, Any]:
        """The arguments that make another layer solve as this one does."""
        return {
            "beta": self.beta,
            "iterations": self.iterations,
            "inner_iterations": self.inner_iterations,
            "tolerance": self.tolerance,
            "early_stopping": self.early_stopping,
            "format_version": self.format_version,
        }

    def compute_mask(self, *_: Any, **__: Any) -> None:
        """Masks end here: padding has no mass in a plan, and no place in a distance."""

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.solver_settings

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        of_format_2: dict[str, Any] = {"format_version": 2}
        return cls(**of_format_2 | config)

    @property
    def _checks(self) -> bool:
        """XLA cannot print. There, a default layer still gives NaN for a problem with no plan."""
        return self.tolerance is not None and not is_under_xla()

    def _solve(
        self,
        cost: tf.Tensor,
        rows: tf.Tensor | None,
        columns: tf.Tensor | None,
        with_duals: bool = False,
        smooth_duals: bool = False,
    ) -> Solution:
        if self.iterations is None:
            settings = (self.tolerance, with_duals)
            pads = (
                not is_under_xla()
            )  # There, the caller's own function is compiled for each shape.
            return solver.solve(annealing.solve, settings, cost, rows, columns, pads)
        options = ipot.Options(
            beta=None if isinstance(self.beta, str) else self.beta,
            iterations=self.iterations,
            inner_iterations=self.inner_iterations,
            stop_at=self.tolerance if self.early_stopping else None,
            with_duals=with_duals or self._checks,  # The gap comes from them.
            smooth_duals=smooth_duals,
        )
        return solver.solve(ipot.solve, (options,), cost, rows, columns)

    def _column_potential(self, cost: tf.Tensor) -> tf.Tensor:
        # After one iteration, the iterate's own potential is the slope of the entropic distance.
        found = self._solve(cost, None, None, with_duals=True, smooth_duals=self.iterations == 1)
        self._check([found])
        return found.column_potential

    def _check(self, solutions: Sequence[Solution]) -> None:
        """Warns once if any plan misses the tolerance."""
        if not self._checks:
            return
        error = _worst([found.marginal_error for found in solutions])
        gap = _worst([found.gap for found in solutions])
        is_within = (error <= self.tolerance) & (gap <= self.tolerance)
        advice = "Raise iterations, or leave it unset." if self.iterations else _TOO_FINE
        if tf.executing_eagerly():
            if not is_within:
                fault = (
                    f"the marginal error is {error:.3g}, and the relative duality gap is {gap:.3g}."
                )
                fault = _NO_PLAN if math.isinf(error) else f"{fault} {advice}"
                warnings.warn(f"IPOT has not converged: {fault}", ConvergenceWarning, stacklevel=2)
            return

        # Inside a graph, as in `fit`, the first failure is written to stderr.
        def report() -> tf.Tensor:
            cause = tf.where(tf.math.is_inf(error), _NO_PLAN, advice)
            message = "ConvergenceWarning: IPOT has not converged. Marginal error and gap: "
            return tf.raw_ops.Print(
                input=error, data=[error, gap, cause], message=message, first_n=1
            )

        tf.cond(is_within, lambda: error, report)


def _worst(errors: Sequence[tf.Tensor]) -> tf.Tensor:
    """The largest of them all, where NaN counts as infinite."""
    flat = tf.concat([tf.reshape(each, [-1]) for each in errors], 0)
    return tf.reduce_max(tf.where(~tf.math.is_nan(flat), flat, math.inf))


@keras.saving.register_keras_serializable("fm_gan_tf")
class IPOT(Transport):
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
        mask = keras_mask(cost)
        cost = as_costs(cost)
        by_column = tf.linalg.matrix_transpose(cost[..., :1, :])
        rows = as_marginal(cost, row_weights, mask, "row_weights")
        columns = as_marginal(by_column, column_weights, None, "column_weights")
        cost = limited(cost, by_column, rows, columns)
        found = self._solve(cost, rows, columns)
        self._check([found])
        return (found.plan, found.marginal_error) if return_error else found.plan

    def potentials(self, cost: tf.Tensor) -> tf.Tensor:
        """[..., n]: what mass at each column adds to the distance, up to a constant."""
        cost = as_costs(cost)
        cost = limited(cost, tf.linalg.matrix_transpose(cost[..., :1, :]))
        return self._column_potential(cost)
