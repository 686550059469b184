"""No command, failure or odd name may cost the user a file or a trained model."""

import contextlib
import errno
import io
import itertools
import json
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from unittest import mock

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from etils import epath
from hypothesis import strategies as st

import fm_gan_tf
from fm_gan_tf.main import main
from fm_gan_tf.runs import summaries
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("few_steps", "unscored")

SOLVE = "--task=decipher --method=frequency --corpus_file=short0.txt --period=2"
TINY = "--train_file=short0.txt --hidden_size=4 --batch_size=4 --num_samples=2 --nojit_compile"
MLE = f"--task=generate --method=mle {TINY}"
GAN = f"--task=generate {TINY} --features=relu --filters=1 --pretrain_steps=0 --train_steps=0"
LINES = ["i hated the service at this theatre ."]
USERS_FILES = (
    "notes.txt", "notes~", ".git/HEAD", "config.json.partial", "data/mine.txt", "data/reference0.0",
    "checkpoints/ckpt-best.index", "pretrained/notes", "sweep/samples-temperature-0.7.txt",
    "events.out.tfevents.1.other", "oracle.npz",
)  # fmt: skip


@pytest.fixture(autouse=True)
def text(stored):
    stored()


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def plant(folder, names=USERS_FILES):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(name)
    return {name: name.encode() for name in names}


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextlib.contextmanager
def before_each_change(action):
    """Every write ends in one of these calls, and so does every deletion."""

    def spy(call):
        return lambda *arguments, **more: (action(), call(*arguments, **more))[1]

    calls = {name: spy(getattr(os, name)) for name in ("replace", "remove", "unlink", "rmdir")}
    with mock.patch.multiple(os, **calls):
        yield


def signal_at(monkeypatch, step):
    original = summaries.Summaries.scalars

    def log(self, values, now):
        if now == step:
            monkeypatch.setattr(summaries.Summaries, "scalars", original)
            signal.raise_signal(signal.SIGINT)
        original(self, values, now)

    monkeypatch.setattr(summaries.Summaries, "scalars", log)


def test_a_name_that_looks_like_a_pattern_touches_no_other_run(cli):
    command = f"{MLE} --checkpoint_every=1"
    cli(command, "--output_dir=exp1 --train_steps=2")
    before = contents("exp1")
    cli(command, "--output_dir=exp[1] --train_steps=5")
    assert "Resuming from step 5" in cli(command, "--output_dir=exp[1] --train_steps=6").err
    assert len(list(Path("exp[1]/checkpoints").glob("*.index"))) == 3
    assert contents("exp1") == before
    assert tf.train.latest_checkpoint("exp1/checkpoints").endswith("ckpt-2")


@hypothesis.settings(max_examples=12, suppress_health_check=list(hypothesis.HealthCheck))
@hypothesis.given(st.text("ab1[]*?\\{}%$#!&;,=:~'\" .-é\n", min_size=1, max_size=6))
@hypothesis.example("a*")
@hypothesis.example("[!b]b")
@hypothesis.example("a,b=c")
def test_any_folder_name_works_and_touches_nothing_outside_it(cli, name):
    hypothesis.assume(name not in (".", "..", "ab"))
    with tempfile.TemporaryDirectory(dir=".") as parent:
        folder = f"{parent}/{name}"
        data = "--task=decipher --mode=prepare_data --corpus_file=short0.txt"
        cli(data, [f"--output_dir={parent}/ab/data"])
        plant(f"{parent}/ab", [f"checkpoints/ckpt-0.{x}" for x in ("index", "data-00000-of-00001")])
        neighbour = contents(f"{parent}/ab")
        cli(data, [f"--output_dir={folder}/data"])
        train = ["--method=frequency", f"--data_dir={folder}/data", f"--output_dir={folder}/run"]
        cli("--task=decipher --period=1", train)
        cli("--task=decipher --period=2 --overwrite_output", train)
        assert len(fm_gan_tf.load(f"{folder}/run").predict(LINES)[0].split()) == 8
        assert json.loads(Path(folder, "run/metrics.json").read_text())["period"] == 2
        assert sorted(os.listdir(parent)) == sorted(["ab", name])
        assert contents(f"{parent}/ab") == neighbour


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("old", ["decipher", "generate", "generate_mle", "style_transfer"])
def test_overwriting_replaces_all_that_the_program_wrote_and_nothing_else(cli, stored, old, listed):
    stored(old)
    if listed:
        cli(
            MLE if old == "generate_mle" else GAN,
            f"--output_dir={old} --train_steps=0",
            "--overwrite_output",
        )
    mine = plant(old)
    shutil.copy("short0.txt", f"{old}/train.txt")
    cli(SOLVE, f"--corpus_file={old}/train.txt --output_dir={old} --overwrite_output")
    cli(SOLVE, "--output_dir=fresh")
    assert mine.items() <= contents(old).items()
    left, fresh = (
        {name for name in contents(folder) if not name.endswith(".v2")} for folder in (old, "fresh")
    )
    assert left == fresh | {*mine, "train.txt"}
    assert len(list(Path(old).rglob("*.v2"))) == len(list(Path("fresh").rglob("*.v2")))


