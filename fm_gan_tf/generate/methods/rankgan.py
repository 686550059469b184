"""RankGAN (Lin et al. 2017): a sample is rewarded for ranking high among real sentences."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import PolicyGan, batch_baseline
from fm_gan_tf.generate.settings import RankSettings
from fm_gan_tf.nn.layers import Linear, present
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot.costs import cosine_cost
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.weights import named_weights


def log_rank(scored: tf.Tensor, references: tf.Tensor, rivals: tf.Tensor, gamma: float) -> Any:
    """log R(s | U, C) for the features of each s. R is the mean over u of a softmax, among s and
    C, of gamma times the cosine with u."""
    own, others = (-gamma * cosine_cost(x, references) for x in (scored, rivals))
    shares = tf.math.log_sigmoid(own - tf.reduce_logsumexp(others, 0))
    return tf.reduce_logsumexp(shares, -1) - tf.math.log(float(references.shape[0]))


def ranker_loss(references: tf.Tensor, real: tf.Tensor, fake: tf.Tensor, gamma: float) -> Any:
    """Each real sentence should rank high among samples, and each sample low among real ones."""
    low, high = log_rank(fake, references, real, gamma), log_rank(real, references, fake, gamma)
    return tf.reduce_mean(low) - tf.reduce_mean(high)


class RankGan(PolicyGan):
    own: RankSettings

    def make_critic(self) -> Mapping[str, Any]:
        size = self.model.size
        self._embedding = Linear("ranker", "embedding", (self.model.symbols, size))
        self._embedding.kernel.assign(self.model.words.embedding)
        self._cnn = TextCnn(size, self.own.filters, "relu", name="cnn")
        self._project = Linear("ranker", "project", (self._cnn.output_size, self.own.filters))
        return named_weights(critic=[self._embedding, self._cnn, self._project])

    def _features(self, ids: tf.Tensor) -> tf.Tensor:
        return self._project(self._cnn((self._embedding.rows(ids), present(ids))))

    def _references_and_rivals(self, real: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        features = gather(self._features(real))
        return features[::2], features[1::2]

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        sets = (*self._references_and_rivals(real), gather(self._features(fake)))
        return {"critic": ranker_loss(*sets, self.own.ranking_gamma)}, {}

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        sets, gamma = self._references_and_rivals(real), self.own.ranking_gamma

        def rank(ids: tf.Tensor) -> tf.Tensor:
            return tf.exp(log_rank(self._features(ids), *sets, gamma))[:, None]

        values = self.rolled_out(fake, rank, self.own.rollouts, rng)
        return values, batch_baseline(values, fake)
