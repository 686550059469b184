"""A cooled language model, with a bias that restores each word's frequency.

It is the control for fm_gan_cooled: it shows what can be regained with no critic.
"""

import numpy as np
import tensorflow as tf

from fm_gan_tf.generate.adversarial import Adversarial
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.likelihood import predicted
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings

_RARE = 2e-5  # A word with a smaller share than this is hardly moved.


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    train_temperature: float = 0.6

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # Fitting the bias.
    train_steps: int = 100
    batch_size: int = 128
    learning_rate: float = 0.1
    rate_falls: bool = constant(True)  # To 0, over the second half of training.
    beta1: float = 0.5
    beta2: float = 0.999
    clip_norm: float = 0.0
    jit_compile: bool | None = None  # None compiles if training is long enough to gain by it.
    average_decay: float = 0.8
    eval_every: int = 200
    select: str = "last"
    critic_warmup_steps: int = constant(0)  # There is no critic to wait for.


class Training(Adversarial):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        ids = self.text.cut(self.length).ids
        counts = np.bincount(ids, predicted(ids).numpy(), self.model.symbols)
        self.real_shares = (counts / counts.sum()).astype(np.float32)
        self.set_players()
        self.updates = [Drawn(self.expected_shares, self.update_bias)]

    def expected_shares(self, real: tf.Tensor, rng: Rng) -> tf.Tensor:
        """Each word's expected share of the samples, which is smoother than its count."""
        ids = self.generate(rng, real.shape[0])
        chances = tf.nn.softmax(self.model.teacher_forced(ids) / self.temperature)
        on_this_replica = tf.einsum("bt,btv->v", present(ids), chances)
        counts = tf.reduce_sum(gather(on_this_replica[None]), 0)
        return counts / tf.reduce_sum(counts)

    def update_bias(self, shares: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """The gradient of a word's bias is the log of how much too common the word is."""
        excess = tf.math.log((shares + _RARE) / (self.real_shares + _RARE))
        loss = tf.reduce_sum(self.model.words.bias * excess)
        gap = tf.reduce_sum(tf.abs(shares - self.real_shares)) / 2
        return {"generator": loss}, {"frequency_gap": gap}
