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
    return IPOT(BETA, iterations, tolerance=None)(cost)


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


def default_row(batch: int, n: int, clustered: bool) -> list[str]:
    """`IPOT()` with no arguments. The exact solver takes a batch's problems one by one."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2, batch, n, FEATURES))
    if clustered:
        features = rng.normal(size=(4, FEATURES))[np.arange(n) % 4] + 0.05 * features
        features[1, :, : n // 16] = features[1, :, -1:]  # one cluster has too many
    cost, layer = cosine_cost(*features.astype("float32")), IPOT()
    matrices, repeats = cost.numpy().astype(float), 50 if n < 1000 else 3
    in_a_graph = tf.function(layer, autograph=False).get_concrete_function(cost)
    values = np.sum(in_a_graph(cost).numpy() * matrices, (1, 2))
    error = np.abs(values / [ot.emd2([], [], x, numItermax=10**8) for x in matrices] - 1).max()
    emd, _ = timed(lambda: [ot.emd([], [], x, numItermax=10**8) for x in matrices], repeats)
    ours, eager = (timed(functools.partial(x, cost), repeats)[0] for x in (in_a_graph, layer))
    name = f"{batch} at n = {n:,}" + ", in clusters" * clustered
    return [name, f"{1000 * ours:.2f}", f"{error:.2%}", f"{emd / ours:.2f}", f"{emd / eager:.2f}"]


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
    print("The defaults:")
    sizes = ((1, 64), (32, 64), (1, 1024))
    rows = [default_row(*size, clustered) for clustered in (False, True) for size in sizes]
    print_table([["Problems", "ms", "Worst error", "`ot.emd` over ours", "The same, eager"], *rows])
