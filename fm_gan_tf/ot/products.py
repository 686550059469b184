"""Matrix products that keep all of float32's digits.

By default a GPU rounds the factors of a product to TF32, and a TPU rounds them to bfloat16. That
leaves two or three digits, which is too few to tell near points apart. Only XLA can be asked for
full precision in one product and not in a whole program.
"""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.compiler.xla import xla_data_pb2

_FULL_PRECISION = xla_data_pb2.PrecisionConfig(operand_precision=["HIGHEST", "HIGHEST"])


def matmul(
    left: tf.Tensor, right: tf.Tensor, transpose_a: bool = False, transpose_b: bool = False
) -> tf.Tensor:
    """As `tf.matmul`, but the leading axes of both factors must be the same."""

    @tf.custom_gradient
    def product(left: tf.Tensor, right: tf.Tensor) -> Any:
        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            if transpose_a:
                of_left = matmul(right, upstream, transpose_b, True)
            else:
                of_left = matmul(upstream, right, False, not transpose_b)
            if transpose_b:
                of_right = matmul(upstream, left, True, transpose_a)
            else:
                of_right = matmul(left, upstream, not transpose_a, False)
            return of_left, of_right

        compiled = _compiled(left.shape.rank, left.dtype, transpose_a, transpose_b)
        rows = left.shape[-1] if transpose_a else left.shape[-2]
        columns = right.shape[-2] if transpose_b else right.shape[-1]
        result = compiled(tf.stop_gradient(left), tf.stop_gradient(right))
        return tf.ensure_shape(result, [*left.shape[:-2], rows, columns]), gradient

    return product(tf.convert_to_tensor(left), tf.convert_to_tensor(right))


@functools.cache
def _compiled(
    rank: int, dtype: tf.DType, transpose_a: bool, transpose_b: bool
) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    """One trace serves every shape of this rank."""
    leading = range(rank - 2)
    axes = xla_data_pb2.DotDimensionNumbers(
        lhs_batch_dimensions=leading,
        rhs_batch_dimensions=leading,
        lhs_contracting_dimensions=[rank - 2 if transpose_a else rank - 1],
        rhs_contracting_dimensions=[rank - 1 if transpose_b else rank - 2],
    )

    def dot(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        return xla.dot_general(left, right, axes, _FULL_PRECISION, use_v2=True)

    factor = tf.TensorSpec([None] * rank, dtype)
    function = tf.function(dot, jit_compile=True, autograph=False)
    return function.get_concrete_function(factor, factor)
