"""FM-GAN for deciphering, as it trains by default: CipherGAN's generators on the grid.

G plays against the critic. F learns to undo whatever G does, so it is ready whenever training ends.
"""

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.methods.adversarial import Adversarial, Monitor
from fm_gan_tf.decipher.methods.two_way import (
    feature_critics,
    gradient_penalty,
    squared_error,
)
from fm_gan_tf.decipher.networks.base import Critics
from fm_gan_tf.decipher.networks.grid import Grid, Tables
from fm_gan_tf.decipher.settings import GanSettings
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors, critic_optimizer
from fm_gan_tf.training.weights import named_weights

_FREQUENCY_ALONE = 0.05  # the share of the steps before the critic starts
_FREQUENCY_FALLS_TO = 0.15  # of its first weight; much lower, and wrong readings freeze
_PADDING_WEIGHT = 0.001
_EMBEDDING_RATE, _TIMING_RATE = 50, 10  # times the learning rate
_TIMING_DECAY = 0.3  # it wears away whatever sets one position apart from the rest of its phase
_CRITIC_BETA1 = 0.5


class FmGan(Adversarial):
    def __init__(
        self, grid: Grid, critics: Critics, settings: GanSettings, seed: int, monitor: Monitor
    ) -> None:
        self.grid, self.generators, self.critics = grid, grid.generators, critics
        self.settings, self.own, self._seed, self._monitor = settings, settings.own, seed, monitor
        self.state = {**critics.weights, **critics.head_weights}
        self.players = self._players()
        self.prepare()
        critic_only, both = (functools.partial(self._update, moves) for moves in (False, True))
        self.updates = [*[critic_only] * (settings.critic.critic_steps - 1), both]

    def prepare(self) -> None:
        self._fmd = feature_critics(self.critics, self.own)[Side.PLAIN]

    def game(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Losses, Tensors]:
        """Eq. 12: FMD between the features of real and of deciphered windows."""
        features = (
            self._fmd.features(text, **self.critics.arguments(rng.named(name)))
            for name, text in (("real", real), ("fake", fake))
        )
        losses, logs = self._fmd.compare(*self._fmd.whole_batch(*features))
        weighted = Losses(self.own.adversarial_weight * losses.generator, losses.critic)
        return weighted, {f"{tag}/plain": value for tag, value in logs.items()}

    def _players(self) -> dict[str, Player]:
        adam, generators = self.settings.optimizer, self.grid.generators
        of_timing = adam.but(
            learning_rate=_TIMING_RATE * adam.learning_rate, weight_decay=_TIMING_DECAY
        )
        of_embedding = adam.but(learning_rate=_EMBEDDING_RATE * adam.learning_rate)
        embedding = named_weights(embedding=[generators.embedding])
        players = {"embedding": self._player(embedding, of_embedding)}
        for model, name in zip(generators.models.values(), ("generators", "F"), strict=True):
            blocks = [layer for block in model.blocks for layer in block]
            groups = {
                name: ([model.first, *model.widening, model.last], adam),
                f"{model.name}_blocks": (blocks, adam),
                f"{model.name}_timing": ([model.timing], of_timing),
            }
            for player, (layers, pace) in groups.items():
                if weights := named_weights(transforms=layers):
                    players[player] = self._player(weights, pace)
        # Ciphertext has no critic here.
        idle = (self.critics.extractors[Side.CIPHER], self.critics.heads[Side.CIPHER])
        unused = {id(weight) for layer in idle for weight in layer.weights}
        weights = {n: w for n, w in self.critic_weights().items() if id(w) not in unused}
        of_critic = critic_optimizer(adam, self.settings.critic).but(beta1=_CRITIC_BETA1)
        return players | {"critics": self._player(weights, of_critic)}

    def before_training(self) -> None:
        """Blocks that have been trained cannot be skipped."""
        self._deep = self.grid.train_blocks or self.grid.generators.blocks_act()

    def batches(self, first: int) -> tf.data.Dataset:
        return self.grid.dataset(self.settings.optimizer.batch_size, self._seed, first)

    def _update(
        self, generators_move: bool, batch: Any, rng: Rng, clock: Clock
    ) -> tuple[Tensors, Tensors]:
        settings, grid, positions = self.settings, self.grid, batch["positions"][0]
        step = rng.draw // len(self.updates)
        done = tf.cast(step, tf.float32) / settings.loop.train_steps
        progress = (done - _FREQUENCY_ALONE) / (1 - _FREQUENCY_ALONE)
        started, evidence = tf.cast(progress >= 0, tf.float32), grid.evidence(positions)

        tables = grid.tables(Side.PLAIN, positions, rng, self._deep)
        vectors = self.critics.symbol_vectors(Side.PLAIN)
        real, fake = grid.windows(tables, vectors, batch, rng.named("fake/plain"))
        game, logs = self.game(real, fake, rng.named("critic/plain"))
        # It keeps the softmax from settling on a wrong key before the critic can tell.
        frequency = tables.cross_entropy(grid.frequency_match(positions))
        frequency_weight = grid.frequency_weight * _FREQUENCY_FALLS_TO ** tf.maximum(progress, 0.0)
        deciphering = started * game.generator + frequency_weight * frequency
        cycle, back = self._cycle_loss(tables, positions, step, rng)

        padding = _PADDING_WEIGHT * (tables.padding_loss + back.padding_loss)
        total = evidence * (deciphering + settings.cycle_weight * cycle + padding)
        losses = {
            name: total
            for name in self.players
            if generators_move and (self._deep or not name.endswith("_blocks"))
        }
        return losses | {"critics": evidence * started * game.critic}, logs | {
            "loss/frequency": frequency,
            "loss/cycle": cycle,
            "cycle_gan/generator_loss_X": deciphering,
            "cycle_gan/discriminator_loss_X": game.critic,
            "cycle_gan/Y_reconstr_err": cycle,
            "cycle_gan/embedding_loss": total,
        }

    def _cycle_loss(
        self, there: Tables, positions: tf.Tensor, step: tf.Tensor, rng: Rng
    ) -> tuple[tf.Tensor, Tables]:
        """The cross-entropy of the way back, and F's tables. G does not learn from it.

        F has a teacher, so it keeps up on one position of the stretch and the extra one.
        """
        extra = positions.shape[0] - 1
        taught = tf.stack([tf.cast(step % extra, tf.int32), extra])
        back = self.grid.tables(Side.CIPHER, tf.gather(positions, taught), rng, self._deep)
        inverse = tf.transpose(tf.gather(there.probabilities, taught), [0, 2, 1])
        return back.cross_entropy(tf.stop_gradient(inverse)), back


class LeastSquaresGan(FmGan):
    """CipherGAN's game in FMD's place. It has no pool, as past windows are of other positions."""

    def critic_weights(self) -> Mapping[str, Any]:
        return {**self.critics.weights, **self.critics.head_weights}

    def prepare(self) -> None:
        pass

    def game(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Losses, Tensors]:
        real_scores = self.critics.score(Side.PLAIN, real, rng.named("real"))
        fake_scores = self.critics.score(Side.PLAIN, fake, rng.named("fake"))
        penalty = gradient_penalty(self.critics, Side.PLAIN, real, fake, self.own, rng)
        least_squares = (squared_error(real_scores, 1.0) + squared_error(fake_scores, 0.0)) / 2
        logs = {"cycle_gan/discriminators/X_wass_penalty": penalty}
        return Losses(squared_error(fake_scores, 1.0), least_squares + penalty), logs
