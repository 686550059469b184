"""LeakGAN's generator (Guo et al. 2017): a manager sets goals, and a worker writes toward them."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.models.language_model import Dropout, LstmModel
from fm_gan_tf.nn.layers import Linear, delayed
from fm_gan_tf.nn.lstm import Lstm, State
from fm_gan_tf.nn.text_cnn import WINDOWS

HORIZON = 4  # c: how many words ahead a goal looks.
_FILTERS = 32
_MANAGER_SIZE = 64


class Leak(NamedTuple):
    """What the discriminator and the manager carry from word to word. The newest comes first."""

    embedded: tuple[tf.Tensor, ...]
    features: tf.Tensor
    manager: State
    goals: tuple[tf.Tensor, ...]


class HierarchicalModel(LstmModel):
    """The discriminator is part of the model, since the manager reads its features.

    The goals start with no effect, so at first it is the model that was pretrained.
    """

    def __init__(
        self, symbols: int, size: int, depth: int = 1, goal_size: int = 16, **kwargs: Any
    ) -> None:
        super().__init__(symbols, size, depth, **kwargs)
        self.goal_size = goal_size
        self.discriminator = Classifier(symbols, size, _FILTERS, name="discriminator")
        width = self.discriminator.cnn.output_size
        self.manager = Lstm(width, _MANAGER_SIZE, name="manager")
        self.to_goal = Linear("manager", "to_goal", (_MANAGER_SIZE, width))
        self.embed_goal = Linear("worker", "embed_goal", (width, goal_size), "zeros")  # psi
        self.actions = Linear("worker", "actions", (size, size * goal_size))

    def additions(self) -> list[keras.layers.Layer]:
        return [self.discriminator, self.manager, self.to_goal, self.embed_goal, self.actions]

    def leaked(self, ids: tf.Tensor) -> tf.Tensor:
        """f: the discriminator's features of every prefix of `ids`, [batch, time, features]."""
        windows = self.discriminator.cnn.windows(self.discriminator.embedding.rows(ids))
        windows = tf.where(ids[..., None] == PAD, 0.0, tf.concat(windows, -1))
        pooled = tf.scan(tf.maximum, tf.stop_gradient(tf.transpose(windows, [1, 0, 2])))
        return tf.transpose(pooled, [1, 0, 2])

    def goals(self, features: tf.Tensor) -> tf.Tensor:
        """g: the direction in which the manager wants the features to move from each prefix."""
        return self._goal(self.manager(features))

    def _goal(self, output: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize(self.to_goal(output), -1)

    def _steered(self, hidden: tf.Tensor, goals: list[tf.Tensor]) -> tf.Tensor:
        """The worker's O w, with O factored through the decoder to spare a matrix for each word."""
        # Unscaled, a step of Adam on psi would change the words tens of times as much as a step on
        # any other weight.
        goal = tf.stop_gradient(tf.add_n(goals)) / (HORIZON * goals[0].shape[-1] ** 0.5)
        wanted = self.embed_goal(goal)
        actions = tf.stack(tf.split(self.actions(hidden), self.goal_size, -1), -2)
        return hidden + tf.reduce_sum(actions * wanted[..., None], -2)

    def states(
        self, ids: tf.Tensor, latent: Any = None, dropout: Dropout | None = None
    ) -> tf.Tensor:
        goals = self.goals(self.leaked(ids))
        recent = [delayed(goals, steps) for steps in range(HORIZON)]
        return self._steered(super().states(ids, latent, dropout), recent)

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Any:
        word = tf.zeros([batch, self.size])
        features = tf.zeros([batch, self.discriminator.cnn.output_size])
        leak = Leak(
            (word,) * max(WINDOWS), features, self.manager.start(batch), (features,) * HORIZON
        )
        return super().begin(batch, latent), leak

    def step(self, ids: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        own, last = memory
        hidden, own = self.advance(self.words.embed(ids), own)
        embedded = (self.discriminator.embedding.rows(ids), *last.embedded[:-1])
        newest = tf.concat(self.discriminator.cnn.convolve(embedded), -1)
        features = tf.maximum(last.features, newest)
        manager = self.manager.step(features, last.manager)
        goals = (self._goal(manager[0]), *last.goals[:-1])
        logits = self.words.logits(self._steered(hidden, list(goals)))
        return logits, (own, Leak(embedded, features, manager, goals))
