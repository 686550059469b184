"""What the recipes that train CipherGAN's generators on the grid share: networks and players."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.adversarial import (
    Adversarial,
    RateSettings,
    Setup,
    critic_player,
    scheduled_player,
)
from fm_gan_tf.decipher.networks.base import Critics
from fm_gan_tf.decipher.networks.grid import Grid
from fm_gan_tf.decipher.networks.residual import new_embedding
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.decipher.networks.sizes import ConvolutionSizes
from fm_gan_tf.decipher.networks.windows import WindowCritics
from fm_gan_tf.settings import Settings
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.weights import named_weights

_CRITIC_EMBEDDING = 64  # The width of the critic's own embedding.
_CRITIC_BETA1 = 0.5
# These multiply --learning_rate.
_EMBEDDING_RATE = 50
_TIMING_RATE = 10
# It wears away whatever sets one position apart from the rest of its phase.
_TIMING_DECAY = 0.3


def build_grid(setup: Setup, settings: Settings) -> Grid:
    generators = setup.residual_generators(settings)
    if not setup.checkpoint:
        for model in generators.models.values():
            model.start_as_shallow_network()
    flags = settings.values
    return Grid(generators, setup.text, flags["window_length"], flags["rarity"])


def gated_critics(grid: Grid, feature_size: int) -> WindowCritics:
    """One gated convolution over a window."""
    phases = dict.fromkeys(Side, 1)
    return WindowCritics(
        grid.plain_symbols, _CRITIC_EMBEDDING, phases, feature_size, grid.window_length
    )


def discriminators(grid: Grid, settings: Settings) -> ConvolutionalCritics:
    """CipherGAN's, made to read a window."""
    sizes = ConvolutionSizes.pick(settings.values).but(network_length=grid.window_length)
    embedding = new_embedding(grid.plain_symbols, _CRITIC_EMBEDDING, name="critic_emb")
    return ConvolutionalCritics(embedding, sizes)


def _generator_players(grid: Grid, settings: RateSettings) -> dict[str, Player]:
    rate = settings.values["learning_rate"]
    embedding = named_weights(embedding=[grid.generators.embedding])
    players = {
        "embedding": scheduled_player(embedding, settings, learning_rate=_EMBEDDING_RATE * rate)
    }
    for side, name in ((Side.PLAIN, "generators"), (Side.CIPHER, "F")):
        model = grid.generators.models[side]
        shallow = named_weights(transforms=[model.first, *model.widening, model.last])
        players[name] = scheduled_player(shallow, settings)
        blocks = named_weights(transforms=[layer for block in model.blocks for layer in block])
        if blocks:
            players[f"{model.name}_blocks"] = scheduled_player(blocks, settings)
        timing = named_weights(transforms=[model.timing])
        if timing:
            players[f"{model.name}_timing"] = scheduled_player(
                timing, settings, learning_rate=_TIMING_RATE * rate, weight_decay=_TIMING_DECAY
            )
    return players


def _of_plaintext(critics: Critics, weights: Mapping[str, Any]) -> dict[str, Any]:
    """On the grid, ciphertext has no critic."""
    idle = [*critics.extractors[Side.CIPHER].weights, *critics.heads[Side.CIPHER].weights]
    idle_ids = {id(weight) for weight in idle}
    return {name: weight for name, weight in weights.items() if id(weight) not in idle_ids}


class OnTheGrid(Adversarial):
    """The players and batches of a recipe on the grid. The recipe gives the updates."""

    def __init__(
        self,
        settings: RateSettings,
        setup: Setup,
        grid: Grid,
        critics: Critics,
        critic_weights: Mapping[str, Any],
    ) -> None:
        super().__init__(setup, grid.generators)
        self.grid = grid
        self.critics = critics
        self.state = critics.all_weights
        self.players = _generator_players(grid, settings)
        self.players["critics"] = critic_player(
            _of_plaintext(critics, critic_weights), settings, beta1=_CRITIC_BETA1
        )
        self._batch_size = settings.values["batch_size"]
        self._trains_blocks = settings.values["train_blocks"]

    def before_training(self) -> None:
        # Blocks that a checkpoint has trained cannot be skipped.
        self.grid.runs_blocks = self._trains_blocks or self.grid.generators.blocks_act()

    def batches(self, first: int) -> tf.data.Dataset:
        return self.grid.dataset(self._batch_size, self.seed, first)

    def for_generators(self, loss: tf.Tensor) -> Tensors:
        """The same loss for each player that holds a part of G or F."""
        names = [name for name in self.players if name != "critics"]
        if not self.grid.runs_blocks:
            names = [name for name in names if not name.endswith("_blocks")]
        return dict.fromkeys(names, loss)
