"""The same digits on every device. No accelerator is needed: we read what it would compile."""

import re

import numpy as np
import ot
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist

from fm_gan_tf.ot import FeatureMoversDistance, FeatureMoversLoss
from fm_gan_tf.ot.costs import COSTS
from fm_gan_tf.ot.ipot import scale_to_marginals
from fm_gan_tf.ot.products import matmul

RNG = np.random.default_rng(0)
REAL = RNG.normal(size=(50, 160)).astype(np.float32)
NEAR = REAL + np.float32(1e-3) * RNG.normal(size=REAL.shape).astype(np.float32)


@pytest.mark.parametrize("cost", COSTS)
def test_near_sets_keep_their_digits(cost):
    expected = cdist(REAL, NEAR, cost)
    np.testing.assert_allclose(COSTS[cost](REAL, NEAR), expected, rtol=1e-3)
    found = FeatureMoversDistance(cost=cost)(REAL, NEAR)
    assert float(found) == pytest.approx(np.diag(expected).mean(), rel=0.01)


def test_near_sets_keep_their_gradient():
    fake = tf.Variable(NEAR)
    with tf.GradientTape() as tape:
        distance = FeatureMoversDistance(cost="euclidean")(REAL, fake)
    away = (NEAR - REAL) / np.linalg.norm(NEAR - REAL, axis=1, keepdims=True)
    np.testing.assert_allclose(50 * tape.gradient(distance, fake), away, atol=2e-3)


def test_a_zero_vector_is_at_cosine_distance_1_even_among_near_sets():
    near = np.concatenate([NEAR[:-1], np.zeros_like(NEAR[:1])])
    np.testing.assert_allclose(COSTS["cosine"](REAL[:-1], near)[:, -1], 1, atol=1e-6)


@pytest.mark.parametrize(
    "make",
    [FeatureMoversDistance, FeatureMoversLoss, lambda: FeatureMoversDistance(0.3, 2, 1, None)],
    ids=["layer", "loss", "smooth"],
)
def test_an_accelerator_gets_float32_no_factorisation_and_only_full_products(make):
    """A product without this request is rounded to TF32 by a GPU, and to bfloat16 by a TPU."""
    measure = make()

    def step(real, fake):
        with tf.GradientTape() as tape:
            tape.watch([real, fake])
            value = measure(real, fake)
        return value, tape.gradient(value, [real, fake])

    compiled = tf.function(step, jit_compile=True, autograph=False)
    program = compiled.experimental_get_compiler_ir(tf.constant(REAL), tf.constant(NEAR))("hlo")
    assert not re.search(r"\b(f64|bf16|f16)\[|cholesky|triangular-solve|custom-call", program)
    products = re.findall(r" dot\(.*", program)
    assert len(products) >= 3
    assert all("operand_precision={highest,highest}" in product for product in products)


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_our_product_has_tensorflows_value_and_gradients(transpose_a, transpose_b):
    *factors, weights = tf.unstack(RNG.normal(size=(3, 2, 4, 4)))
    results = []
    for multiply in (matmul, tf.matmul):
        with tf.GradientTape() as tape:
            tape.watch(factors)
            product = multiply(*factors, transpose_a, transpose_b)
        results.append([product, *tape.gradient(product, factors, weights)])
    np.testing.assert_allclose(*results, atol=1e-12)


def test_scaling_toward_marginals_is_pots():
    cost = RNG.uniform(size=(5, 7))
    rows = RNG.dirichlet([5] * 5)
    columns = RNG.dirichlet([5] * 7)
    kernel = np.exp(-cost)
    delta, sigma = scale_to_marginals(kernel, rows[:, None], columns[None], columns[None], 10)
    np.testing.assert_allclose(delta * kernel * sigma, ot.sinkhorn(rows, columns, cost, 1), 1e-6)