def test_a_users_file_is_not_replaced_by_one_of_the_same_name(cli, stored):
    stored("style_transfer", "generate")
    mine = plant("style_transfer", ["samples.txt"])
    assert "did not write" in cli.error(SOLVE, "--output_dir=style_transfer --overwrite_output")
    assert mine.items() <= contents("style_transfer").items()
    plant("generate", ["held_out.npz"])
    before = contents("generate")
    assert "did not write" in cli.error(SOLVE, "--output_dir=generate --overwrite_output")
    assert before.items() <= contents("generate").items()


def test_overwriting_follows_no_link_and_no_list_out_of_the_run(cli, stored):
    stored("generate", "generate_mle")
    shutil.rmtree("generate/pretrained")
    Path("generate/pretrained").symlink_to("../generate_mle")
    before = contents("generate_mle")
    assert "is a link" in cli.error(SOLVE, "--output_dir=generate --overwrite_output")
    cli(SOLVE, "--output_dir=run")
    listing = Path("run/.fm_gan_tf-files.json")
    outside = ["../generate_mle/", "../short1.txt", os.path.abspath("style0.txt")]
    listing.write_text(json.dumps({"files": json.loads(listing.read_text())["files"] + outside}))
    cli(SOLVE, "--output_dir=run --overwrite_output")
    assert contents("generate_mle") == before
    assert Path("short1.txt").exists() and Path("style0.txt").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{MLE} --hidden_size=1000000000000", "out of memory"),
        (f"{MLE} --learning_rate=1e30 --train_steps=20", "diverged"),
        (f"{GAN} --filters=10000000000000", "out of memory"),
        (
            f"--task=generate {TINY} --init_checkpoint=generate_gsgan/pretrained",
            "--init_checkpoint",
        ),
        (f"--task=generate {TINY} --init_checkpoint=link", "--init_checkpoint"),
        (f"{MLE} --train_file=generate_gsgan/data/train.txt", "--train_file"),
    ],
)
def test_an_overwrite_that_fails_leaves_the_old_run(cli, stored, flags, message):
    run = stored("generate_gsgan")
    Path("link").symlink_to("generate_gsgan/pretrained")
    before = contents("generate_gsgan")
    assert message in cli.error(flags, "--output_dir=generate_gsgan --overwrite_output")
    assert before.items() <= contents("generate_gsgan").items()
    assert fm_gan_tf.load("generate_gsgan").predict(**run["arguments"]) == run["predicted"]


def test_a_write_that_fails_at_any_point_of_an_overwrite_leaves_a_run_that_opens(cli, stored):
    stored("decipher")
    mine, command = plant("decipher"), f"{SOLVE} --output_dir=run --overwrite_output"
    cli(SOLVE, "--output_dir=new")
    old, new = (fm_gan_tf.load(folder).predict(LINES) for folder in ("decipher", "new"))
    found = []
    for point in itertools.count():
        shutil.copytree("decipher", "run")
        changes = itertools.count()
        with before_each_change(lambda c=changes, p=point: next(c) == p and full_disk()):
            main(command.split())
        found.append(fm_gan_tf.load("run").predict(LINES))
        assert mine.items() <= contents("run").items()
        shutil.rmtree("run")
        if next(changes) <= point:
            break
    assert old != new and set(map(tuple, found)) == {tuple(old), tuple(new)}


