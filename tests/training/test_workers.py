import contextlib
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

SMALL = "--batch_size=8 --hidden_size=8"


@pytest.fixture
def launch(cli):
    """Starts a job of two workers on this machine."""
    started = []

    def start(*flags):
        with contextlib.ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in "ab"]
            cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in sockets]}
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            started.append(cli.start(*flags, env=os.environ | {"TF_CONFIG": config}, **streams))
        return started[-2:]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(job):
    streams = [process.communicate(timeout=240) for process in job]
    assert [process.returncode for process in job] == [0, 0], streams
    assert "tensorboard" in streams[0][0] and "tensorboard" not in streams[1][0]
    return streams


def assert_close(first, second):
    for name, value in first.items():
        np.testing.assert_allclose(second[name], value, atol=2e-3, err_msg=name)


@pytest.mark.slow
def test_deciphering_survives_a_killed_worker(cli, launch, weights_of):
    command = f"--task=decipher --generator=table --vocab_size=10 --feature_size=4 {SMALL}"
    command += " --checkpoint_every=2"
    chief, other = launch(command, "--output_dir=run --train_steps=9999")
    while not Path("run/checkpoints/checkpoint").exists():
        assert chief.poll() is None
        time.sleep(0.01)
    other.kill()
    message = chief.communicate(timeout=240)[1]
    assert "A worker has stopped" in message and "Traceback" not in message
    step = weights_of("run")["step"]
    streams = finish(launch(command, f"--output_dir=run --train_steps={step + 2}"))
    assert all(f"Resuming from step {step}" in err for _, err in streams)
    assert weights_of("run")["step"] == step + 2


@pytest.mark.parametrize(
    "command",
    [
        "--task=generate --pretrain_steps=2 --critic_warmup_steps=1 --num_samples=2",
        "--task=style_transfer --filters=2",
    ],
)
@pytest.mark.slow
def test_two_workers_learn_what_one_device_does(cli, launch, weights_of, small_judge, command):
    flags = f"{SMALL} --dataset=demo --train_steps=2 --eval_every=2 --nojit_compile"
    flags += f" {small_judge}" if "style" in command else ""
    finish(launch(command, flags, "--output_dir=two"))
    cli(command, flags, "--output_dir=one")
    assert_close(weights_of("one"), weights_of("two"))
    assert len(list(Path("two").glob("events.*"))) == 1


@pytest.mark.parametrize(
    ("cluster", "task", "message"),
    [
        ({"worker": ["localhost:1"]}, None, "lacks a cluster, or a task"),
        ({"worker": ["localhost:1"]}, {"type": "worker", "index": 1}, "no worker of index 1"),
        ({"worker": ["localhost"]}, {"type": "worker", "index": 0}, "not HOST:PORT"),
        ({"worker": ["localhost:1"] * 2}, {"type": "worker", "index": 0}, "an address twice"),
        ({"ps": ["localhost:1"]}, {"type": "ps", "index": 0}, "only a chief and workers"),
    ],
)
def test_a_bad_tf_config_is_refused(cli, monkeypatch, cluster, task, message):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
    assert message in cli.error("--task=decipher")
    monkeypatch.setenv("TF_CONFIG", str(cluster))
    assert "is not JSON" in cli.error("--task=decipher")
