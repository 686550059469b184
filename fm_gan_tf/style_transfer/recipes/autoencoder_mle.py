"""The paper's autoencoder with no critic, as a control: nothing teaches it style."""

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.objective import RewriterObjective
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The rewriter
    edit_search: bool = False
    hidden_size: int = 128
    attention: bool = constant(False)
    encoder_style: bool = constant(True)
    marker_threshold: float = constant(2.0)  # Above 1, so no word is hidden.

    # The budget and the optimizer
    train_steps: int = 1000
    eval_every: int = 250
    batch_size: int = 48
    learning_rate: float = 4e-3
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.02
    clip_norm: float = 1.0
    average_decay: float = 0.995


class Training(RewriterObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._likelihood = Likelihood(self.model, self.texts, scale="sentence")
        self.players = {"generator": Player.of(self.average.weights, settings)}
        self.updates = [self._update]

    def _update(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        reconstruction, _ = self._likelihood.reconstruction(Batch.of(pairs, rng))  # Eq. 9
        return {"generator/reconstruction": reconstruction}, {}
