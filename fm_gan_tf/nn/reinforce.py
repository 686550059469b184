"""The score-function gradient (Williams 1992) for sentences. Tensors are [batch, time]."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.replicas import gather


def returns(rewards: tf.Tensor, discount: float) -> tf.Tensor:
    """For each step, the discounted sum of the rewards from there on."""
    steps = np.arange(rewards.shape[1])
    weights = np.tril(discount ** np.abs(steps[:, None] - steps))
    return rewards @ weights.astype(np.float32)


def policy_loss(surprisals: tf.Tensor, values: tf.Tensor, baselines: tf.Tensor) -> tf.Tensor:
    """[batch]: a loss whose expected gradient is minus that of the expected return.

    That holds for any baseline that does not depend on the token of its own step.
    """
    return tf.reduce_sum(surprisals * tf.stop_gradient(values - baselines), -1)


def standardised(values: tf.Tensor) -> tf.Tensor:
    return tf.math.divide_no_nan(values - tf.reduce_mean(values), tf.math.reduce_std(values))


def divergence(logits: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """KL from the next word under `logits` to that under `others`, exact over the words."""
    own = tf.nn.log_softmax(logits)
    theirs = tf.nn.log_softmax(others)
    return tf.reduce_sum(tf.exp(own) * (own - theirs), -1)


def importance_weights(log_ratios: tf.Tensor) -> tf.Tensor:
    """[batch]: in proportion to their exponentials, with a mean of 1 over all replicas."""
    log_ratios = tf.stop_gradient(log_ratios)
    whole = gather(log_ratios)
    return whole.shape[0] * tf.exp(log_ratios - tf.reduce_logsumexp(whole))


def entropy(logits: tf.Tensor) -> tf.Tensor:
    logs = tf.nn.log_softmax(logits)
    return -tf.reduce_sum(tf.exp(logs) * logs, -1)
