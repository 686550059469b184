"""Runs either solver under XLA, on problems of any shape."""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from fm_gan_tf.ot.inputs import leading_shape
from fm_gan_tf.ot.optimality import Problem, Solution

Method = Callable[..., Solution]
_SMALLEST_SIDE = 16
_LARGEST_PADDED = 2048  # Past this, a padded copy costs much memory, and compiling matters less.


def solve(
    method: Method,
    settings: tuple[Any, ...],
    cost: tf.Tensor,
    rows: tf.Tensor | None,
    columns: tf.Tensor | None,
    pads: bool = False,
) -> Solution:
    """`method(problem, *settings)`, for costs [..., m, n] and marginals [..., m] and [..., n].

    A marginal of None is uniform. The leading axes of all three are broadcast together.
    XLA compiles each shape anew, which takes seconds. With `pads`, near shapes become the same.
    """
    given = [x if x is None else tf.stop_gradient(x) for x in (cost, rows, columns)]
    ranks = tuple(x if x is None else x.shape.rank for x in given)
    found = _traced(method, settings, pads, cost.dtype, ranks)(*given)
    if tf.executing_eagerly():
        return found

    # The shared trace does not know the sizes, but the caller's graph may need them.
    marginals = [x for x in (rows, columns) if x is not None]
    batch = leading_shape(cost.shape[:-2], *(x.shape[:-1] for x in marginals))
    m, n = cost.shape[-2:]
    shapes = ([*batch, m, n], batch, batch, [*batch, m], [*batch, n])
    parts = []
    for part, shape in zip(found, shapes, strict=True):
        parts.append(part if part is None else tf.stop_gradient(tf.ensure_shape(part, shape)))
    return Solution(*parts)


@functools.cache
def _traced(
    method: Method,
    settings: tuple[Any, ...],
    pads: bool,
    dtype: tf.DType,
    ranks: tuple[int | None, ...],
) -> Method:
    """One trace serves every shape of these ranks."""
    compiled = _compiled(method, settings, dtype)
    if pads:
        compiled = functools.partial(_solve_padded, compiled)
    inputs = [None if rank is None else tf.TensorSpec([None] * rank, dtype) for rank in ranks]
    flat = functools.partial(_solve_flat, compiled)
    return tf.function(flat, autograph=False).get_concrete_function(*inputs)


@functools.cache
def _compiled(method: Method, settings: tuple[Any, ...], dtype: tf.DType) -> Method:
    def run(cost: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> Solution:
        return method(Problem.of(cost, rows[:, :, None], columns[:, None, :]), *settings)

    cost = tf.TensorSpec([None, None, None], dtype)
    marginal = tf.TensorSpec([None, None], dtype)
    function = tf.function(run, jit_compile=True, autograph=False)
    return function.get_concrete_function(cost, marginal, marginal)


def _solve_flat(
    compiled: Method, cost: tf.Tensor, rows: tf.Tensor | None, columns: tf.Tensor | None
) -> Solution:
    """The solvers see one leading axis."""
    m = tf.shape(cost)[-2]
    n = tf.shape(cost)[-1]
    if rows is None:
        rows = tf.fill([m], 1 / tf.cast(m, cost.dtype))
    if columns is None:
        columns = tf.fill([n], 1 / tf.cast(n, cost.dtype))
    batch = tf.broadcast_dynamic_shape(tf.shape(rows)[:-1], tf.shape(columns)[:-1])
    batch = tf.broadcast_dynamic_shape(batch, tf.shape(cost)[:-2])

    def flatten(values: tf.Tensor, *sizes: tf.Tensor) -> tf.Tensor:
        whole = tf.broadcast_to(values, tf.concat([batch, sizes], 0))
        return tf.reshape(whole, [-1, *sizes])

    def restore(part: tf.Tensor) -> tf.Tensor:
        return tf.reshape(part, tf.concat([batch, tf.shape(part)[1:]], 0))

    found = compiled(flatten(cost, m, n), flatten(rows, m), flatten(columns, n))
    return Solution(*(part if part is None else restore(part) for part in found))


def _solve_padded(
    compiled: Method, cost: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor
) -> Solution:
    """Adds points that have no weight, and problems in which every cost is 0."""
    count, m, n = tf.unstack(tf.shape(cost))
    more_problems = [0, _round_up(count, 1) - count]
    more_rows = [0, _round_up(tf.maximum(m, _SMALLEST_SIDE), 8) - m]
    more_columns = [0, _round_up(tf.maximum(n, _SMALLEST_SIDE), 8) - n]

    def pad(marginal: tf.Tensor, more_points: list[Any]) -> tf.Tensor:
        uniform = 1 / tf.cast(tf.shape(marginal)[1], marginal.dtype)
        marginal = tf.pad(marginal, [more_problems, [0, 0]], constant_values=uniform)
        return tf.pad(marginal, [[0, 0], more_points])

    cost = tf.pad(cost, [more_problems, more_rows, more_columns])
    found = compiled(cost, pad(rows, more_rows), pad(columns, more_columns))
    sizes = ([count, m, n], [count], [count], [count, m], [count, n])
    parts = []
    for part, size in zip(found, sizes, strict=True):
        parts.append(part if part is None else tf.slice(part, [0] * len(size), size))
    return Solution(*parts)


def _round_up(size: tf.Tensor, least_step: int) -> tf.Tensor:
    """To a multiple of a power of two, which adds at most an eighth or `least_step`."""
    powers = tf.constant([2**exponent for exponent in range(9)])
    step = tf.reduce_max(tf.where(8 * powers <= size, powers, 1))
    step = tf.where(size <= _LARGEST_PADDED, tf.maximum(step, least_step), 1)
    return size + -size % step
