"""Endless batches of sentences that depend only on the seed and the batch's number."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences

_BUCKETS = 8


class _Rows:
    """Sentences as tensors, which a data set can gather from."""

    def __init__(self, text: Sentences) -> None:
        self.ids = tf.constant(text.ids, tf.int32)
        self.starts = tf.constant(text.starts, tf.int32)
        self.lengths = tf.constant(text.lengths, tf.int32)

    def padded(self, chosen: tf.Tensor, width: tf.Tensor | int) -> tf.Tensor:
        inside = tf.range(width) < tf.gather(self.lengths, chosen)[:, None]
        places = tf.gather(self.starts, chosen)[:, None] + tf.range(width)
        ids = tf.gather(self.ids, tf.where(inside, places, 0))
        return tf.where(inside, ids, PAD)


def _key(seed: int, number: tf.Tensor) -> tf.Tensor:
    return tf.stack([tf.cast(seed, tf.int64), number])


def bucket_widths(lengths: np.ndarray) -> np.ndarray:
    """A few widths, since each is a shape to compile. Each added one saves the most padding."""
    kinds, counts = np.unique(lengths, return_counts=True)
    padded = np.full(len(kinds), kinds[-1])
    for _ in range(_BUCKETS - 1):
        trials = [np.where(kinds <= width, np.minimum(padded, width), padded) for width in kinds]
        padded = min(trials, key=lambda trial: trial @ counts)
    return np.unique(padded)


def bucketed(
    text: Sentences, size: int, seed: int, first: int, one_width: bool = False
) -> tf.data.Dataset:
    """Batches [size, width] of sentences of like length. Each epoch draws them anew.

    With `one_width`, the same batches are all padded to the longest sentence.
    """
    rows = _Rows(text)
    widths = tf.constant(bucket_widths(text.lengths), tf.int32)
    buckets = tf.searchsorted(widths, rows.lengths)
    per_epoch = max(len(text) // size, 1)
    # A text with fewer sentences than a batch is repeated until it fills one.
    repeated = tf.range(max(len(text), size)) % len(text)

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        keys = tf.random.experimental.stateless_split(_key(seed, number))
        chosen = tf.random.experimental.stateless_shuffle(repeated, keys[0])[: per_epoch * size]
        chosen = tf.gather(chosen, tf.argsort(tf.gather(buckets, chosen), stable=True))
        batches = tf.reshape(chosen, [per_epoch, size])
        batches = tf.random.experimental.stateless_shuffle(batches, keys[1])
        return tf.data.Dataset.from_tensor_slices(batches)

    def pad(chosen: tf.Tensor) -> tf.Tensor:
        if one_width:
            return rows.padded(chosen, int(text.lengths.max()))
        width = widths[tf.reduce_max(tf.gather(buckets, chosen))]
        return tf.ensure_shape(rows.padded(chosen, width), [size, None])

    numbers = tf.data.Dataset.counter(first // per_epoch)
    return numbers.flat_map(epoch).skip(first % per_epoch).map(pad).prefetch(4)


def uniform(text: Sentences, size: int, width: int, seed: int, first: int) -> tf.data.Dataset:
    """Batches [size, width] drawn with replacement, for losses that compare distributions."""
    rows = _Rows(text)

    def draw(number: tf.Tensor) -> tf.Tensor:
        chosen = tf.random.stateless_uniform([size], _key(seed, number), 0, len(text), tf.int32)
        return rows.padded(chosen, width)

    return tf.data.Dataset.counter(first).map(draw).prefetch(4)
