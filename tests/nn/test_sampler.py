import numpy as np
import pytest
import tensorflow as tf

from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.models.language_model import LstmModel
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.sampler import Decoding, sample

CHANCES = np.array([0, 0.1, 0, 0.4, 0.3, 0.2, 0])


@pytest.mark.parametrize(
    ("decoding", "expected"),
    [
        (Decoding(), CHANCES),
        (Decoding(0.5), CHANCES**2),
        (Decoding(0.0), CHANCES == 0.4),
        (Decoding(tf.constant(1e-30)), CHANCES == 0.4),
        (Decoding(top_k=2), CHANCES * (CHANCES > 0.25)),
        (Decoding(top_k=99), CHANCES),
        (Decoding(top_p=0.75), CHANCES * (CHANCES > 0.15)),
        (Decoding(0.5, top_p=0.75), CHANCES**2 * (CHANCES > 0.25)),
    ],
)
def test_tokens_have_the_asked_for_distribution(decoding, expected):
    logits = tf.tile(tf.constant([np.log(CHANCES + 1e-30)], tf.float32), [2000, 1])
    ids = decoding.choose(logits, (tf.range(2000.0) + 0.5) / 2000)
    np.testing.assert_allclose(
        np.bincount(ids, minlength=7) / 2000, expected / expected.sum(), atol=1e-3
    )


def test_compiled_and_shrinking_loops_agree_and_pad_after_the_end():
    model, uniform = LstmModel(6, 4), Rng(0).uniform([40, 9])

    def draw(**arguments):
        return sample(model.step, model.begin(40), uniform, Decoding(), **arguments)

    ids = tf.function(draw, jit_compile=True)().numpy()
    np.testing.assert_array_equal(ids, tf.function(draw)(drop_finished=True))
    after_the_end = np.cumsum(ids == END, 1) - (ids == END) > 0
    assert after_the_end.any()
    np.testing.assert_array_equal(ids == 0, after_the_end)


def test_prefixes_are_kept():
    model, prefixes = LstmModel(6, 4), tf.constant([[5, 4, 0, 0]] * 20)
    ids = sample(
        model.step, model.begin(20), Rng(0).uniform([20, 4]), Decoding(), prefixes=prefixes
    )
    assert (ids.numpy()[:, :2] == [5, 4]).all()
    assert len(set(ids.numpy()[:, 2])) > 1


def test_replicas_draw_their_rows_of_the_global_noise():
    halves = [Rng(1, 7, replica, 2).uniform([3, 2]) for replica in (0, 1)]
    np.testing.assert_array_equal(np.concatenate(halves), Rng(1, 7).uniform([6, 2]))
