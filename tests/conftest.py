import dataclasses
import os
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import hypothesis
import keras
import pytest
import tensorflow as tf

from fm_gan_tf.main import main

# Before anything runs, so that any test can ask for two replicas.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    keras.utils.set_random_seed(0)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TF_CONFIG", raising=False)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("FM_GAN_TEST_DATA")
    if not folder:
        pytest.skip("FM_GAN_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def brown(real_data, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(real_data / "nltk_data")])


@dataclasses.dataclass
class CommandLine:
    """Runs the program in this process. Each argument may hold several flags."""

    capture: pytest.CaptureFixture

    def _run(self, arguments):
        self.capture.readouterr()
        status = main([flag for argument in arguments for flag in argument.split()])
        return status, self.capture.readouterr()

    def __call__(self, *arguments):
        status, streams = self._run(arguments)
        assert status == 0, streams.err
        return streams

    def error(self, *arguments):
        status, streams = self._run(arguments)
        assert status == 1
        assert streams.err.count("Error: ") == 1
        return streams.err.split("Error: ")[1]

    @staticmethod
    def start(*arguments, **streams):
        """Runs it in a process of its own."""
        flags = [flag for argument in arguments for flag in argument.split()]
        return subprocess.Popen([sys.executable, "-m", "fm_gan_tf.main", *flags], **streams)


@pytest.fixture
def cli(capfd):
    return CommandLine(capfd)


@pytest.fixture(scope="session")
def small_judge(tmp_path_factory):
    """Flags for a judge of transfers that tests share, so that it is trained once."""
    folder = tmp_path_factory.mktemp("judge")
    return f"--judge_dir={folder} --classifier_steps=50 --scoring_steps=100"


@pytest.fixture
def weights_of():
    """Everything in a run's last checkpoint but the clock."""

    def read(folder):
        reader = tf.train.load_checkpoint(str(Path(folder) / "checkpoints"))
        names = [name for name in reader.get_variable_to_shape_map() if "/.ATTRIBUTES" in name]
        skipped = ("seconds", "save_counter")
        return {n.split("/")[0]: reader.get_tensor(n) for n in names if not n.startswith(skipped)}

    return read


@pytest.fixture
def tags_of():
    def read(folder):
        files = Path(folder).glob("events.out.tfevents.*")
        events = (e for f in files for e in tf.compat.v1.train.summary_iterator(str(f)))
        return {value.tag for event in events for value in event.summary.value}

    return read
