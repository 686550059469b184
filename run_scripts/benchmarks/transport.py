"""Times the feature-mover's distance against POT and SciPy, by CPU time on one core.

Each solver is timed from the same points to their distance, so each also computes the costs.
"""

import os

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # This allocator records peak memory.
os.environ.setdefault("OMP_NUM_THREADS", "1")  # NumPy would start a thread for each core.
os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")

import argparse
import functools
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import ot
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

from fm_gan_tf.ot import IPOT, FeatureMoversDistance, ipot, sinkhorn
from fm_gan_tf.ot.costs import cosine_cost
from run_scripts.experiments import print_table

Sampler = Callable[[np.random.Generator, int], np.ndarray]  # It gives two sets, [2, n, d].
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENOUGH_SECONDS = 0.5  # A solver is timed again and again until it has run this long.


def gaussian(size: int) -> Sampler:
    return lambda rng, n: rng.normal(size=(2, n, size))


def uniform(size: int) -> Sampler:
    return lambda rng, n: rng.uniform(size=(2, n, size))


def clusters(width: float) -> Sampler:
    def sample(rng: np.random.Generator, n: int) -> np.ndarray:
        centres = rng.normal(size=(8, 32))
        return centres[rng.integers(8, size=(2, n))] + width * rng.normal(size=(2, n, 32))

    return sample


def sentences(path: Path) -> Sampler:
    from sentence_transformers import SentenceTransformer

    lines = path.read_text().splitlines()[:2048]
    vectors = SentenceTransformer(SENTENCE_MODEL, device="cpu").encode(lines)
    return lambda rng, n: rng.choice(vectors, (2, n), replace=False)


KINDS = [
    ("Gaussian, 256-D", gaussian(256), "cosine"),
    ("Gaussian, 2-D", gaussian(2), "sqeuclidean"),
    ("Gaussian, 2-D", gaussian(2), "cosine"),
    ("Uniform, 3-D", uniform(3), "sqeuclidean"),
    ("Uniform, 3-D", uniform(3), "cosine"),
    ("Eight loose clusters, 32-D", clusters(0.3), "sqeuclidean"),
    ("Eight loose clusters, 32-D", clusters(0.3), "cosine"),
    ("Eight tight clusters, 32-D", clusters(0.03), "sqeuclidean"),
    ("Eight tight clusters, 32-D", clusters(0.03), "cosine"),
]


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the least CPU time that it took."""
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < 10:
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return result, min(times)


def by_emd(real: np.ndarray, fake: np.ndarray, cost: str) -> list[float]:
    pairs = zip(real, fake, strict=True)
    return [ot.emd2([], [], ot.dist(x, y, cost), numItermax=10**9) for x, y in pairs]


def by_scipy(real: np.ndarray, fake: np.ndarray, cost: str) -> list[float]:
    """It takes only sets of one size, without weights."""
    matrices = (ot.dist(x, y, cost) for x, y in zip(real, fake, strict=True))
    return [matrix[linear_sum_assignment(matrix)].mean() for matrix in matrices]


def by_solve_batch(real: np.ndarray, fake: np.ndarray, cost: str) -> np.ndarray:
    """POT's own proximal solver, with its defaults."""
    matrices = np.stack([ot.dist(x, y, cost) for x, y in zip(real, fake, strict=True)])
    return ot.solve_batch(matrices.astype("float32")).value_linear


@functools.cache
def our_layer(cost: str) -> Callable[..., tf.Tensor]:
    return tf.function(FeatureMoversDistance(cost=cost), autograph=False, reduce_retracing=True)


def worst_error(values: Any, exact: list[float]) -> str:
    return f"{np.abs(np.divide(values, exact) - 1).max():.2%}"


