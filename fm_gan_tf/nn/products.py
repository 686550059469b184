"""The networks' matrix products. Mixed precision makes these, and nothing else, bfloat16.

bfloat16 has float32's range, so the loss needs no scaling.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.random import shape_of

# For each thread, since each replica is traced in its own.
_MIXED = contextvars.ContextVar("mixed_precision", default=False)


@contextlib.contextmanager
def mixed_precision(enabled: bool) -> Iterator[None]:
    token = _MIXED.set(enabled)
    try:
        yield
    finally:
        _MIXED.reset(token)


def product(operation: Callable[..., tf.Tensor], left: Any, right: Any, **more: Any) -> tf.Tensor:
    if not _MIXED.get():
        return operation(left, right, **more)
    left, right = (tf.cast(tf.convert_to_tensor(x), tf.bfloat16) for x in (left, right))
    return tf.cast(operation(left, right, **more), tf.float32)


def matmul(left: Any, right: Any, **more: Any) -> tf.Tensor:
    return product(tf.matmul, left, right, **more)


def project(inputs: tf.Tensor, kernel: Any, transposed: bool = False) -> tf.Tensor:
    """[..., m] times [m, n], as one matrix product."""
    flat = matmul(tf.reshape(inputs, [-1, inputs.shape[-1]]), kernel, transpose_b=transposed)
    return tf.reshape(flat, [*shape_of(inputs)[:-1], flat.shape[-1]])
