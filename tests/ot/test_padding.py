"""Padded text, in the layers and in the loss."""

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.models import FeatureCritic
from fm_gan_tf.ot import IPOT, FeatureMoversDistance, FeatureMoversLoss

EXACT = {"iterations": 5000, "tolerance": 1e-4, "early_stopping": True}
TABLE = np.random.default_rng(0).normal(size=(12, 4)).astype(np.float32)
SAID = np.array([[1, 2, 3, 0, 0], [4, 5, 0, 0, 0], [6, 7, 8, 9, 0]])
MEANT = np.array([[9, 10, 0, 0, 0], [1, 3, 11, 7, 2], [2, 4, 5, 0, 0]])
ALIGNED = np.where(SAID, 12 - SAID, 0)


@pytest.fixture
def embed():
    return keras.layers.Embedding(12, 4, mask_zero=True, weights=[TABLE])


def exact(left, right):
    pairs = zip(left, right, strict=True)
    return np.array(
        [ot.emd2([], [], ot.dist(TABLE[a[a > 0]], TABLE[b[b > 0]], "cosine")) for a, b in pairs]
    )


def padded(ids, value):
    return np.where(ids[..., None], TABLE[ids], np.float32(value))


def test_the_layers_leave_padding_out(embed):
    layer, expected = FeatureMoversDistance(**EXACT), exact(MEANT, SAID)
    np.testing.assert_allclose(layer(embed(MEANT), embed(SAID)), expected, atol=1e-3)
    masks = {"real_mask": MEANT > 0, "fake_mask": SAID > 0}
    of_nan = layer(padded(MEANT, np.nan), padded(SAID, np.nan), **masks)
    np.testing.assert_allclose(of_nan, expected, atol=1e-3)
    plan = IPOT()(keras.layers.Masking()(padded(SAID, 0)))
    np.testing.assert_array_equal(plan.numpy().any(-1), SAID > 0)


def test_a_functional_model_passes_masks_on_after_reloading(embed):
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    keras.Model(inputs, FeatureMoversDistance(**EXACT)(*map(embed, inputs))).save("model.keras")
    distances = keras.saving.load_model("model.keras")([MEANT, SAID])
    np.testing.assert_allclose(distances, exact(MEANT, SAID), atol=1e-3)


def test_a_critic_does_not_see_the_embedding_of_padding(embed):
    critic = FeatureCritic(embed, IPOT())
    assert float(critic((MEANT, SAID))) == pytest.approx(
        float(
            FeatureCritic(keras.layers.Identity(), critic.ipot)((padded(MEANT, 0), padded(SAID, 0)))
        )
    )


def test_the_loss_finds_a_targets_padding_in_each_way(embed):
    def losses(target, **arguments):
        return FeatureMoversLoss(**EXACT, **arguments, cost="cosine", reduction=None)(
            target, embed(SAID)
        )

    for found, ids in (
        (losses(embed(MEANT)), MEANT),
        (losses(padded(MEANT, -7), mask_value=-7), MEANT),
        (losses(padded(MEANT, 0), mask_value=0), MEANT),
        (losses(TABLE[MEANT + 1 - (MEANT > 0)]), MEANT + 1 - (MEANT > 0)),
        (losses(TABLE[MEANT[:, :2]]), MEANT[:, :2]),
    ):
        np.testing.assert_allclose(found, exact(ids, SAID), atol=1e-3)


def test_a_point_at_the_origin_is_no_padding_and_changes_no_other_example():
    said = keras.layers.Masking(9.0)(np.float32([[[1], [1], [1], [9]], [[2], [3], [4], [9]]]))
    meant = np.float32([[[0], [1], [2]], [[2], [3], [4]]])
    losses = FeatureMoversLoss(reduction=None)(meant, said)
    np.testing.assert_allclose(losses, [2 / 3, 0], atol=1e-5)


def test_sample_weights_count_and_empty_examples_do_not(embed):
    loss, expected = FeatureMoversLoss(**EXACT, cost="cosine"), exact(MEANT, SAID)
    weighted = loss(embed(MEANT), embed(SAID), [1.0, 2.0, 0.0])
    assert float(weighted) == pytest.approx(expected @ [1, 2, 0] / 3, abs=1e-3)
    by_point = loss(TABLE[ALIGNED], TABLE[SAID], np.float32(SAID > 0))
    assert float(by_point) == pytest.approx(exact(ALIGNED, SAID).mean(), abs=1e-3)
    with tf.GradientTape() as tape:
        value = loss(embed(MEANT), embed(SAID * [[1], [0], [1]]))
    assert float(value) == pytest.approx(expected[::2].mean(), abs=1e-3)
    gradient = tf.convert_to_tensor(tape.gradient(value, embed.embeddings)).numpy()
    assert np.isfinite(gradient).all() and gradient[1].any() and not gradient[0].any()


def test_a_masked_model_fits_saves_and_reloads_with_its_loss(embed):
    model = keras.Sequential([keras.Input((None,), dtype="int32"), embed])
    model.compile(
        keras.optimizers.Adam(0.1), FeatureMoversLoss(0.2, 300, cost="cosine", mask_value=0.0)
    )
    losses = model.fit(SAID, padded(MEANT, 0), epochs=10, verbose=0).history["loss"]
    assert losses[0] == pytest.approx(exact(MEANT, SAID).mean(), abs=1e-3)
    assert losses[-1] < 0.7 * losses[0]
    model.save("model.keras")
    loaded = keras.saving.load_model("model.keras")
    assert loaded.loss.get_config() == model.loss.get_config()
    assert (loaded.loss.distance.iterations, loaded.loss.mask_value) == (300, 0)
