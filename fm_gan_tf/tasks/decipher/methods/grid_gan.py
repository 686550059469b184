"""Trains CipherGAN's generators on the grid, by FMD or by CipherGAN's least squares.

There are two stages. First G learns alone, with its residual blocks held at the identity, which
makes a step several times cheaper. Then F and all the blocks train too.
"""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.tasks.decipher.data.problem import Side
from fm_gan_tf.tasks.decipher.methods.adversarial import Adversarial, Monitor, rate_factor
from fm_gan_tf.tasks.decipher.methods.ciphergan import gradient_penalty, squared_error
from fm_gan_tf.tasks.decipher.methods.fm_gan import feature_critics
from fm_gan_tf.tasks.decipher.methods.settings import CipherGanSettings, FmGanSettings, GanSettings
from fm_gan_tf.tasks.decipher.networks.base import Critics
from fm_gan_tf.tasks.decipher.networks.grid import Grid, Tables
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Player, Tensors, Update

_FREQUENCY_ALONE = 0.05  # the share of the steps before the critics start
_LAST_STAGE = 0.15
_FREQUENCY_FALLS_TO = 0.125  # of its first weight
_PADDING_WEIGHT = 0.001
_EMBEDDING_RATE, _TIMING_RATE = 50, 10  # times the learning rate
_CRITIC_BETA1 = 0.5
# Each side's players. G's have the names that the other objectives log.
_NAMES = {
    Side.PLAIN: {
        "layers": "generators",
        "blocks": "G_blocks",
        "timing": "G_timing",
        "critic": "critics",
    },
    Side.CIPHER: {"layers": "F", "blocks": "F_blocks", "timing": "F_timing", "critic": "F_critic"},
}


