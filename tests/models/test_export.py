from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data.vocabulary import END

IDS = np.array([[1, 5, 9, 4], [1, 6, 7, 8]], "int32")
INPUTS = {"style_transfer": (IDS, np.array([0, 1], "int32"), IDS)}


@pytest.mark.parametrize(
    "name", ["decipher", "decipher_networks", "generate_rl_gan", "style_transfer"]
)
def test_an_exported_model_gives_the_runs_logits(cli, stored, name):
    stored(name)
    inputs = INPUTS.get(name, IDS)
    expected = fm_gan_tf.load(name).model(inputs)
    export = f"--mode=export --output_dir={name}"
    cli(export, "--export_dir=one")
    np.testing.assert_array_equal(keras.saving.load_model("one/model.keras")(inputs), expected)
    cli(export, "--export_dir=two --export_format=saved_model")
    served = tf.saved_model.load("two")
    np.testing.assert_allclose(served.serve(inputs), expected, atol=1e-5)
    assert Path("two/vocabulary.json").read_text() == Path(name, "vocabulary.json").read_text()
    assert "already holds" in cli.error(export, "--export_dir=one")


@pytest.mark.parametrize("name", ["decipher_frequency", "decipher_networks"])
def test_a_decipher_runs_model_reads_what_predict_does(stored, name):
    stored(name)
    run = fm_gan_tf.load(name)
    line = " ".join(run.predictor.alphabets.cipher.tokens[i] for i in IDS[0])
    best = np.argmax(run.model(IDS[:1])[0, :, : len(run.predictor.alphabets.plain)], -1)
    assert [run.predictor.alphabets.plain.tokens[i] if i else "<?>" for i in best] == run.predict(
        [line]
    )[0].split()


def test_a_generate_runs_model_gives_the_logits_of_the_next_word(stored):
    stored("generate")
    run, ids = fm_gan_tf.load("generate"), [END]
    (greedy,) = run.predict(1, temperature=0)
    for _ in greedy.split():
        ids.append(int(np.argmax(run.model(np.array([ids]))[0, -1])))
    assert run.predictor.vocabulary.decode([ids[1:]]) == [greedy.split()]
