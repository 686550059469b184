"""Runs that earlier releases wrote. Never remake a fixture: add a folder for a new format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf

STORED = Path(__file__).parent / "fixtures" / "v1"
RUNS = json.loads((STORED / "runs.json").read_text())


@pytest.fixture(autouse=True)
def copies():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("task", RUNS)
def test_a_version_1_run_predicts_as_it_did_and_trains_on(cli, task):
    run = RUNS[task]
    assert fm_gan_tf.load(task).predict(**run["arguments"]) == run["predicted"]
    assert (
        f"Resuming from step {run['step']}"
        in cli(run["command"], f"--train_steps={run['step'] + 1}").err
    )


def test_a_pickle_in_a_run_is_refused_unopened(cli):
    np.savez("decipher/held_out.npz", planted=np.array([{}], object))
    assert "is damaged" in cli.error("--task=decipher --mode=evaluate --output_dir=decipher")
