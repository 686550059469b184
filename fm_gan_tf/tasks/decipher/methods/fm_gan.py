"""FM-GAN for deciphering: Eq. 11 and 12 of Chen et al. (2018), trained by Algorithm 2."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot import IPOT
from fm_gan_tf.tasks.decipher.data.problem import Side
from fm_gan_tf.tasks.decipher.methods.adversarial import Adversarial
from fm_gan_tf.tasks.decipher.methods.settings import FmGanSettings
from fm_gan_tf.tasks.decipher.networks.base import Critics
from fm_gan_tf.training.objective import Tensors


def feature_critics(critics: Critics, settings: FmGanSettings) -> dict[Side, FeatureCritic]:
    return {
        side: FeatureCritic(extractor, IPOT(*settings.ipot), settings.block_size, settings.debiased)
        for side, extractor in critics.extractors.items()
    }


class FmGan(Adversarial):
    """The extractors maximise FMD alone: Eq. 11 would grow without bound with their scale."""

    description = "FMD"
    settings: FmGanSettings

    def prepare(self) -> None:
        settings = self.settings
        self._fmd = feature_critics(self.critics, settings)
        self.updates = [*[self._critic_update] * settings.critic_steps, self._generator_update]

    def _features(self, side: Side, text: Any, rng: Rng) -> tf.Tensor:
        embedded = self.critics.embed(side, text)
        return self._fmd[side].features(embedded, **self.critics.arguments(rng))

    def _distance(
        self, side: Side, real: tf.Tensor, fake: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One term of Eq. 12, and its marginal error."""
        _, logs = self._fmd[side].compare(*self._fmd[side].whole_batch(real, fake))
        return logs["fmd"], logs["marginal_error"]

    def _critic_update(self, batch: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        losses = {}
        for side, trip in self.text.round_trip(batch, rng).items():
            fake = self.text.recall(self.text.snapshot(trip.fake))
            distance, _ = self._distance(
                side,
                self._features(side, trip.real, rng.named(f"real/{side}")),
                self._features(side, fake, rng.named(f"fake/{side}")),
            )
            losses[f"cycle_gan/discriminator_loss_{side.letter}"] = -distance
        total = sum(losses.values())
        return {"critics": total}, losses | {"cycle_gan/embedding_loss": total}

    def _generator_update(self, batch: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        distances, cycle, logs = {}, 0.0, {}
        for side, trip in self.text.round_trip(batch, rng).items():
            # The same dropout for both, or a perfect cycle would still have a loss.
            real, cycled = (
                self._features(side, text, rng.named(f"real/{side}"))
                for text in (trip.real, trip.cycled)
            )
            fake = self._features(side, trip.fake, rng.named(f"fake/{side}"))
            distances[side], logs[f"marginal_error/{side}"] = self._distance(side, real, fake)
            error = tf.reduce_mean(tf.abs(cycled - real))  # Eq. 11, for each feature
            cycle += error
            logs |= {f"fmd/{side}": distances[side], f"cycle_gan/{side.letter}_reconstr_err": error}
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, distance in distances.items():
            loss = self.settings.adversarial_weight * distance + weighted_cycle
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss
        total = self.settings.adversarial_weight * sum(distances.values()) + weighted_cycle
        return {"generators": total}, logs | {"loss/cycle": cycle}