def compare(
    kind: tuple[str, Sampler, str], batch: int, n: int, peers: list[Any], with_memory: bool = False
) -> list[str]:
    name, sample, cost = kind
    rng = np.random.default_rng(100)
    points = np.stack([sample(rng, n) for _ in range(batch)], 1).astype("float32")
    ours = functools.partial(our_layer(cost), *map(tf.constant, points))
    ours()  # The first call of each shape compiles.
    values, seconds = timed(ours)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    real, fake = points.astype(float)
    exact, emd_seconds = timed(functools.partial(by_emd, real, fake, cost))
    row = [name, cost, f"{1000 * seconds:,.1f}", worst_error(values, exact)]
    row.append(f"{emd_seconds / seconds:.2f}")
    for peer in peers:
        values, peer_seconds = timed(functools.partial(peer, real, fake, cost))
        error = f" ({worst_error(values, exact)})" if peer is by_solve_batch else ""
        row.append(f"{peer_seconds / seconds:.2f}{error}")
    if with_memory:
        row.append(f"{gigabytes:.2f}")
    return row


def gradients() -> list[list[str]]:
    """The paper's claim: a gradient needs no back-propagation through the solver."""
    beta = 0.1
    iterations = 35
    cost = cosine_cost(*gaussian(128)(np.random.default_rng(0), 1024).astype("float32"))
    exact = ot.emd2([], [], cost.numpy().astype(float), numItermax=10**9)

    def unrolled(cost: tf.Tensor) -> tf.Tensor:
        kernel = tf.exp(-cost / beta)
        mass = 1 / cost.shape[0]

        def iterate(plan: tf.Tensor, sigma: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            q = kernel * plan
            delta, sigma = ipot.scale_to_marginals(q, mass, mass, sigma, rounds=1)
            return delta * q * sigma, sigma

        start = (tf.ones_like(cost), mass * tf.ones_like(cost[:1]))
        return tf.while_loop(lambda *_: True, iterate, start, maximum_iterations=iterations)[0]

    def value_and_gradient(solve: Callable[[tf.Tensor], tf.Tensor], cost: tf.Tensor) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(cost)
            value = tf.reduce_sum(solve(cost) * cost)
        return value, tape.gradient(value, cost)

    solvers = {
        "IPOT": IPOT(beta, iterations, tolerance=None),
        "Sinkhorn": lambda cost: sinkhorn.solve(tf.stop_gradient(cost), 0.004, iterations),
        "IPOT, with back-propagation": unrolled,
    }
    rows = []
    for name, solve in solvers.items():
        step = functools.partial(value_and_gradient, solve)
        run = functools.partial(tf.function(step, jit_compile=True, autograph=False), cost)
        run()
        tf.config.experimental.reset_memory_stats("CPU:0")
        (value, _), seconds = timed(run)
        megabytes = tf.config.experimental.get_memory_info("CPU:0")["peak"] / 2**20
        rows.append([name, f"{1000 * seconds:.0f}", f"{megabytes:.0f}", worst_error(value, exact)])
    return rows


def main() -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # Before TensorFlow starts threads.
    parts = ["large", "one", "batch", "gradients"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="Sentences to embed, one on each line.")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    heading = ["Points", "Cost", "Our ms", "Error", "`ot.emd`"]

    if "large" in arguments.parts:  # It comes first, so that the peak of memory is its own.
        print("One problem of 5,000 points. Each peer's time over ours:")
        print_table([[*heading, "Our process's GB"], compare(KINDS[1], 1, 5000, [], True)])
    kinds = list(KINDS)
    if arguments.text:
        kinds.append(("Sentences, by MiniLM", sentences(arguments.text), "cosine"))
    if "one" in arguments.parts:
        print("One problem of 1,024 points:")
        rows = [compare(kind, 1, 1024, [by_scipy]) for kind in kinds]
        print_table([[*heading, "SciPy"], *rows])
    if "batch" in arguments.parts:
        print("32 problems of 64 points:")
        rows = [compare(kind, 32, 64, [by_scipy, by_solve_batch]) for kind in kinds]
        print_table([[*heading, "SciPy", "`ot.solve_batch` (its error)"], *rows])
    if "gradients" in arguments.parts:
        print("A value and its gradient, by 35 iterations at n = 1,024:")
        print_table([["Solver", "ms", "MB", "Error"], *gradients()])


if __name__ == "__main__":
    main()
