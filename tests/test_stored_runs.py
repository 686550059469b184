"""Runs that earlier releases wrote. Never remake a fixture: add a folder for a new format."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest

import fm_gan_tf
import fm_gan_tf.models

pytestmark = pytest.mark.usefixtures("few_steps")

V1 = Path(__file__).parent / "fixtures" / "v1"
RUNS = json.loads((V1 / "runs.json").read_text())


@pytest.fixture(scope="module")
def judge_dir(tmp_path_factory):
    return f"--judge_dir={tmp_path_factory.mktemp('judge')} --classifier_steps=1 --scoring_steps=1"


@pytest.mark.parametrize("name", RUNS)
def test_a_version_1_run_predicts_as_it_did_and_trains_on(cli, stored, judge_dir, name):
    run = stored(name)
    assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
    if "decipher" not in name:  # in format 1, those alone have no copy of their data
        for text in Path().glob("*.txt"):
            text.unlink()
    if run["step"] is None:  # a solver, which has no steps
        cli(f"--output_dir={name}")
        assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
        return
    flags = f"--train_steps={run['step'] + 1} {judge_dir if 'style' in name else ''}"
    assert f"Resuming from step {run['step']}" in cli(f"--output_dir={name}", flags).err
    assert json.loads(Path(name, "config.json").read_text())["format_version"] == 2


@pytest.mark.parametrize("name", json.loads((V1.parent / "v2/runs.json").read_text()))
def test_a_version_2_run_predicts_as_it_did_and_trains_on(cli, stored, judge_dir, name):
    run = stored(name, version=2)
    assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
    flags = f"--train_steps={run['step'] + 1} {judge_dir if 'style' in name else ''}"
    assert f"Resuming from step {run['step']}" in cli(f"--output_dir={name}", flags).err


def test_a_pickle_in_a_run_is_refused_unopened(cli, stored):
    stored("decipher")
    np.savez("decipher/held_out.npz", planted=np.array([{}], object))
    assert "is damaged" in cli.error("--task=decipher --mode=evaluate --output_dir=decipher")


@pytest.mark.parametrize("name", ["generate_mle", "generate_fine_tuned"])
def test_the_command_that_made_a_version_1_run_still_goes_on_with_it(cli, stored, name):
    run = stored(name)
    assert "Resuming" in cli(run["command"], f"--train_steps={run['step']}").err


def test_the_migration_gives_todays_names_and_the_old_codes_values(stored):
    stored("decipher_networks", "style_transfer", "generate_fine_tuned")
    cipher, style, tuned = (
        fm_gan_tf.Run(name).settings
        for name in ("decipher_networks", "style_transfer", "generate_fine_tuned")
    )
    assert (cipher["generator"], cipher["critic"], cipher["adversarial_weight"]) == (
        "ciphergan",
        "ciphergan",
        2,
    )
    assert not cipher.keys() & {"architecture", "fmd_weight"}
    assert (style["edit_search"], style["whole_lines"], tuned["tokenizer"]) == (
        False,
        True,
        "words",
    )


@pytest.mark.parametrize("name", [folder.name for folder in (V1 / "exports").iterdir()])
def test_a_version_1_export_gives_the_logits_that_it_gave(name):
    model = keras.saving.load_model(V1 / "exports" / name / "model.keras")
    expected = np.load(V1 / "exports" / name / "expected.npz")
    np.testing.assert_allclose(model(expected["ids"]), expected["logits"], atol=1e-4)
