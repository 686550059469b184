"""A control for FM-GAN: a cooled model, with a bias that restores each word's frequency."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.generate.methods.adversarial import Adversarial
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.likelihood import predicted
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors

_RARE = 2e-5  # a word with a smaller share than this is hardly moved


class WordBias(Adversarial):
    def prepare(self) -> Mapping[str, Any]:
        ids = self.text.cut(self.length).ids
        counts = np.bincount(ids, predicted(ids).numpy(), self.model.symbols)
        self._real_shares = (counts / counts.sum()).astype(np.float32)
        self.updates = [Drawn(self._shares, self._update)]
        return {}

    def _shares(self, real: tf.Tensor, rng: Rng) -> tf.Tensor:
        """Each word's expected share of the samples, which is smoother than its count."""
        ids = self.generate(rng, real.shape[0], temperature := self.shape.own_temperature)
        chances = tf.nn.softmax(self.model.teacher_forced(ids) / temperature)
        counts = tf.reduce_sum(gather(tf.einsum("bt,btv->v", present(ids), chances)[None]), 0)
        return counts / tf.reduce_sum(counts)

    def _update(self, shares: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        excess = tf.math.log((shares + _RARE) / (self._real_shares + _RARE))
        gap = tf.reduce_sum(tf.abs(shares - self._real_shares)) / 2
        return {"generator": tf.reduce_sum(self.model.words.bias * excess)}, {"frequency_gap": gap}
