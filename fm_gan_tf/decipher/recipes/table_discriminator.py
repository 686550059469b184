"""A table for each phase, trained against CipherGAN's discriminators by FMD.

It is the recipe `sentences` with other generators, and takes its update from there.
"""

from fm_gan_tf.decipher.adversarial import Setup
from fm_gan_tf.decipher.networks.table import TableGenerators
from fm_gan_tf.decipher.recipes import sentences
from fm_gan_tf.settings import constant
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

    # The tables. `hidden_size` is the width of the critics' embedding.
    init: str = "frequency"
    hidden_size: int = 64

    # The sentences, and the critics that read them.
    network_length: int = 100
    timing_type: str = "concat"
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


def build(settings: Settings, setup: Setup) -> sentences.FmGan:
    tables = TableGenerators(setup.statistics, settings.init, settings.hidden_size)
    shared = sentences.Settings.pick(settings.values)
    return sentences.FmGan(shared, setup, tables)
