import dataclasses
import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from fm_gan_tf.cli.flags import parse
from fm_gan_tf.commands import Command

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")  # steps here are few
# This allocator waits ten seconds before it reports that memory has run out.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "false")
os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")  # importing it takes seconds

import hypothesis
import keras
import pytest
import tensorflow as tf

from fm_gan_tf.main import main
from fm_gan_tf.messages import Report
from fm_gan_tf.runs import running
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import METRICS_FILE
from fm_gan_tf.training import loop

gc.set_threshold(50_000, 20, 20)  # as the program does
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


class EagerStep(loop.TrainingStep):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.run = self._run
        self._on_replica = self._run_updates


@pytest.fixture
def few_steps(monkeypatch):
    """For a test of what surrounds training. Tracing and drawing would take most of its time."""
    png = tf.io.encode_png(tf.zeros([1, 1, 3], tf.uint8)).numpy()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **__: file.write(png))
    monkeypatch.setattr(loop, "TrainingStep", EagerStep)


@pytest.fixture
def unscored(monkeypatch):
    """For a test that reads no score. A run that took steps stores only how far it came.

    A run that takes none, such as a count of frequencies, is cheap and is scored as usual.
    """
    score = running._score

    def store_progress(run, report):
        if "train_steps" not in run.settings:
            return score(run, report)
        run.write_json(METRICS_FILE, Checkpoint.latest(run).progress)
        return Report("")

    monkeypatch.setattr(running, "_score", store_progress)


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


@pytest.fixture
def stored():
    """Copies in stored runs, and the text that they were trained on."""

    def copy(*names, version=1):
        folder = Path(__file__).parent / "fixtures" / f"v{version}"
        for text in folder.glob("*.txt"):
            shutil.copyfile(text, text.name)
        for name in names:
            shutil.copytree(folder / name, name)
        runs = json.loads((folder / "runs.json").read_text())
        return runs[names[0]] if names else None

    return copy


def split(arguments):
    """A string may hold several flags; a list holds flags as they are."""
    return [flag for x in arguments for flag in (x if isinstance(x, list) else x.split())]


@dataclasses.dataclass
class CommandLine:
    """Runs the program in this process."""

    capture: pytest.CaptureFixture

    def _run(self, arguments):
        self.capture.readouterr()
        status = main(split(arguments))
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
        program = [sys.executable, "-m", "fm_gan_tf.main"]
        return subprocess.Popen([*program, *split(arguments)], **streams)


@pytest.fixture
def config_of():
    """What a training command resolves to, with nothing trained."""
    return lambda *arguments: Command.of(parse(split(arguments))).training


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


@pytest.fixture
def scalars_of():
    """The last value of each scalar that a run logged."""

    def read(folder):
        files = sorted(Path(folder).glob("events.out.tfevents.*"), key=os.path.getmtime)
        events = (e for f in files for e in tf.compat.v1.train.summary_iterator(str(f)))
        values = (value for event in events for value in event.summary.value)
        scalars = (v for v in values if v.metadata.plugin_data.plugin_name == "scalars")
        return {value.tag: float(tf.make_ndarray(value.tensor)) for value in scalars}

    return read
