"""Models that the release of format 2 saved. Never remake these fixtures."""

from pathlib import Path

import keras
import numpy as np
import pytest

import fm_gan_tf.models  # noqa: F401  It registers the critics.
from fm_gan_tf.ot import FeatureMoversLoss

FOLDER = Path(__file__).parents[1] / "fixtures/v2/transport"
EXPECTED = dict(np.load(FOLDER / "expected.npz"))
# These are within 1% of the exact distance, as their stored values are.
CONVERGED = {
    "loss_default",
    "loss_debiased",
    "loss_padded_sets",
    "layer_default",
    "layer_debiased",
    "critic_debiased",
}


@pytest.mark.filterwarnings("ignore::fm_gan_tf.ot.ConvergenceWarning")
@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.keras")))
def test_a_saved_model_gives_what_it_gave_even_if_it_is_saved_again(name):
    first, second, expected = (EXPECTED[f"{name}/{part}"] for part in ("first", "second", "result"))
    keras.saving.load_model(FOLDER / f"{name}.keras").save("again.keras")
    model = keras.saving.load_model("again.keras")
    found = model.loss(second, model(first)) if name.startswith("loss") else model([first, second])
    np.testing.assert_allclose(found, expected, rtol=0.01 if name in CONVERGED else 1e-5, atol=1e-6)


def test_a_loss_of_today_keeps_its_defaults_through_a_config():
    loss = keras.losses.deserialize(keras.losses.serialize(FeatureMoversLoss()))
    assert loss.get_config() == FeatureMoversLoss().get_config()
    assert loss.distance.debiased and loss.distance.cost == "euclidean"
