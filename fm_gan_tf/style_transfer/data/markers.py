"""The words that mark a style, and noise that hides them."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.vocabulary import HIDDEN, UNKNOWN
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.style_transfer.data.corpus import RESERVED

# A word this much commoner in its style, as a logarithm, is a marker in any sentence. Down to
# the lower figure, it is one if its sentence has no stronger.
_STRONG = 2.0
_WEAK = 0.5
_PSEUDOCOUNT = 2  # In the smaller pile. It keeps a rare word from being a marker by chance.
_UNKNOWN_RATE = 0.01
# Some hidden words leave no gap, or the decoder would never learn to add a word such as "not".
_DROP_RATE = 0.25
_DROP_RATE_AFTER_A_GAP = 0.7


def salience(texts: list[Sentences], symbols: int) -> np.ndarray:
    """[2, symbols]: the log of how much commoner each word is in a style than in the other."""
    counts = np.array([np.bincount(text.ids, minlength=symbols) for text in texts])
    totals = counts.sum(axis=1, keepdims=True)
    logs = np.log(counts / totals + _PSEUDOCOUNT / totals.min())
    logs[:, : len(RESERVED)] = 0
    return (logs - logs[::-1]).astype(np.float32)


def with_unknown_words(ids: tf.Tensor, rng: Rng) -> tf.Tensor:
    """So that the model learns to carry them over, even if its vocabulary lacks no word."""
    chosen = rng.named("unknown").uniform(ids.shape) < _UNKNOWN_RATE
    return tf.where(chosen & (ids >= len(RESERVED)), UNKNOWN, ids)


def strength(ids: tf.Tensor, styles: tf.Tensor, table: tf.Tensor) -> tf.Tensor:
    """[batch, time]: how much each word marks its sentence's style, from 0 to 1."""
    saliences = tf.gather(tf.reshape(table, [-1]), styles[:, None] * table.shape[1] + ids)
    scale = tf.clip_by_value(tf.reduce_max(saliences, -1, keepdims=True), _WEAK, _STRONG)
    return tf.clip_by_value(saliences / scale, 0, 1)


def _follows(hidden: tf.Tensor) -> tf.Tensor:
    """Which words come straight after a hidden one."""
    return tf.pad(hidden[:, :-1], [[0, 0], [1, 0]])


def _with_gaps(ids: tf.Tensor, hidden: tf.Tensor, dropped: tf.Tensor) -> tf.Tensor:
    """Each hidden word becomes a gap. The words after a dropped one move up."""
    kept = tf.where(dropped, PAD, tf.where(hidden, HIDDEN, ids))
    places = tf.cumsum(tf.cast(~dropped, tf.int32), -1, exclusive=True)
    return tf.reduce_sum(kept[..., None] * tf.one_hot(places, ids.shape[1], dtype=tf.int32), 1)


def hide(
    ids: tf.Tensor, strengths: tf.Tensor, marker_rate: float, word_rate: float, rng: Rng
) -> tf.Tensor:
    """Replaces markers, and a few other words, by a gap or by nothing. Shapes are [batch, time]."""
    chance = tf.maximum(marker_rate * strengths**3, word_rate)
    hidden = (rng.named("hide").uniform(ids.shape) < chance) & (ids >= len(RESERVED))
    drop_rates = tf.where(_follows(hidden), _DROP_RATE_AFTER_A_GAP, _DROP_RATE)
    dropped = rng.named("drop").uniform(ids.shape) < drop_rates
    return _with_gaps(ids, hidden, hidden & dropped)


def hide_strongest(ids: tf.Tensor, strengths: tf.Tensor, threshold: float) -> tf.Tensor:
    """Replaces each run of markers by one gap, with no chance in it."""
    hidden = strengths >= threshold
    return _with_gaps(ids, hidden, hidden & _follows(hidden))
