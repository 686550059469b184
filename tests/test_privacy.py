"""In every mode, whoever may not read an input may not read what is made of it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import fm_gan_tf

pytestmark = pytest.mark.usefixtures("few_steps")

MLE = "--task=generate --method=mle --hidden_size=4 --batch_size=4 --num_samples=2 --nojit_compile"


@pytest.fixture(autouse=True)
def secret(stored):
    """A folder that the test closes, holding files that are open to all."""
    stored("decipher")
    Path("secret").mkdir()
    shutil.copyfile("short1.txt", "secret/text")
    shutil.copytree("decipher", "secret/run", copy_function=shutil.copyfile)


def open_to_others(folder):
    paths = [Path(folder), *Path(folder).rglob("*")]
    return [path for path in paths if path.stat().st_mode & 0o044]


@pytest.mark.parametrize("closed", ["secret/text", "secret"])
def test_a_run_is_as_private_as_its_input_and_stays_so(cli, closed):
    cli("--task=decipher --method=frequency --corpus_file=short0.txt --period=1 --output_dir=run")
    assert len(open_to_others("run")) > 5
    Path(closed).chmod(0o700)
    cli(MLE, "--train_file=secret/text --output_dir=run --train_steps=0 --overwrite_output")
    cli("--output_dir=run --train_steps=1")
    assert open_to_others("run") == [Path("run")]  # The folder was there before.
    Path("mine").touch()
    assert open_to_others("mine")


@pytest.mark.parametrize(
    "command",
    [
        "--mode=predict --output_dir=decipher --input_file=secret/text --output_file=out",
        "--mode=predict --output_dir=secret/run --input_file=short0.txt --output_file=out",
        "--mode=predict --output_dir=decipher --output_file=out",
        "--mode=export --output_dir=secret/run --export_dir=out",
        "--task=decipher --mode=solve --input_file=secret/cipher --output_file=out",
        "--task=generate --mode=prepare_data --train_file=secret/text --output_dir=out",
    ],
)
def test_what_comes_out_of_a_closed_folder_is_closed(cli, monkeypatch, command):
    Path("secret/cipher").write_text("Iypun aol ylk shtw.")
    Path("secret").chmod(0o700)
    with open("secret/text") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        cli(command)
    assert not open_to_others("out")


def test_an_output_inside_the_closed_folder_needs_no_closing(cli):
    Path("secret").chmod(0o700)
    cli("--mode=predict --output_dir=secret/run --input_file=secret/text --output_file=secret/out")
    assert open_to_others("secret/out")


def test_python_exports_privately_and_never_sets_the_umask(monkeypatch):
    Path("secret").chmod(0o700)
    monkeypatch.delattr(os, "umask")
    fm_gan_tf.load("secret/run").export("out")
    assert Path("out/model.keras").exists() and not open_to_others("out")
