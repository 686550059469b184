"""FM-GAN for deciphering: Eq. 11 and 12 of Chen et al. (2018), trained by Algorithm 2."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.ot import FeatureMoversDistance
from fm_gan_tf.tasks.decipher.adversarial import Adversarial
from fm_gan_tf.tasks.decipher.problem import Side
from fm_gan_tf.tasks.decipher.settings import FmGanSettings
from fm_gan_tf.training.objective import Tensors, gather


class FmGan(Adversarial):
    """The extractors maximise FMD alone: Eq. 11 would grow without bound with their scale."""

    description = "FMD"
    settings: FmGanSettings

    def prepare(self) -> None:
        settings = self.settings
        self._fmd = FeatureMoversDistance(*settings.ipot)
        batch = settings.batch_size
        self._block = max(n for n in range(1, min(settings.block_size, batch) + 1) if not batch % n)
        self.updates = [*[self._critic_update] * settings.critic_steps, self._generator_update]

    def _features(self, side: Side, text: Any, noise: Noise) -> tf.Tensor:
        return self.architecture.features(side, self.architecture.embed(side, text), noise)

    def _distance(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """One term of Eq. 12 and its marginal error, averaged over blocks of the global batch."""
        blocks = (tf.reshape(gather(x), [-1, self._block, x.shape[-1]]) for x in (real, fake))
        distances, errors = self._fmd(*blocks, return_error=True)
        return tf.reduce_mean(distances), tf.reduce_mean(errors)

    def _critic_update(self, batch: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        losses = {}
        for side, views in self.architecture.round_trip(batch, noise).items():
            fake = self.architecture.recall(self.architecture.snapshot(views.fake))
            distance, _ = self._distance(
                self._features(side, views.real, noise.named(f"real/{side}")),
                self._features(side, fake, noise.named(f"fake/{side}")),
            )
            losses[f"cycle_gan/discriminator_loss_{side.letter}"] = -distance
        total = sum(losses.values())
        return {"critics": total}, losses | {"cycle_gan/embedding_loss": total}

    def _generator_update(self, batch: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        distances, cycle, logs = {}, 0.0, {}
        for side, views in self.architecture.round_trip(batch, noise).items():
            # The same dropout for both, or a perfect cycle would still have a loss.
            real, cycled = (
                self._features(side, text, noise.named(f"real/{side}"))
                for text in (views.real, views.cycled)
            )
            fake = self._features(side, views.fake, noise.named(f"fake/{side}"))
            distances[side], logs[f"marginal_error/{side}"] = self._distance(real, fake)
            error = tf.reduce_mean(tf.abs(cycled - real))  # Eq. 11, for each feature
            cycle += error
            logs |= {f"fmd/{side}": distances[side], f"cycle_gan/{side.letter}_reconstr_err": error}
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, distance in distances.items():
            loss = self.settings.fmd_weight * distance + weighted_cycle
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss
        total = self.settings.fmd_weight * sum(distances.values()) + weighted_cycle
        return {"generators": total}, logs | {"loss/cycle": cycle}
