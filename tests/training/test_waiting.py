"""What a user is told while a run trains. Time is simulated."""

import types

import pytest

from fm_gan_tf.training import loop

pytestmark = pytest.mark.usefixtures("few_steps")


def test_phases_are_named_and_compiling_is_not_charged(cli, monkeypatch, weights_of):
    time = types.SimpleNamespace(now=0.0, monotonic=lambda: time.now)

    class SlowToCompile(loop.TrainingStep):
        """A step takes a second. The first and the fourth meet a new shape, and take an hour."""

        def __init__(self, *arguments):
            super().__init__(*arguments)
            compiled = self.run

            def run(batches, step, *others):
                time.now += 3600 if int(step) in (0, 3) else 1
                return compiled(batches, step, *others)

            self.run = run

    monkeypatch.setattr(loop, "time", time)
    monkeypatch.setattr(loop, "TrainingStep", SlowToCompile)
    said = cli(
        "--flagfile=generate_demo_mle --hidden_size=8 --num_samples=2 --train_minutes=0.1",
        "--output_dir=run",
    ).err
    assert weights_of("run")["step"] == 7  # six seconds, and the first step, which had no pace
    phases = ["Devices: ", "Reading the data", "Compiling", "used up --train_minutes", "Scoring"]
    places = [said.index(phase) for phase in phases]
    assert places == sorted(places)