def test_a_kill_at_any_point_of_an_overwrite_leaves_a_run_that_opens_and_goes_on(cli, stored):
    stored("generate")
    mine, copies = plant("generate"), []

    def copy():
        copies.append(shutil.copytree("generate", f"killed{len(copies)}"))

    with before_each_change(copy):
        cli(GAN, "--output_dir=generate --overwrite_output")
    sizes = [fm_gan_tf.load(folder).model.size for folder in copies]
    assert [size for size, _ in itertools.groupby(sizes)] == [8, 4]
    moving = [folder for folder in copies if Path(folder, ".fm_gan_tf-next/ready").exists()]
    for folder in moving[:: len(moving) // 3]:
        assert "Resuming" in cli(GAN, f"--output_dir={folder}").err
        assert mine.items() <= contents(folder).items()
        assert not Path(folder, ".fm_gan_tf-next").exists()


@pytest.mark.parametrize("flag", ["--overwrite_output", "--flagfile=again.cfg"])
def test_ctrl_c_in_an_overwrite_prints_the_command_that_resumes(cli, capfd, monkeypatch, flag):
    cli(SOLVE, ["--output_dir=my run"])
    Path("again.cfg").write_text("--overwrite_output\n")
    signal_at(monkeypatch, 2)
    assert (
        main([*MLE.split(), "--log_every=1", "--train_steps=3", "--output_dir=my run", flag]) == 130
    )
    printed = re.search(r"python -m fm_gan_tf.main (.*)", capfd.readouterr().err)[1]
    assert "Resuming from step 2" in cli(shlex.split(printed)).err


def test_ctrl_c_in_the_pretraining_of_an_overwrite_keeps_both_runs(cli, capfd, monkeypatch, stored):
    run = stored("decipher")
    command = f"{GAN} --pretrain_steps=3 --log_every=1 --output_dir=decipher --overwrite_output"
    signal_at(monkeypatch, 2)
    assert main(command.split()) == 130
    assert "The same command resumes" in capfd.readouterr().err
    assert fm_gan_tf.load("decipher").predict(**run["arguments"]) == run["predicted"]
    assert "Resuming from step 2" in cli(command).err


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("short0.txt", "~/short0.txt"),
        ("~/short0.txt", "./decipher/../short0.txt"),
        ("short0.txt", "soft"),
        ("soft", "hard"),
        ("-", "short0.txt"),
        ("short0.txt", "decipher/vocabulary.json"),
        ("short0.txt", "decipher/checkpoints/ckpt-5.index"),
        ("short0.txt", "to_the_key"),
    ],
)
def test_the_output_is_no_input_and_no_file_of_the_run(cli, stored, monkeypatch, source, output):
    stored("decipher")
    monkeypatch.setenv("HOME", os.getcwd())
    Path("soft").symlink_to("short0.txt")
    Path("hard").hardlink_to("short0.txt")
    Path("to_the_key").symlink_to("decipher/key.tsv")
    before, predict = contents(), "--task=decipher --mode=predict --output_dir=decipher"
    with open("short0.txt") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        message = cli.error(predict, f"--input_file={source} --output_file={output}")
    assert "would replace it" in message or "a file of the run" in message
    assert contents() == before


def test_the_output_is_written_through_a_link_and_keeps_its_mode(cli, stored):
    stored("generate")
    Path("generate/mine").touch(0o600)
    Path("link").symlink_to("generate/mine")
    for output in ("link", os.devnull):
        cli(f"--task=generate --mode=predict --output_dir=generate --output_file={output}")
    assert Path("link").is_symlink() and len(Path("link").read_text().splitlines()) == 10
    assert Path("link").stat().st_mode & 0o777 == 0o600 and Path(os.devnull).is_char_device()


