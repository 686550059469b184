"""For losses that depend on the whole batch, when each replica holds a part of it."""

import tensorflow as tf


def gather(local: tf.Tensor) -> tf.Tensor:
    """Every replica's rows, for losses such as FMD that couple the whole batch."""
    context = tf.distribute.get_replica_context()
    if context is None or context.num_replicas_in_sync == 1:
        return local
    whole = context.all_gather(local, axis=0)
    rows = local.shape[0]
    if rows is not None:
        rows *= context.num_replicas_in_sync
    return tf.ensure_shape(whole, [rows, *local.shape[1:]])


def global_mean(total: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """A value whose average over replicas is the sum of totals over the sum of counts."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync > 1:
        count = context.all_reduce("MEAN", count)
    return tf.math.divide_no_nan(total, count)
