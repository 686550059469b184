"""What a user is told while a run trains. Time is simulated."""

import threading
import types

import pytest

from fm_gan_tf import messages
from fm_gan_tf.training import loop, progress
from fm_gan_tf.training.settings import LoopSettings


@pytest.fixture
def time(monkeypatch):
    fake = types.SimpleNamespace(now=0.0, monotonic=lambda: fake.now)
    monkeypatch.setattr(progress, "time", fake)
    return fake


def test_phases_are_named_and_compiling_is_not_charged(cli, monkeypatch, time, weights_of):
    class SlowToCompile(loop.TrainingStep):
        """A step takes a second. The first and the fourth meet a new shape, and take an hour."""

        def __init__(self, *arguments):
            super().__init__(*arguments)
            compiled = self.run

            def run(batches, step, stage):
                time.now += 3600 if int(step) in (0, 3) else 1
                logs = compiled(batches, step, stage)
                return logs | {loop.SHAPES: logs[loop.SHAPES] + int(step >= 3)}

            self.run = run

    monkeypatch.setattr(loop, "TrainingStep", SlowToCompile)
    said = cli(
        "--flagfile=generate_demo_mle --hidden_size=8 --num_samples=2 --train_minutes=0.1",
        "--output_dir=run",
    ).err
    assert weights_of("run")["step"] == 7  # six seconds, and the first step, which had no pace
    phases = ["Devices: ", "Reading the data", "Compiling", "used up --train_minutes", "Scoring"]
    places = [said.index(phase) for phase in phases]
    assert places == sorted(places) and said.count("Compiling again") == 1


@pytest.mark.parametrize(("minutes", "left"), [(None, "<00:49,"), (0.25, "<00:14,")])
def test_the_estimate_comes_from_steady_steps(time, minutes, left):
    clock, settings = progress.Clock(0), LoopSettings(train_steps=101, train_minutes=minutes)
    time.now += 3600
    clock.discount(0, steps=1)
    with progress.progress_bar(clock, 1, settings, shown=True) as bar:
        assert "<" not in str(bar)
        time.now += 1
        clock.count(2)
        bar.update(2)
        assert f"{left} 2.00 steps/s" in str(bar)


def test_a_long_phase_repeats_its_name_until_it_ends(monkeypatch):
    said, repeated = [], threading.Event()

    def note(message):
        said.append(message)
        if "so far" in message:
            repeated.set()

    monkeypatch.setattr(messages, "PULSE_SECONDS", 0.001)
    monkeypatch.setattr(messages, "note", note)
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError), messages.phase("Scoring"):
        assert repeated.wait(60)
        raise ZeroDivisionError
    assert said[0] == "Scoring" and said[1].startswith("Scoring (")
    assert set(threading.enumerate()) <= before
