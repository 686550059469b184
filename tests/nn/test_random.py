import numpy as np
import pytest
import scipy.stats
import tensorflow as tf

from fm_gan_tf.nn.random import Rng


@pytest.mark.parametrize(("kind", "law"), [("uniform", "uniform"), ("normal", "norm")])
def test_noise_follows_its_law_and_is_the_same_under_xla_and_on_replicas(kind, law):
    whole = getattr(Rng(3, 5), kind)([40, 99]).numpy()
    assert scipy.stats.kstest(whole.ravel(), law).pvalue > 0.01
    second_half = tf.function(
        lambda draw: getattr(Rng(3, draw, 1, 2), kind)([20, 99]),
        jit_compile=True,
        autograph=False,
    )
    np.testing.assert_allclose(second_half(tf.constant(5)), whole[20:], atol=1e-5)
