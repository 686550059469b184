"""Lines 6 to 8 of Algorithm 1, for a kernel that is too sharp for them: by conjugate gradients.

Each round of those lines moves mass only between near points, so it spreads as slowly as heat does.
Conjugate gradients need about the square root of that many steps, at the same two matrix products
a step. They climb the dual of the scaling problem,

    sum(columns * log(sigma)) - sum(rows * log(kernel @ sigma)),

whose slope in log(sigma) is the mass that each column lacks. Shapes are as in `ipot.py`, with one
leading axis.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from fm_gan_tf.ot.ipot import scale_to_marginals
from fm_gan_tf.ot.optimality import largest, least, mean_where, total
from fm_gan_tf.ot.products import matmul

_MOST_STEPS = 300
_LARGEST_CHANGE = 0.8  # Of any sigma in one step, as a share of it. So sigma stays positive.
_LARGEST_LOG = 25.0  # Of sigma over its marginal. Past that, the kernel must be formed anew.
_SUM_EVERY = 8  # Steps. Between them the rows' sums are updated, which slowly loses digits.
_PLAIN_STEPS = 7  # An easy problem is done after these, before a preconditioner would pay.
_PRECONDITION_EVERY = 64
_DOUBLINGS = 10  # A group's correction is at most 2 to this power times what line 7 would make.
_LEAST_SHARING = 0.02  # A column's correction is at most that of line 7, divided by this.


class Scaling(NamedTuple):
    """`delta * kernel * sigma` has the right rows, and `mass` in its columns."""

    delta: tf.Tensor
    sigma: tf.Tensor
    mass: tf.Tensor


class _Search(NamedTuple):
    sigma: tf.Tensor
    row_sums: tf.Tensor  # Those of `kernel * sigma`.
    mass: tf.Tensor  # What each column gets, once every row is scaled to its marginal.
    is_going: tf.Tensor
    direction: tf.Tensor  # That of the last step, as a share of each sigma.
    last_pull: tf.Tensor
    last_slope: tf.Tensor


class _Preconditioner(NamedTuple):
    """How far to move for each unit of mass that is lacking."""

    of_columns: tf.Tensor  # [problems, 1, n], as a multiple of what line 7 would do.
    of_groups: tf.Tensor  # [problems, groups, groups]


def some_rows(values: tf.Tensor) -> tf.Tensor:
    """About the square root of the number of rows, evenly spaced."""
    m = tf.shape(values)[1]
    count = tf.cast(tf.sqrt(2 * tf.cast(m, tf.float32)), tf.int32)
    return tf.gather(values, tf.range(count) * m // count, axis=1)


def group_columns(cost: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """[problems, groups, n]: each column's shares in groups of near columns.

    Each of a few rows stands for a group, and a column belongs to the nearest of them.
    """
    distances = some_rows(cost)
    distances = tf.where(some_rows(rows) > 0, distances, largest(distances))
    distances -= tf.reduce_min(distances, 1, keepdims=True)
    to_next_nearest = least(distances, distances, 1)
    softness = mean_where(to_next_nearest < math.inf, to_next_nearest)
    shares = tf.exp(-distances / softness)
    return shares / tf.reduce_sum(shares, 1, keepdims=True)


def is_in_range(sigma: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """Whether sigma is still so near its start that the kernel has the entries that matter."""
    bound = math.exp(_LARGEST_LOG)
    is_near = (sigma <= bound * columns) & (columns <= bound * sigma)
    return tf.reduce_all(is_near, -1, keepdims=True)


def balance(
    kernel: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, groups: tf.Tensor, target: tf.Tensor
) -> Scaling:
    """Aims at an L1 error of `target` in the columns, but may stop short of it."""

    def sum_rows(sigma: tf.Tensor) -> tf.Tensor:
        return matmul(kernel, sigma, transpose_b=True)

    def arrive(sigma: tf.Tensor, row_sums: tf.Tensor, *memory: tf.Tensor) -> _Search:
        mass = sigma * matmul(rows / row_sums, kernel, transpose_a=True)
        error = total(tf.abs(columns - mass))
        is_going = (error > target) & is_in_range(sigma, columns)
        return _Search(sigma, row_sums, mass, is_going, *memory)

    def step(
        count: tf.Tensor, search: _Search, preconditioner: _Preconditioner
    ) -> tuple[tf.Tensor, _Search, _Preconditioner]:
        preconditioner = tf.cond(
            count % _PRECONDITION_EVERY == _PLAIN_STEPS,
            lambda: _precondition(kernel, rows, groups, search),
            lambda: preconditioner,
        )

        # At first the pull is the change that line 7 would make, though never over 1.
        lack = columns - search.mass
        pull = tf.math.divide_no_nan(lack, tf.maximum(columns, search.mass))
        lack_of_groups = matmul(lack, groups, transpose_b=True)
        pull_of_groups = matmul(lack_of_groups, preconditioner.of_groups)
        pull = preconditioner.of_columns * pull + matmul(pull_of_groups, groups)

        # Polak and Ribière's rule says how much of the last direction to keep.
        slope = total(lack * pull)
        kept = tf.math.divide_no_nan(total(lack * (pull - search.last_pull)), search.last_slope)
        direction = pull + tf.nn.relu(kept) * search.direction
        direction -= total(search.mass * direction)  # To scale all columns alike changes nothing.
        direction = tf.where(search.is_going & (columns > 0), direction, 0)

        # Newton's rule says how far to go.
        row_changes = sum_rows(search.sigma * direction)
        curvature = total(search.mass * tf.square(direction))
        curvature -= total(rows * tf.square(row_changes / search.row_sums))
        climb = total(lack * direction)
        least_curvature = tf.abs(climb) * largest(tf.abs(direction)) / _LARGEST_CHANGE
        length = tf.math.divide_no_nan(climb, tf.maximum(curvature, least_curvature))

        sigma = search.sigma * (1 + length * direction)
        row_sums = tf.cond(
            (count + 1) % _SUM_EVERY == 0,
            lambda: sum_rows(sigma),
            lambda: search.row_sums + length * row_changes,
        )
        return count + 1, arrive(sigma, row_sums, direction, pull, slope), preconditioner

    _, sigma = scale_to_marginals(kernel, rows, columns, columns, rounds=1)
    still = tf.zeros_like(sigma)
    start = arrive(sigma, sum_rows(sigma), still, still, total(still))
    plain = _Preconditioner(still + 1, tf.zeros_like(matmul(groups, groups, transpose_b=True)))
    _, end, _ = tf.while_loop(
        lambda count, search, _: (count < _MOST_STEPS) & tf.reduce_any(search.is_going),
        step,
        (0, start, plain),
    )
    return Scaling(rows / end.row_sums, end.sigma, end.mass)


def _precondition(
    kernel: tf.Tensor, rows: tf.Tensor, groups: tf.Tensor, search: _Search
) -> _Preconditioner:
    """The inverse of the dual's curvature, for each column alone and for whole groups.

    Line 7 barely moves a column that has its rows to itself, nor a cluster that has: the rows take
    back most of any change. This is how much further they must be moved.
    """
    row_weights = tf.sqrt(rows) / search.row_sums
    taken_back = tf.reduce_sum(tf.square(row_weights * kernel * search.sigma), 1, keepdims=True)
    sharing = 1 - tf.math.divide_no_nan(taken_back, search.mass)
    of_columns = 1 / (tf.nn.relu(sharing) + _LEAST_SHARING)

    # Over the groups' masses, the curvature has its eigenvalues between 0 and 1.
    unit = tf.math.divide_no_nan(
        tf.ones([], kernel.dtype), tf.sqrt(matmul(groups, search.mass, transpose_b=True))
    )
    groups = unit * groups
    in_rows = row_weights * matmul(kernel, groups * search.sigma, transpose_b=True)
    curvature = matmul(groups * search.mass, groups, transpose_b=True)
    curvature -= matmul(in_rows, in_rows, transpose_a=True)

    # The inverse of C is I + E + E^2 + ..., where E = I - C. Each doubling sums twice the terms.
    def double(inverse: tf.Tensor, power: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return inverse + matmul(inverse, power), matmul(power, power)

    identity = tf.zeros_like(curvature) + tf.eye(tf.shape(groups)[1], dtype=kernel.dtype)
    inverse, _ = tf.while_loop(
        lambda *_: True, double, (identity, identity - curvature), maximum_iterations=_DOUBLINGS
    )
    return _Preconditioner(of_columns, unit * inverse * tf.linalg.matrix_transpose(unit))
