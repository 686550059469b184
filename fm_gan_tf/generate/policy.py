"""The pieces of a GAN whose generator is a policy, rewarded by a critic for its samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from fm_gan_tf.generate.adversarial import Adversarial
from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.nn import reinforce, sampler
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather, global_mean
from fm_gan_tf.training.clock import lead_steps

Returns = Callable[[tf.Tensor], tf.Tensor]  # Maps sentences to [batch, time], or to [batch, 1].


class Episode(NamedTuple):
    real: tf.Tensor
    fake: tf.Tensor
    values: tf.Tensor  # Of each token of `fake`, [batch, time], or of each sentence, [batch, 1].
    baselines: Any

    @property
    def logs(self) -> dict[str, tf.Tensor]:
        return {"return": tf.reduce_mean(self.values[:, 0])}


def weighted_mean(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return global_mean(tf.reduce_sum(values * weights), tf.reduce_sum(weights))


def batch_baseline(values: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """[time]: the mean value at each place, among the sentences that reach it."""
    total = tf.reduce_sum(gather(values * present(ids)), 0)
    count = tf.reduce_sum(gather(present(ids)), 0)
    return tf.math.divide_no_nan(total, count)


def rolled_out(
    model: LanguageModel, temperature: float, ids: tf.Tensor, returns: Returns, count: int, rng: Rng
) -> tf.Tensor:
    """For each token, the mean return of `count` sentences that go on from it (Yu et al. 2017).

    With no rollouts, it is the return of `ids` themselves.
    """
    if not count:
        return returns(ids) + tf.zeros(ids.shape)
    batch, length = ids.shape
    is_kept = tf.sequence_mask(tf.range(1, length + 1), length, tf.int32)
    every_prefix = tf.reshape(ids[:, None] * is_kept, [-1, length])
    prefixes = tf.repeat(every_prefix, count, 0)
    finished = sampler.sample(
        model.step,
        model.begin(prefixes.shape[0]),
        rng.named("rollouts").uniform(prefixes.shape),
        sampler.Decoding(temperature),
        prefixes=prefixes,
    )
    values = tf.broadcast_to(returns(finished), prefixes.shape)
    by_prefix = tf.reduce_mean(tf.reshape(values, [batch, length, count, -1]), 2)
    # A token's value is that of its own place, in the rollouts of the prefix that it ends.
    return tf.linalg.diag_part(by_prefix)


class PolicyGan(Adversarial):
    def rolled_out(self, ids: tf.Tensor, returns: Returns, count: int, rng: Rng) -> tf.Tensor:
        return rolled_out(self.model, self.temperature, ids, returns, count, rng)

    def policy_loss(self, episode: Episode, entropy_bonus: float = 0.0) -> tf.Tensor:
        """REINFORCE's loss for a token, less a bonus for the entropy of the next word."""
        logits = self.model.teacher_forced(episode.fake) / self.temperature
        surprisals = surprisal(logits, episode.fake)
        losses = reinforce.policy_loss(surprisals, episode.values, episode.baselines)
        loss = tf.reduce_mean(losses) / self.text.lengths.mean()
        if entropy_bonus:
            entropy = weighted_mean(reinforce.entropy(logits), present(episode.fake))
            loss -= entropy_bonus * entropy
        return loss

    def skip_rollouts_in_warm_up(self, warmup_steps: int, train_steps: int) -> None:
        """Rollouts cost far more than the critic does, so the warm-up has only its updates."""
        steps = lead_steps(warmup_steps, train_steps)
        if steps:
            critic_update = self.updates[0]
            self.later_phases = {steps: self.updates}
            self.updates = [critic_update] * len(self.updates)