class GridGan(Adversarial):
    """A subclass gives the critic's game and the cycle loss."""

    def __init__(
        self, grid: Grid, critics: Critics, settings: GanSettings, seed: int, monitor: Monitor
    ) -> None:
        self.grid, self.generators, self.critics = grid, grid.generators, critics
        self.settings, self._seed, self._monitor = settings, seed, monitor
        self.state = {**critics.weights, **critics.head_weights}
        self._last_stage = round(settings.train_steps * (1 - _LAST_STAGE))
        self.players = self._players()
        self.prepare()
        self.updates, last = (self._stage(sides) for sides in ([Side.PLAIN], list(Side)))
        self.later_stages = {self._last_stage: last}

    def game(
        self, side: Side, real: tf.Tensor, fake: tf.Tensor, rng: Rng
    ) -> tuple[Losses, Tensors]:
        raise NotImplementedError

    def cycle_loss(self, tables: Mapping[Side, Tables], side: Side) -> tuple[tf.Tensor, float]:
        """The error of `side`'s round trip, and its weight in the loss."""
        raise NotImplementedError

    def _players(self) -> dict[str, Player]:
        settings, generators = self.settings, self.grid.generators

        def player(weights: Mapping[str, Any], times: float, first: int = 0) -> Player:
            def rate(step: tf.Tensor) -> tf.Tensor:  # a player that joins late gets its full rate
                start = rate_factor(settings, tf.constant(float(first))) if first else 1.0
                share = tf.minimum(rate_factor(settings, step) / tf.maximum(start, 1e-6), 1.0)
                return times * settings.learning_rate * share

            return Player.of(weights, settings, rate, settings.weight_decay)

        players = {
            "embedding": player(named_weights(embedding=[generators.embedding]), _EMBEDDING_RATE)
        }
        for side, model in generators.models.items():
            first = 0 if side is Side.PLAIN else self._last_stage
            groups = {
                "layers": ([model.first, *model.widening, model.last], 1),
                "blocks": ([layer for block in model.blocks for layer in block], 1),
                "timing": ([model.timing], _TIMING_RATE),
            }
            for part, (layers, times) in groups.items():
                if weights := named_weights(transforms=layers):
                    players[_NAMES[side][part]] = player(weights, times, first)
            # The plain critic trains whatever the two critics share.
            others = (self.critics.extractors[Side.CIPHER], self.critics.heads[Side.CIPHER])
            ciphers = {id(weight) for layer in others for weight in layer.weights}
            own = {
                n: w
                for n, w in self.critic_weights().items()
                if (id(w) in ciphers) == (side is Side.CIPHER)
            }
            critic = Player.critic(own, settings)
            players[_NAMES[side]["critic"]] = dataclasses.replace(critic, beta1=_CRITIC_BETA1)
        return players

    def _stage(self, sides: list[Side]) -> list[Update]:
        critics_only = functools.partial(self._update, sides, False)
        both = functools.partial(self._update, sides, True)
        return [*[critics_only] * (self.settings.critic_steps - 1), both]

    def before_training(self) -> None:
        """Blocks that have begun to train cannot be skipped again, however many steps are added."""
        blocks = self.grid.generators.models[Side.PLAIN].blocks
        if any(np.any(outer.scale) for _, outer in blocks):
            self.later_stages = {0: self.later_stages[self._last_stage]}

    def batches(self, first: int) -> tf.data.Dataset:
        return self.grid.dataset(self.settings.batch_size, self._seed, first)

    def _update(
        self, sides: list[Side], generators_move: bool, batch: Any, rng: Rng
    ) -> tuple[Tensors, Tensors]:
        settings, grid, last_stage = self.settings, self.grid, len(sides) > 1
        step = tf.cast(rng.draw // len(self.updates), tf.float32)
        progress = (step / settings.train_steps - _FREQUENCY_ALONE) / (1 - _FREQUENCY_ALONE)
        started, evidence = tf.cast(progress >= 0, tf.float32), grid.evidence(batch)
        frequency_weight = grid.frequency_weight * _FREQUENCY_FALLS_TO ** tf.maximum(progress, 0.0)
        tables = {into: grid.tables(into, batch, rng, last_stage) for into in sides}
        total, critic_losses = 0.0, {}
        logs: Tensors = {}
        for into, table in tables.items():
            # It keeps the softmax from settling on a wrong key before the critic can tell.
            frequency = -tf.reduce_sum(
                grid.frequency_match(into, batch) * table.logs * table.row_weights
            )
            vectors = self.critics.symbol_vectors(into)
            windows = grid.windows(into, tables, vectors, batch, rng.named(f"fake/{into}"))
            game, game_logs = self.game(into, *windows, rng.named(f"critic/{into}"))
            own = started * game.generator + frequency_weight * frequency
            total += own + _PADDING_WEIGHT * table.padding_loss
            critic_losses[_NAMES[into]["critic"]] = evidence * started * game.critic
            logs |= game_logs | {
                f"loss/frequency/{into}": frequency,
                f"cycle_gan/generator_loss_{into.letter}": own,
                f"cycle_gan/discriminator_loss_{into.letter}": game.critic,
            }
        if last_stage:
            logs["loss/cycle"] = 0.0
            for side in Side:
                error, weight = self.cycle_loss(tables, side)
                logs[f"cycle_gan/{side.letter}_reconstr_err"] = error
                logs["loss/cycle"] += weight * error
            total += settings.cycle_weight * logs["loss/cycle"]
        logs["cycle_gan/embedding_loss"] = total = evidence * total
        parts = ("layers", "timing", "blocks") if last_stage else ("layers", "timing")
        names = (*(_NAMES[side][part] for side in sides for part in parts), "embedding")
        moving = [name for name in names if name in self.players and generators_move]
        return dict.fromkeys(moving, total) | critic_losses, logs


class GridFmGan(GridGan):
    description = "FMD"
    settings: FmGanSettings

    def prepare(self) -> None:
        self._fmd = feature_critics(self.critics, self.settings)

    def game(
        self, side: Side, real: tf.Tensor, fake: tf.Tensor, rng: Rng
    ) -> tuple[Losses, Tensors]:
        critic = self._fmd[side]
        features = (
            critic.features(text, **self.critics.arguments(rng.named(name)))
            for name, text in (("real", real), ("fake", fake))
        )
        losses, logs = critic.compare(*critic.whole_batch(*features))
        weighted = Losses(self.settings.adversarial_weight * losses.generator, losses.critic)
        return weighted, {f"{tag}/{side}": value for tag, value in logs.items()}

    def cycle_loss(self, tables: Mapping[Side, Tables], side: Side) -> tuple[tf.Tensor, float]:
        """The cross-entropy of the way back. F learns from it, and G, which is ahead, does not."""
        there = tf.stop_gradient(tf.transpose(tables[side.other].probabilities, [0, 2, 1]))
        error = -tf.reduce_sum(there * tables[side].logs * tables[side].row_weights)
        return error, float(side is Side.CIPHER)


class GridCipherGan(GridGan):
    """It has no history pool, since past windows come from other positions."""

    description = "CipherGAN's least squares"
    settings: CipherGanSettings

    def critic_weights(self) -> Mapping[str, Any]:
        return {**self.critics.weights, **self.critics.head_weights}

    def prepare(self) -> None:
        pass

    def game(
        self, side: Side, real: tf.Tensor, fake: tf.Tensor, rng: Rng
    ) -> tuple[Losses, Tensors]:
        real_scores = self.critics.score(side, real, rng.named("real"))
        fake_scores = self.critics.score(side, fake, rng.named("fake"))
        penalty = gradient_penalty(self.critics, side, real, fake, self.settings, rng)
        least_squares = (squared_error(real_scores, 1.0) + squared_error(fake_scores, 0.0)) / 2
        logs = {f"cycle_gan/discriminators/{side.letter}_wass_penalty": penalty}
        return Losses(squared_error(fake_scores, 1.0), least_squares + penalty), logs

    def cycle_loss(self, tables: Mapping[Side, Tables], side: Side) -> tuple[tf.Tensor, float]:
        """The L1 distance of a symbol's one-hot from its round trip."""
        there, back = tables[side.other], tf.transpose(tables[side].probabilities, [0, 2, 1])
        return 2 * (1 - tf.reduce_sum(there.probabilities * back * there.row_weights)), 1.0