def test_a_write_that_fails_half_way_leaves_the_old_output_whole(cli, stored):
    stored("generate")
    Path("out").write_text("earlier work\n")
    before, real_open = contents(), open

    class HalfFull(io.FileIO):
        def write(self, content):
            super().write(content[:5])
            full_disk()

    def open_on_a_full_disk(path, mode="r", *arguments, **more):
        return HalfFull(path, "w") if mode == "wb" else real_open(path, mode, *arguments, **more)

    with mock.patch("builtins.open", open_on_a_full_disk):
        message = cli.error(
            "--task=generate --mode=predict --output_dir=generate --output_file=out"
        )
    assert "The disk is full" in message and "'out'" in message
    assert contents() == before


def test_a_report_does_not_replace_its_input(cli):
    Path("report").mkdir()
    shutil.copy("short0.txt", "report/compare.txt")
    before = contents()
    flags = "--inputs=report/compare.txt --reference_file=short1.txt --output_dir=report"
    assert "--inputs" in cli.error("--task=generate --mode=compare", flags)
    assert contents() == before


def test_a_report_replaces_an_earlier_one_but_no_file_of_the_users(cli):
    command = "--task=generate --mode=compare --inputs=short0.txt --reference_file=short1.txt"
    for _ in range(2):
        cli(command, "--output_dir=report")
    mine = plant("report", ["compare.csv"])
    assert "left alone" in cli.error(command, "--output_dir=report")
    assert mine.items() <= contents("report").items()


def test_a_stopped_run_says_so_until_it_is_finished(cli, monkeypatch):
    signal_at(monkeypatch, 2)
    assert main(f"{MLE} --log_every=1 --train_steps=3 --output_dir=run".split()) == 130
    for mode in ("evaluate --num_samples=2", "predict", "export --export_dir=out"):
        assert "stopped at step 2 of 3" in cli(f"--output_dir=run --mode={mode}").err
    cli("--output_dir=run --train_steps=9 --train_minutes=1e-9")
    assert "unfinished" not in cli("--output_dir=run --mode=predict").err


def test_a_sweep_replaces_only_the_last_sweep(cli, stored):
    stored("generate_mle")
    mine = plant("generate_mle/sweep", ["samples-mine.txt", "samples-temperature-0.7.txt"])
    sweep = "--task=generate --mode=sweep --output_dir=generate_mle --num_samples=3"
    cli(sweep, "--temperatures=1,2")
    kept = contents("generate_mle/sweep")
    assert mine.items() <= kept.items()
    assert {name for name in kept.keys() - mine.keys() if name.startswith("samples")} == {
        "samples-temperature-1.0.txt",
        "samples-temperature-2.0.txt",
    }
    assert "did not write" in cli.error(sweep, "--temperatures=0.7")
    assert contents("generate_mle/sweep") == kept


def test_a_run_that_failed_before_its_first_checkpoint_starts_afresh(cli):
    assert "out of memory" in cli.error(MLE, "--output_dir=run --hidden_size=1000000000000")
    mine = plant("run")
    cli(SOLVE, "--output_dir=run")
    assert mine.items() <= contents("run").items() and not Path("run/data/train.txt").exists()


def test_a_gan_that_failed_after_pretraining_keeps_it(cli):
    command = f"{GAN} --pretrain_steps=1 --output_dir=run"
    assert "out of memory" in cli.error(command, "--filters=10000000000000")
    assert "--overwrite_output" in cli.error(MLE, "--output_dir=run")
    assert "Resuming from step 1" in cli(command).err


