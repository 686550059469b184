import json
import re

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf import models
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.ot import IPOT, FeatureMoversDistance

RNG = np.random.default_rng(0)
IDS = RNG.integers(4, 9, (6, 5)).astype("int32")
VECTORS = (RNG.normal(size=(6, 5, 4)).astype("float32"), np.ones((6, 5), "float32"))
TWO_TEXTS = (VECTORS, (np.cos(VECTORS[0]), VECTORS[1]))


def cnn():
    return models.TextCnn(4, 2, "gated")


CASES = {
    "LstmModel": (lambda: models.LstmModel(9, 4, depth=2, tied=False, latent_size=3), IDS),
    "LeakedModel": (lambda: models.LeakedModel(9, 4), IDS),
    "HierarchicalModel": (lambda: models.HierarchicalModel(9, 4, goal_size=2, tied=False), IDS),
    "Encoder": (lambda: models.Encoder(4, 3), VECTORS),
    "Rewriter": (lambda: models.Rewriter(9, 4, encoder_style=True), (IDS, IDS[:, 0] % 2, IDS)),
    "Classifier": (lambda: models.Classifier(9, 4, 2), IDS),
    "TableGenerator": (lambda: models.TableGenerator(3, 9, 11), IDS),
    "CipherGanGenerator": (
        lambda: models.CipherGanGenerator(keras.layers.Embedding(10, 4), 7, "concat", 2, 1),
        IDS,
    ),
    "CipherGanTrunk": (lambda: models.CipherGanTrunk(5, 4, "transformer", 2, 2, 3), VECTORS[0]),
    "FeatureCritic": (
        lambda: models.FeatureCritic(cnn(), IPOT(0.3, 2, tolerance=None), 3, centre=True),
        TWO_TEXTS,
    ),
    "SinkhornCritic": (lambda: models.SinkhornCritic(cnn(), 0.5, 3), TWO_TEXTS),
    "MmdCritic": (lambda: models.MmdCritic(cnn()), TWO_TEXTS),
    "Discriminator": (lambda: models.Discriminator(cnn(), dense(8, 1, "head")), TWO_TEXTS),
}


def test_every_model_is_a_case_below():
    exported = {name for name in models.__all__ if issubclass(getattr(models, name), keras.Model)}
    assert exported == {*CASES, "LanguageModel", "Critic"}


@pytest.mark.parametrize("name", CASES)
def test_a_model_is_saved_reloaded_and_summarised_whole(name):
    build, inputs = CASES[name]
    model = build()
    model.set_weights([RNG.normal(size=weight.shape) for weight in model.weights])
    model.save("model.keras")
    reloaded = keras.saving.load_model("model.keras")
    assert json.dumps(reloaded.get_config()) == json.dumps(model.get_config())
    np.testing.assert_array_equal(reloaded(inputs), model(inputs))
    printed = []
    model.summary(print_fn=lambda text, **_: printed.append(text))
    rows = re.findall(r"([\d,]+) │ *$", "".join(printed), re.M)
    assert sum(int(row.replace(",", "")) for row in rows) == sum(
        x.size for x in model.get_weights()
    )


@pytest.mark.parametrize("name", ["LstmModel", "TableGenerator", "CipherGanGenerator", "Rewriter"])
def test_fit_teaches_a_generator(name):
    build, inputs = CASES[name]
    model = build()
    model.compile(keras.optimizers.Adam(0.05), keras.losses.SparseCategoricalCrossentropy(True))
    data = tf.data.Dataset.from_tensor_slices((inputs, IDS)).batch(4).repeat(15)
    losses = model.fit(data, epochs=3, shuffle=False, verbose=0).history["loss"]
    assert losses[-1] < 0.7 * losses[0]


def test_a_feature_critic_holds_the_users_layer_and_gives_the_exact_distance_between_its_features():
    extractor = keras.Sequential([keras.layers.Dense(3, "tanh")])
    critic = models.FeatureCritic(extractor, IPOT(iterations=2000))
    real, fake = RNG.normal(size=(6, 4)), RNG.normal(size=(9, 4))
    with tf.GradientTape() as tape:
        distance = critic((real, fake))
    cost = ot.dist(*(extractor(x).numpy().astype(float) for x in (real, fake)), "cosine")
    assert float(distance) == pytest.approx(ot.emd2([], [], cost), abs=1e-4)
    assert all(np.any(gradient) for gradient in tape.gradient(distance, critic.trainable_weights))
    assert type(critic.distance) is FeatureMoversDistance and critic.distance.iterations == 2000
    critic.save("critic.keras")
    assert keras.saving.load_model("critic.keras")((real, fake)) == distance
