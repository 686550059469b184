import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import filelock
import numpy as np
import pytest

SMALL = "--batch_size=8 --hidden_size=8 --nojit_compile"
TABLE = f"--task=decipher --generator=table --vocab_size=10 --feature_size=4 {SMALL}"
MLE = f"--task=generate --method=mle --dataset=demo --num_samples=20 {SMALL}"


def wait_for_checkpoint(process, folder):
    while not Path(folder, "checkpoints", "checkpoint").exists():
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.usefixtures("unscored")
def test_killed_run_resumes_to_the_weights_of_an_unbroken_one(cli, weights_of):
    command = f"{TABLE} --checkpoint_every=1 --eval_every=9999"
    process = cli.start(command, "--output_dir=broken", stderr=subprocess.DEVNULL)
    wait_for_checkpoint(process, "broken")
    process.kill()
    process.wait()
    killed_at = weights_of("broken")["step"]
    steps = f"--train_steps={killed_at + 5}"
    assert f"Resuming from step {killed_at}" in cli(command, steps, "--output_dir=broken").err
    cli(command, steps, "--output_dir=whole")
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))
    assert len(list(Path("whole/checkpoints").glob("*.index"))) == 3


@pytest.mark.parametrize(
    "command",
    [pytest.param(f"{TABLE} --method=ciphergan", marks=pytest.mark.slow), f"{MLE} --eval_every=3"],
)
@pytest.mark.usefixtures("few_steps", "unscored")
def test_two_steps_and_two_more_are_four(cli, weights_of, command):
    for folder, steps in (("broken", 2), ("broken", 4), ("whole", 4)):
        cli(command, f"--output_dir={folder} --train_steps={steps}")
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))


def test_sigterm_saves_first(cli, weights_of):
    flags = "--output_dir=run --checkpoint_every=100 --train_steps=99999 --eval_every=99999"
    process = cli.start(MLE, flags, stderr=subprocess.PIPE, text=True)
    wait_for_checkpoint(process, "run")
    process.send_signal(signal.SIGTERM)
    message = process.communicate()[1]
    assert f"Saved step {weights_of('run')['step']}." in message
    assert "Traceback" not in message and "I0000" not in message


@pytest.mark.usefixtures("few_steps", "unscored")
def test_divergence_stops_and_keeps_a_finite_checkpoint(cli, weights_of):
    flags = "--output_dir=run --checkpoint_every=1 --learning_rate=1e12 --train_steps=50"
    assert "Training diverged" in cli.error(MLE, flags)
    assert all(np.isfinite(value).all() for value in weights_of("run").values())


@pytest.mark.usefixtures("few_steps", "unscored")
def test_a_run_is_guarded_from_other_commands(cli, weights_of):
    command = f"{MLE} --output_dir=run --train_steps=1"
    cli(command)
    config, weights = Path("run/config.json").read_text(), weights_of("run")
    assert "--hidden_size=8" in cli.error(command, "--hidden_size=9")
    Path("text").write_text("a b\nc d\ne f\n")
    assert "other data" in cli.error(command.replace("--dataset=demo", "--train_file=text"))
    assert "generate run" in cli.error("--task=decipher --mode=predict --output_dir=run")
    with filelock.FileLock("run/.lock"):
        assert "another process" in cli.error(command, "--overwrite_output")
    assert Path("run/config.json").read_text() == config
    np.testing.assert_equal(weights_of("run"), weights)
    assert "Resuming" not in cli(command, "--hidden_size=9 --overwrite_output").err
    predict = "--task=generate --mode=predict --output_dir=run"
    shutil.rmtree("run/checkpoints")
    assert "no checkpoint" in cli.error(predict)
    Path("run/config.json").write_text(json.dumps(json.loads(config) | {"format_version": 99}))
    assert "Upgrade" in cli.error(predict)


@pytest.mark.usefixtures("few_steps", "unscored")
def test_time_budget_ends_training_for_good(cli, weights_of):
    for _ in range(2):
        cli(MLE, "--output_dir=run --train_minutes=1e-9")
        assert (
            weights_of("run")["step"] == 3
        )  # One compiles, one overruns, one follows any warm-up.
