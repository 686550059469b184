"""Builds the generators and critics that a config names."""

import dataclasses

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.config import DecipherConfig
from fm_gan_tf.decipher.data.sources import CipherData
from fm_gan_tf.decipher.networks.base import Critics, Generators, Networks
from fm_gan_tf.decipher.networks.grid import Grid
from fm_gan_tf.decipher.networks.residual import Cuts, ResidualGenerators, new_embedding
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics, SentenceBatches
from fm_gan_tf.decipher.networks.settings import (
    ResidualSettings,
    TableSettings,
    WindowSettings,
)
from fm_gan_tf.decipher.networks.table import TableGenerators
from fm_gan_tf.decipher.networks.windows import WindowBatches, WindowCritics

_GRID_EMBEDDING = 64  # the width of the critics' own


def _residual_generators(config: DecipherConfig, data: CipherData) -> ResidualGenerators:
    assert isinstance(config.generator, ResidualSettings)
    generators = ResidualGenerators(config.generator, data.alphabets, Cuts(**data.facts))
    if config.checkpoint:
        config.checkpoint.load_into(generators.all_weights)
    return generators


def build_networks(config: DecipherConfig, data: CipherData) -> Networks:
    generators: Generators
    if isinstance(config.generator, TableSettings):
        generators = TableGenerators(data.statistics, config.generator)
    else:
        generators = _residual_generators(config, data)
    settings, sizes = config.critic, (generators.symbols, generators.hidden_size)
    if isinstance(settings, WindowSettings):
        assert isinstance(generators, TableGenerators)
        windows = WindowBatches(generators, data.statistics, settings)
        return Networks(generators, windows, WindowCritics(*sizes, windows.phases, settings))
    assert settings is not None
    critics = ConvolutionalCritics(generators.embedding or new_embedding(*sizes), settings)
    if config.checkpoint:
        config.checkpoint.load_critics({**critics.weights, **critics.head_weights})
    return Networks(generators, SentenceBatches(generators, data.training, settings), critics)


def build_grid(config: DecipherConfig, data: CipherData) -> tuple[Grid, Critics]:
    generators, settings = _residual_generators(config, data), config.critic
    assert config.grid and settings
    if not config.checkpoint:
        for model in generators.models.values():
            model.start_as_shallow_network()
    grid, window = Grid(generators, data.training, config.grid), config.grid.window_length
    sizes = (grid.text[Side.PLAIN].size + 1, _GRID_EMBEDDING)
    if isinstance(settings, WindowSettings):
        return grid, WindowCritics(*sizes, dict.fromkeys(Side, 1), settings, window)
    settings = dataclasses.replace(settings, network_length=window)
    return grid, ConvolutionalCritics(new_embedding(*sizes, name="critic_emb"), settings)
