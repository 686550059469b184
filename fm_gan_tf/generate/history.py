"""Debiases a distance between small batches by the generator's own earlier samples.

A small batch is nearest to real text if it holds only typical sentences. Those are just as near to
any other batch, so the difference of the two distances has no such bias (Salimans et al. 2018).
"""

import tensorflow as tf

from fm_gan_tf.models.critics import Critic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.training.objective import Tensors


class PastSamples:
    """The newest `count` samples. Each replica reads its share of them."""

    def __init__(self, count: int, length: int) -> None:
        # The ids are int64, because a GPU cannot hold a variable of int32.
        self._ids = tf.Variable(tf.zeros([count, length], tf.int64), trainable=False)
        self.state = {"past_samples": self._ids} if count else {}

    def read(self, rng: Rng) -> tf.Tensor:
        shares = tf.split(tf.cast(self._ids, tf.int32), rng.replicas)
        return tf.stack(shares)[rng.replica]

    def exchange(self, new: tf.Tensor, rng: Rng) -> tf.Tensor:
        """Adds `new`, and returns what was there before."""
        past = self.read(rng)
        joined = tf.concat([tf.cast(gather(new), tf.int64), self._ids], 0)
        self._ids.assign(joined[: self._ids.shape[0]])
        return past


def slopes(
    critic: Critic, real: tf.Tensor, fake: tf.Tensor, past: tf.Tensor | None = None
) -> tuple[tf.Tensor, Tensors]:
    """What each of the `fake` features adds to the distance from `real`, less that from `past`."""
    whole_real, whole_fake = map(tf.stop_gradient, critic.whole_batch(real, fake))
    costs, cost_logs = critic.sample_costs(whole_real, whole_fake)
    from_real, logs = critic.compare(whole_real, whole_fake)
    if past is not None:
        _, whole_past = map(tf.stop_gradient, critic.whole_batch(real, past))
        past_costs, _ = critic.sample_costs(whole_past, whole_fake)
        costs -= past_costs
        from_past, _ = critic.compare(whole_past, whole_fake)
        logs["distance_gap"] = from_real.generator - from_past.generator
    return costs, logs | cost_logs
