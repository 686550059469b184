"""One rule for settings: defaults, then the run's stored settings, then flags."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.data import demo

pytestmark = pytest.mark.usefixtures("few_steps")

SMALL = "--batch_size=4 --hidden_size=4 --nojit_compile --learning_rate=0.03"
CIPHER = f"--task=decipher --plain_file=a --cipher_file=b --period=2 --feature_size=2 {SMALL}"
NETWORK = "--generator=ciphergan --network_length=6 --generator_filters=2 --residual_blocks=0"
MLE = f"--task=generate --method=mle --train_file=a --num_samples=2 {SMALL}"


@pytest.fixture(autouse=True)
def text():
    for style, name in enumerate("ab"):
        Path(name).write_text("\n".join(demo.sentences(60, style, style)))


@pytest.mark.parametrize(
    "command", [MLE, CIPHER, f"{CIPHER} {NETWORK}"], ids=["mle", "table", "net"]
)
def test_the_folder_alone_resumes_as_the_whole_command_does(cli, weights_of, command):
    cli(command, "--output_dir=first --train_steps=2")
    shutil.copytree("first", "moved")
    cli(command, "--output_dir=first --train_steps=3")
    for name in "ab":
        Path(name).unlink()
    said = cli("--output_dir=moved --train_steps=3").err
    assert "Resuming from step 2" in said
    assert ("More steps raise it to 50%" in said) == (NETWORK in command)
    np.testing.assert_equal(weights_of("moved"), weights_of("first"))
    first, moved = (fm_gan_tf.Run(name).metrics | {"seconds": 0} for name in ("first", "moved"))
    assert first == moved


def test_a_run_of_counts_does_not_keep_its_training_text(cli):
    cli("--task=decipher --plain_file=a --cipher_file=b --method=frequency --output_dir=run")
    stored = np.load("run/training_data.npz")
    assert stored["plain_pairs"].size and not stored["plain_text"].size + stored["cipher_text"].size


def test_flags_win_and_what_belongs_to_one_command_is_not_kept(cli, config_of):
    flags = "--train_minutes=9 --distribution_strategy=one_device --overwrite_output --seed=3"
    cli(MLE, flags, "--output_dir=run --train_steps=0 --patience=7")
    values = config_of("--output_dir=run --eval_every=5").values
    assert (values["eval_every"], values["patience"], values["train_minutes"]) == (5, 7, 9)
    assert (values["distribution_strategy"], values["overwrite_output"]) == ("auto", False)
    assert config_of("--output_dir=run --train_steps=5").values["train_minutes"] is None
    assert config_of("--output_dir=run --overwrite_output").values["patience"] == 3
    assert "--hidden_size=4" in cli.error("--output_dir=run --hidden_size=5")
    assert "keeps its own --seed=3" in cli(MLE, "--output_dir=run --train_steps=0").err


def test_an_edited_file_is_never_passed_over_for_the_runs_copy(cli):
    cli(MLE, "--output_dir=run --train_steps=0")
    before = json.loads(Path("run/config.json").read_text())["data_hash"]
    Path("a").write_text("\n".join(reversed(Path("a").read_text().splitlines())))
    cli(MLE, "--output_dir=run --train_steps=0")  # the same lines
    assert json.loads(Path("run/config.json").read_text())["data_hash"] == before
    Path("a").write_text(Path("a").read_text() + "\na new line .")
    assert "other data" in cli.error(MLE, "--output_dir=run --train_steps=1")
