"""Runs that earlier releases wrote. Never remake a fixture: add a folder for a new format."""

import json
import re
from pathlib import Path

import keras
import numpy as np
import pytest

import fm_gan_tf
import fm_gan_tf.models

V1 = Path(__file__).parent / "fixtures" / "v1"
RUNS = json.loads((V1 / "runs.json").read_text())


@pytest.fixture(scope="module")
def judge_dir(tmp_path_factory):
    return f"--judge_dir={tmp_path_factory.mktemp('judge')}"


@pytest.mark.parametrize("name", RUNS)
def test_a_version_1_run_predicts_as_it_did_and_trains_on(cli, stored, scalars_of, judge_dir, name):
    run = stored(name, *re.findall(r"--init_checkpoint=(\w+)", RUNS[name]["command"]))
    assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
    if run["step"] is None:  # a solver, which has no steps
        cli(run["command"])
        assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
        return
    flags = f"--train_steps={run['step'] + 1} {judge_dir if 'style' in name else ''}"
    assert f"Resuming from step {run['step']}" in cli(run["command"], flags).err
    if "next_step" not in run:  # its recipe has changed since
        return
    # The losses and gradients of that step are those that the release computed.
    logged = scalars_of(name)
    assert len(run["next_step"]) >= 2
    assert {tag: logged[tag] for tag in run["next_step"]} == pytest.approx(
        run["next_step"], rel=2e-3, abs=1e-5
    )


def test_a_pickle_in_a_run_is_refused_unopened(cli, stored):
    stored("decipher")
    np.savez("decipher/held_out.npz", planted=np.array([{}], object))
    assert "is damaged" in cli.error("--task=decipher --mode=evaluate --output_dir=decipher")


def test_a_setting_that_an_older_run_lacks_takes_its_default(cli, stored):
    run = stored("generate_mle")
    config = json.loads(Path("generate_mle/config.json").read_text())
    del config["settings"]["dropout"]  # as if it had been added since; `generator` was
    Path("generate_mle/config.json").write_text(json.dumps(config))
    assert "--dropout=0.4" in cli.error(run["command"], "--dropout=0.1")
    gan = "--task=generate --train_file=short0.txt --train_steps=0 --num_samples=2 --output_dir=gan"
    cli(gan, "--init_checkpoint=generate_mle")
    settings = json.loads(Path("gan/pretrained/config.json").read_text())["settings"]
    assert (settings["generator"], settings["dropout"], settings["num_layers"]) == ("lstm", 0.4, 2)


@pytest.mark.parametrize("name", [folder.name for folder in (V1 / "exports").iterdir()])
def test_a_version_1_export_gives_the_logits_that_it_gave(name):
    model = keras.saving.load_model(V1 / "exports" / name / "model.keras")
    expected = np.load(V1 / "exports" / name / "expected.npz")
    np.testing.assert_allclose(model(expected["ids"]), expected["logits"], atol=1e-4)
