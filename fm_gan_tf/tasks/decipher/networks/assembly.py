"""Builds the generators and critics that a config names."""

from fm_gan_tf.tasks.decipher.config import DecipherConfig
from fm_gan_tf.tasks.decipher.data.sources import CipherData
from fm_gan_tf.tasks.decipher.networks.base import Generators, Networks
from fm_gan_tf.tasks.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.tasks.decipher.networks.sentences import ConvolutionalCritics, SentenceBatches
from fm_gan_tf.tasks.decipher.networks.settings import TableSettings, WindowSettings
from fm_gan_tf.tasks.decipher.networks.table import TableGenerators
from fm_gan_tf.tasks.decipher.networks.windows import PhaseWindows, WindowCritics


def build_networks(config: DecipherConfig, data: CipherData) -> Networks:
    generators: Generators
    if isinstance(config.generator, TableSettings):
        generators = TableGenerators(data.statistics, config.generator)
    else:
        assert config.generator is not None
        generators = ResidualGenerators(config.generator, data.alphabets, data.statistics.period)
    settings = config.critic
    if isinstance(settings, WindowSettings):
        assert isinstance(generators, TableGenerators)
        windows = PhaseWindows(generators, data.statistics, settings)
        networks = Networks(
            generators, windows, WindowCritics(generators, windows.phases, settings)
        )
    else:
        assert settings is not None
        sentences = SentenceBatches(generators, data.training, settings)
        networks = Networks(generators, sentences, ConvolutionalCritics(generators, settings))
    if config.checkpoint:
        assert isinstance(generators, ResidualGenerators)
        config.checkpoint.load_into(generators.all_weights)
        if isinstance(critics := networks.critics, ConvolutionalCritics):
            config.checkpoint.load_critics({**critics.weights, **critics.head_weights})
    return networks
