"""The feature-mover's distance: the one layer behind the loss and every task's critic."""

from collections.abc import Callable
from typing import Any, Self

import keras
import tensorflow as tf

from fm_gan_tf.ot import sinkhorn
from fm_gan_tf.ot.costs import COSTS, cosine_cost
from fm_gan_tf.ot.inputs import as_costs, as_points, leading_shape, limited
from fm_gan_tf.ot.layers import Transport
from fm_gan_tf.ot.optimality import MATRIX, Solution, marginal_error, total_cost
from fm_gan_tf.ot.points import Pairing, Points, stack

Cost = str | Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
_SHARP_ITERATIONS = 10  # After so many, a set has next to no distance from itself.


@keras.saving.register_keras_serializable("fm_gan_tf")
class FeatureMoversDistance(Transport):
    """Eq. 3: maps features [..., m, d] and [..., n, d] to their distance [...].

    `cost` is a name in `COSTS`, or a function of both sets of features that gives [..., m, n].
    `debiased` subtracts half of each side's distance from its own kind, which is what would be
    left if both came from one distribution. Features [n] are points in one dimension.
    Keras fills in the masks. The other arguments are as in `IPOT`.
    """

    def __init__(
        self, *args: Any, cost: Cost = "cosine", debiased: bool = False, **kwargs: Any
    ) -> None:
        if not callable(cost) and cost not in COSTS:
            raise ValueError(f"cost must be a function or one of {list(COSTS)}, not {cost!r}.")
        super().__init__(*args, **kwargs)
        self.cost = cost
        self.debiased = debiased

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
        real = Points.of(real, real_weights, real_mask, "real")
        fake = tf.cast(as_points(fake), real.features.dtype)
        fake = Points.of(fake, fake_weights, fake_mask, "fake")
        real, fake = self._checked(real, fake)

        is_weighted = real_weights is not None or fake_weights is not None
        if self.takes_halves:
            distance, solutions = self._between_halves(real, fake, is_weighted)
            error = tf.reduce_max(solutions[0].marginal_error, 0)
        else:
            distance, solutions = self._between_wholes(real, fake, is_weighted)
            error = solutions[0].marginal_error
        self._check(solutions)
        return (distance, error) if return_error else distance

    def potentials(self, real: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
        """[..., n]: what mass at each fake point adds to the distance, up to a constant."""
        real = as_points(real)
        fake = tf.cast(as_points(fake), real.dtype)
        if self.takes_halves:
            weights = tf.ones_like(fake[..., 0])
            with tf.GradientTape() as tape:
                tape.watch(weights)
                distance = self(real, fake, fake_weights=weights)
            return tape.gradient(distance, weights) * tf.reduce_sum(weights, -1, keepdims=True)
        (real, _), (fake, _) = self._checked(Points(real, None), Points(fake, None))
        potentials = self._column_potential(self._cost(real, fake))
        if self.debiased:
            potentials -= self._column_potential(self._cost(fake, fake))
        return potentials

    @property
    def takes_halves(self) -> bool:
        """A sharp plan would match each point of a set with itself, at no cost."""
        is_sharp = self.tolerance is not None or (self.iterations or 0) >= _SHARP_ITERATIONS
        return self.debiased and is_sharp and self.format_version > 2

    def _between_halves(
        self, real: Points, fake: Points, is_weighted: bool
    ) -> tuple[tf.Tensor, list[Solution]]:
        """Debiased by two draws from each side, much as in Salimans et al. (2018).

        If both sides come from one distribution, the four distances have the same mean, and the
        gradients that they give each point cancel on average.
        """
        # A model that met the same halves in every epoch would learn them by heart. So the shuffle
        # changes as the model does, and yet the same sets always give the same distance.
        seed = fake.fingerprint()
        real_1, real_2 = real.halves(seed)
        fake_1, fake_2 = fake.halves(seed)
        pairs = [(real_1, fake_2), (fake_1, real_2), (real_1, real_2), (fake_1, fake_2)]
        together = stack([self._pairing(left, right) for left, right in pairs])
        each, found = self._plain_distance(together, is_weighted)
        distance = ((each[0] - each[2]) + (each[1] - each[3])) / 2

        # One point says nothing of the spread, and its gradient would only shrink the model's.
        distance = tf.where(fake.is_lone(), tf.stop_gradient(distance), distance)
        batch = leading_shape(real.batch_shape, fake.batch_shape)
        return tf.ensure_shape(distance, batch), [found]

    def _between_wholes(
        self, real: Points, fake: Points, is_weighted: bool
    ) -> tuple[tf.Tensor, list[Solution]]:
        distance, found = self._plain_distance(self._pairing(real, fake), is_weighted)
        solutions = [found]
        if self.debiased:
            # A smooth plan puts a set at some distance from itself (Genevay et al. 2018). Until it
            # has converged, it treats rows and columns differently. So a set takes all of this
            # gradient on the side that it has above, and equal sets get none in the end.
            for left, right in (
                (real.with_gradient_times(2), real.with_gradient_times(0)),
                (fake.with_gradient_times(0), fake.with_gradient_times(2)),
            ):
                own, found = self._plain_distance(self._pairing(left, right), is_weighted)
                distance -= own / 2
                solutions.append(found)
        return distance, solutions

    def _pairing(self, left: Points, right: Points) -> Pairing:
        return Pairing(self._cost(left.features, right.features), left.weights, right.weights)

    def _plain_distance(self, pairing: Pairing, is_weighted: bool) -> tuple[tf.Tensor, Solution]:
        found = self._solve(*pairing, with_duals=is_weighted)
        # By the envelope theorem, the gradient in the cost is the plan itself.
        if callable(self.cost):
            distance = total_cost(found.plan, pairing.cost)
        else:  # None of these costs is infinite.
            distance = tf.reduce_sum(found.plan * pairing.cost, MATRIX)
        if is_weighted:
            distance += _slope(pairing.rows, found.row_potential)
            distance += _slope(pairing.columns, found.column_potential)
        return distance, found

    def _cost(self, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        if callable(self.cost):
            return as_costs(self.cost(left, right))
        if self.cost == "cosine" and self.tolerance is None:
            return cosine_cost(left, right)  # A smooth plan blurs far more than the last digits.
        return COSTS[self.cost](left, right)

    def _checked(self, real: Points, fake: Points) -> tuple[Points, Points]:
        """The same sets, if their shapes can be read and are not too large."""
        shapes = f"{real.features.shape} and {fake.features.shape}"
        sizes = real.features.shape[-1:]
        if not callable(self.cost) and not sizes.is_compatible_with(fake.features.shape[-1:]):
            raise ValueError(f"Features must be [..., m, d] and [..., n, d], but are {shapes}.")
        if self.cost == "cosine" and sizes == [1] and self.format_version > 2:
            raise ValueError(
                f"Features {shapes} are points in one dimension, of which the cosine cost sees "
                'only the sign. Give cost="euclidean", or put each point\'s features on the last '
                "axis."
            )
        real_features = limited(real.features, fake.features, real.weights, fake.weights)
        fake_features = limited(fake.features, real_features)
        if self.debiased:
            real_features = limited(real_features, real_features)
            fake_features = limited(fake_features, fake_features)
        return Points(real_features, real.weights), Points(fake_features, fake.weights)

    def get_config(self) -> dict[str, Any]:
        cost = keras.saving.serialize_keras_object(self.cost)
        return super().get_config() | {"debiased": self.debiased, "cost": cost}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        cost = keras.saving.deserialize_keras_object(config.get("cost", "cosine"))
        return super().from_config(config | {"cost": cost})


class SinkhornDistance(FeatureMoversDistance):
    """The same distance under an entropic plan, with gradients through the solver.

    One iteration of IPOT is Sinkhorn's algorithm, so `beta` is the regulariser, and
    `inner_iterations` is the number of its rounds. It takes no weights.
    """

    def _plain_distance(self, pairing: Pairing, is_weighted: bool) -> tuple[tf.Tensor, Solution]:
        cost = pairing.cost
        plan = sinkhorn.solve(cost, float(self.beta), self.inner_iterations)
        m, n = cost.shape[-2:]
        found = Solution(plan, marginal_error(plan, 1 / m, 1 / n))
        return tf.reduce_sum(plan * cost, MATRIX), found


def _slope(weights: tf.Tensor | None, potential: tf.Tensor) -> tf.Tensor | float:
    """Zero, with the gradient that the distance has in the weights: their dual potential."""
    if weights is None:
        return 0.0
    potential = tf.where(tf.math.is_finite(potential), potential, 0)
    return tf.reduce_sum((weights - tf.stop_gradient(weights)) * potential, -1)
