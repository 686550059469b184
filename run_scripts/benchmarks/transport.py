"""Times IPOT against exact solvers, Sinkhorn and back-propagation. Run it on an idle machine."""

import os

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # which also records peak memory

import argparse
import functools
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import ot
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

from fm_gan_tf.ot import IPOT, sinkhorn
from fm_gan_tf.ot.costs import cosine_cost
from run_scripts.experiments import print_table

TOLERANCE, BETA, EPSILON, FEATURES = 1e-3, 0.1, 0.004, 128
ITERATIONS = (25, 35, 50, 70, 100, 200)
Solver = Callable[[tf.Tensor, int], tf.Tensor]


def ipot(cost: tf.Tensor, iterations: int) -> tf.Tensor:
    return IPOT(BETA, iterations)(cost)


def entropic(cost: tf.Tensor, iterations: int) -> tf.Tensor:
    return tf.stop_gradient(sinkhorn.solve(tf.stop_gradient(cost), EPSILON, iterations))


def unrolled(cost: tf.Tensor, iterations: int) -> tf.Tensor:
    """Algorithm 1 with the gradient left on."""
    kernel, mass = tf.exp(-cost / BETA), 1 / cost.shape[0]

    def iterate(plan: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        q = kernel * plan
        delta = mass / tf.reduce_sum(q * sigma, 1, keepdims=True)
        sigma = mass / tf.reduce_sum(q * delta, 0, keepdims=True)
        return delta * q * sigma, sigma

    start = (tf.ones_like(cost), mass * tf.ones_like(cost[:1]))
    return tf.while_loop(lambda *_: True, iterate, start, maximum_iterations=iterations)[0]


@tf.function(jit_compile=True, autograph=False)
def value_and_gradient(solve: Solver, cost: tf.Tensor, iterations: int) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(cost)
        value = tf.reduce_sum(solve(cost, iterations) * cost)
    return value, tape.gradient(value, cost)


def timed(run: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The best time in seconds, and TensorFlow's peak memory in MB."""
    tf.config.experimental.reset_memory_stats("CPU:0")
    seconds = min(timeit.repeat(run, number=1, repeat=repeats))
    return seconds, tf.config.experimental.get_memory_info("CPU:0")["peak"] / 2**20


def batch_rows(batch: int = 32, n: int = 64) -> list[list[str]]:
    """Plans for many small problems, as in training. The exact solvers take them one by one."""
    features = np.random.default_rng(0).normal(size=(2, batch, n, FEATURES)).astype("float32")
    cost = cosine_cost(*features)
    matrices = cost.numpy().astype(float)
    exact = np.array([matrix[linear_sum_assignment(matrix)].mean() for matrix in matrices])

    def error(iterations: int) -> float:
        values = np.sum(ipot(cost, iterations).numpy() * matrices, (1, 2))
        return np.abs(values / exact - 1).max()

    enough = next(count for count in ITERATIONS if error(count) <= TOLERANCE)
    layer = IPOT(BETA, enough)
    calls = {
        "Inside `tf.function`": tf.function(layer, autograph=False),
        "Eager, with the check for convergence": layer,
    }
    emd, _ = timed(lambda: [ot.emd([], [], matrix) for matrix in matrices], 20)
    assignment, _ = timed(lambda: [linear_sum_assignment(matrix) for matrix in matrices], 20)
    rows = []
    for name, call in calls.items():
        ours, _ = timed(functools.partial(call, cost), 20)
        ratios = (f"{peer / ours:.1f}" for peer in (emd, assignment))
        rows.append([name, f"{1000 * ours:.1f} ms ({enough}; {error(enough):.0e})", *ratios])
    return rows


def row(n: int) -> list[str]:
    cost = cosine_cost(*np.random.default_rng(0).normal(size=(2, n, FEATURES)).astype("float32"))
    matrix, repeats = cost.numpy().astype(float), 5 if n <= 1024 else 1
    exact = matrix[linear_sum_assignment(matrix)].mean()

    def error(solve: Solver, iterations: int) -> float:
        return abs(float(value_and_gradient(solve, cost, iterations)[0]) / exact - 1)

    enough = next(count for count in ITERATIONS if error(ipot, count) <= TOLERANCE)
    errors = {solve: error(solve, enough) for solve in (ipot, entropic, unrolled)}
    (ours, memory), (by_sinkhorn, _), (by_unrolling, more_memory) = (
        timed(functools.partial(value_and_gradient, solve, cost, enough), repeats)
        for solve in errors
    )
    emd, _ = timed(lambda: ot.emd([], [], matrix, numItermax=10**8), repeats)
    assignment, _ = timed(lambda: linear_sum_assignment(matrix), repeats)
    return [
        f"{n:,}",
        f"{1000 * ours:.1f} ms, {memory:.0f} MB ({enough}; {errors[ipot]:.0e})",
        f"{emd / ours:.1f}",
        f"{assignment / ours:.1f}",
        f"{by_sinkhorn / ours:.1f} ({errors[entropic]:.0e})",
        f"{by_unrolling / ours:.1f}, {more_memory:,.0f} MB",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[64, 256, 1024, 4096])
    peers = ["`ot.emd`", "SciPy's assignment", "Sinkhorn (error)", "Back-propagation"]
    rows = [row(n) for n in parser.parse_args().sizes]
    print("Each peer's time over IPOT's:")
    print_table([["n", "IPOT (iterations; error)", *peers], *rows])
    print("The same for a batch of 32 problems at n = 64:")
    print_table([["Call", "IPOT (iterations; worst error)", *peers[:2]], *batch_rows()])
