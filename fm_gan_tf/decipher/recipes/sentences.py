"""CipherGAN's networks, trained on whole sentences by FMD, as in Chen et al.

It is their Section 5.3 and Algorithm 2. The discriminators, less their last layers, extract the
features. The sizes and the optimizer are those of CipherGAN's `vigenere_brown_vocab_200`.
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.adversarial import Adversarial, Setup, critic_player, scheduled_player
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.sentences import SentenceBatches
from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot import IPOT
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The budget, and the evaluations along the way.
    train_steps: int = 10_000
    eval_every: int = 200
    eval_steps: int = 100

    # The optimizers.
    batch_size: int = 64
    learning_rate: float = 2e-4
    beta1: float = 0.0
    beta2: float = 0.9
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    lr_scheme: str = "warmup_constant"
    warmup_steps: int = 2500
    decay_start: int = 100_000
    critic_learning_rate: float | None = None
    critic_weight_decay: float = 0.0
    critic_steps: int = 1

    # The generators.
    network_length: int = 100
    timing_type: str = "concat"
    hidden_size: int = 256
    embedding_rows: int = 0
    generator_filters: int = 32
    residual_blocks: int = 5
    init_checkpoint: str | None = None

    # The sentences, and the critics that read them.
    hard_samples: bool = False
    keep_padding: bool = False
    critic_filters: int = 32
    critic_layers: int = 6
    critic_width: int = 15
    dropout: float = 0.5

    # The losses.
    adversarial_weight: float = 1.0
    cycle_weight: float = 1.0

    # FMD.
    ipot_beta: float = 0.1
    ipot_iterations: int = 50
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1.
    block_size: int = 128
    debiased: bool = False


def build(settings: Settings, setup: Setup) -> "FmGan":
    return FmGan(settings, setup, setup.residual_generators(settings))


class FmGan(Adversarial):
    def __init__(self, settings: Settings, setup: Setup, generators: Generators) -> None:
        super().__init__(setup, generators)
        self.settings = settings
        self.text = SentenceBatches(
            generators,
            setup.text,
            settings.network_length,
            settings.hard_samples,
            settings.keep_padding,
        )
        critics = setup.sentence_critics(generators, settings)
        self.critics = critics
        ipot = IPOT(
            settings.ipot_beta,
            settings.ipot_iterations,
            settings.ipot_inner_iterations,
            tolerance=None,
        )
        self.fmd = {
            side: FeatureCritic(extractor, ipot, settings.block_size, settings.debiased)
            for side, extractor in critics.extractors.items()
        }
        self.state = {**critics.head_weights, **generators.state}
        self.players = {
            "generators": scheduled_player(generators.weights, settings),
            "critics": critic_player(critics.weights, settings),
        }
        self.updates = [self.update_critics] * settings.critic_steps + [self.update_generators]

    def batches(self, first: int) -> tf.data.Dataset:
        return self.text.dataset(self.settings.batch_size, self.seed, first)

    def update_critics(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """They maximise Eq. 12 alone, as Eq. 11 would grow without bound with their scale."""
        logs = {}
        total = 0.0
        for side, trip in self.text.round_trip(batch, rng).items():
            held_still = self.text.recall(self.text.snapshot(trip.fake))
            real = self.features(side, trip.real, rng.named(f"real/{side}"))
            fake = self.features(side, held_still, rng.named(f"fake/{side}"))
            game, _ = self.fmd[side].compare(*self.fmd[side].whole_batch(real, fake))
            total += game.critic
            logs[f"cycle_gan/discriminator_loss_{side.letter}"] = game.critic
        logs["cycle_gan/embedding_loss"] = total
        return {"critics": total}, logs

    def update_generators(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        logs = self.rate_log(clock)
        distances = {}
        cycle = 0.0
        for side, trip in self.text.round_trip(batch, rng).items():
            # Real and cycled text get one dropout, or a perfect cycle would still have a loss.
            real = self.features(side, trip.real, rng.named(f"real/{side}"))
            cycled = self.features(side, trip.cycled, rng.named(f"real/{side}"))
            fake = self.features(side, trip.fake, rng.named(f"fake/{side}"))
            game, transport = self.fmd[side].compare(*self.fmd[side].whole_batch(real, fake))
            distances[side] = game.generator  # Eq. 12.
            error = tf.reduce_mean(tf.abs(cycled - real))  # Eq. 11, averaged over the features.
            cycle += error
            logs[f"fmd/{side}"] = transport["fmd"]
            logs[f"marginal_error/{side}"] = transport["marginal_error"]
            logs[f"cycle_gan/{side.letter}_reconstr_err"] = error

        weight = self.settings.adversarial_weight
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, distance in distances.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = weight * distance + weighted_cycle
        logs["loss/cycle"] = cycle
        return {"generators": weight * sum(distances.values()) + weighted_cycle}, logs

    def features(self, side: Side, text: tf.Tensor, dropout: Rng) -> tf.Tensor:
        return self.fmd[side].features(self.critics.embed(side, text), rng=dropout)