def flip(content):
    return bytes(byte ^ (place == len(content) // 2) for place, byte in enumerate(content))


def test_a_damaged_newest_checkpoint_costs_the_steps_since_the_one_before(cli, weights_of):
    command = f"{MLE} --checkpoint_every=2"
    cli(command, "--output_dir=whole --train_steps=2")
    earlier = fm_gan_tf.load("whole").model.get_weights()
    cli(command, "--output_dir=whole --train_steps=4")
    damages = (lambda content: content[: len(content) // 2], lambda _: b"", flip, None)
    for file, damage in itertools.product(("index", "data-00000-of-00001"), damages):
        shutil.rmtree("run", ignore_errors=True)
        path = shutil.copytree("whole", Path("run")) / f"checkpoints/ckpt-4.{file}"
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
        np.testing.assert_equal(fm_gan_tf.load("run").model.get_weights(), earlier)
        assert cli.capture.readouterr().err.count("is damaged") == 1
    assert cli("--mode=predict --output_dir=run").err.count("step 4 in run is damaged") == 1
    assert "Resuming from step 2" in cli(command, "--output_dir=run --train_steps=4").err
    np.testing.assert_equal(weights_of("run"), weights_of("whole"))
    Path("run/checkpoints/checkpoint").write_text("model_check")
    mended, whole = (fm_gan_tf.load(folder).model.get_weights() for folder in ("run", "whole"))
    np.testing.assert_equal(mended, whole)


@pytest.mark.parametrize("error", [tf.errors.UnavailableError, tf.errors.PermissionDeniedError])
def test_a_failure_of_the_storage_is_not_called_damage(cli, stored, error):
    stored("generate_mle")
    with mock.patch.object(tf.train, "load_checkpoint", side_effect=error(None, None, "Try later")):
        message = cli.error("--mode=predict --output_dir=generate_mle")
    assert "Try later" in message and "damaged" not in message and "overwrite" not in message


def test_a_failure_that_tensorflow_calls_data_loss_is_checked_before_a_step_back(cli):
    cli(MLE, "--output_dir=run --checkpoint_every=1 --train_steps=2")
    load = tf.train.load_checkpoint
    read = type(epath.Path("run")).read_bytes

    def load_all_but_the_newest(prefix):
        if prefix.endswith("ckpt-2"):
            raise tf.errors.DataLossError(None, None, "Unable to open table file")
        return load(prefix)

    def read_all_but_the_newest(path):
        if path.name.startswith("ckpt-2"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        return read(path)

    with mock.patch.object(tf.train, "load_checkpoint", load_all_but_the_newest):
        assert Checkpoint.latest(RunFolder.open("run"))["step"] == 2
        with mock.patch.object(type(epath.Path("run")), "read_bytes", read_all_but_the_newest):
            assert "Permission denied" in cli.error("--mode=predict --output_dir=run")


def test_an_edited_result_is_kept_and_the_new_one_goes_beside_it(cli):
    cli(SOLVE, "--output_dir=run")
    key = Path("run/key.tsv").read_text()
    assert "edited" not in cli("--mode=evaluate --output_dir=run").err
    Path("run/key.tsv").write_text(key + "0\tmine\tmine\t1\n")
    for _ in range(2):
        assert "key.new.tsv" in cli("--mode=evaluate --output_dir=run").err
    assert "mine" in Path("run/key.tsv").read_text()
    assert Path("run/key.new.tsv").read_text() == key


@pytest.mark.parametrize("kept", [0, 200])
@pytest.mark.parametrize("old", ["decipher", "generate", "style_transfer"])
def test_a_run_with_a_truncated_config_can_be_overwritten(cli, stored, old, kept):
    stored(old)
    mine, config = plant(old), Path(old, "config.json")
    config.write_bytes(config.read_bytes()[:kept])
    assert "--overwrite_output" in cli.error(SOLVE, f"--output_dir={old}")
    cli(SOLVE, f"--output_dir={old} --overwrite_output")
    assert mine.items() <= contents(old).items()
    assert not any(Path(old).glob("*/checkpoints")) and not any(Path(old).glob("data/*test*"))


@pytest.mark.parametrize("writer", [(tf.train.Checkpoint, "write"), (tf.summary, "scalar")])
def test_a_full_disk_is_called_one_and_leaves_the_last_checkpoint(cli, weights_of, writer):
    command = f"{MLE} --output_dir=run"
    cli(command, "--train_steps=1")
    error = tf.errors.ResourceExhaustedError(None, None, f"run; {os.strerror(errno.ENOSPC)}")
    with mock.patch.object(*writer, side_effect=error):
        message = cli.error(command, "--train_steps=2")
    assert "The disk is full" in message and "memory" not in message
    assert weights_of("run")["step"] == 1


def test_only_the_storage_module_writes_or_deletes():
    calls = r"\.(write_bytes|write_text|unlink|rmtree|rmdir|mkdir|rename)\(|os\.re(move|place)\("
    package = Path(fm_gan_tf.__file__).parent
    writers = [path.name for path in package.rglob("*.py") if re.search(calls, path.read_text())]
    assert writers == ["storage.py"]
