"""The loop, its clock and a run's stages, on an objective of two numbers. Time is simulated."""

import random
import signal
import types
from pathlib import Path

import hypothesis
import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

from fm_gan_tf.messages import Interrupted
from fm_gan_tf.runs.callbacks import Checkpoints
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.stages import InnerRun, Stage, train_stages
from fm_gan_tf.runs.starting import Unsaved, start_run
from fm_gan_tf.training import Clock, Objective, Player, fit, loop
from fm_gan_tf.training.budget import Budget
from fm_gan_tf.training.settings import LoopSettings

pytestmark = pytest.mark.usefixtures("few_steps")


@pytest.fixture
def time(monkeypatch):
    simulated = types.SimpleNamespace(now=0.0, monotonic=lambda: simulated.now)
    monkeypatch.setattr(loop, "time", simulated)
    return simulated


class Game(Objective):
    """A step takes a second. The generator waits for 50 steps, and its rate falls to 0."""

    def __init__(self, time=None, stops_at=None):
        self.time = time
        self.stops_at = stops_at
        self.rates = []
        self.x = keras.Variable(keras.initializers.RandomNormal()(()))
        self.y = keras.Variable(0.0)
        self.players = {
            "generator": Player({"x": self.x}, self.rate),
            "critic": Player({"y": self.y}, 0.1),
        }
        self.updates = [self.update]

    def rate(self, clock):
        self.rates.append(float(tf.where(clock.is_warming_up(50), 0.0, 1 - clock.progress)))
        return self.rates[-1]

    def batches(self, first):
        return tf.data.Dataset.counter(first).map(lambda n: tf.cast([n, n + 1], tf.float32))

    def update(self, batch, rng, clock):
        if self.time:
            self.time.now += 1
        if self.stops_at == int(clock.step) + 1:
            signal.raise_signal(signal.SIGINT)
        target = tf.reduce_mean(batch + rng.normal([2]))
        return {"generator": (self.x - target) ** 2, "critic": (self.y - self.x) ** 2}, {}


def test_fit_needs_no_folder_and_leaves_the_callers_generators_alone():
    random.seed(5)
    np.random.seed(5)
    first, second, other = (fit(Game, 2, seed=seed).objective for seed in (1, 1, 2))
    assert float(first.y) == float(second.y) and float(first.x) == float(second.x) != float(other.x)
    assert random.random() == random.Random(5).random()
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert not list(Path().iterdir())


def test_checkpoints_resume_to_the_weights_of_an_unbroken_run():
    with pytest.raises(KeyboardInterrupt):
        fit(lambda: Game(stops_at=4), 6, callbacks=[Checkpoints("run")])
    resumed = fit(Game, 6, callbacks=[Checkpoints("run")]).objective
    assert len(resumed.rates) == 2
    assert float(resumed.x) == float(fit(Game, 6).objective.x)


@pytest.mark.parametrize("steps", [1, 2, 20])
def test_a_warm_up_takes_at_most_half_of_the_steps(steps):
    assert fit(Game, steps).objective.rates.count(0) == steps // 2


def test_schedules_follow_the_time_if_it_ends_first(time):
    rates = fit(lambda: Game(time), 100_000, minutes=20 / 60).objective.rates
    # The first step is taken for compiling, and the 20 after it use a twentieth each.
    np.testing.assert_allclose(rates, [0] * 11 + [1 - n / 20 for n in range(10, 20)], atol=1e-6)


def test_the_generator_moves_even_if_one_step_outlasts_the_budget(time):
    rates = fit(Game(time), 1000, minutes=1e-6).objective.rates
    assert rates == [0, 0, 0.25]


def test_steps_that_compile_are_not_charged_even_if_they_come_first():
    budget = Budget(100, minutes=None)
    for seconds in (60, 50, 70, 1, 1, 40, 2):
        budget.spend(1, seconds, phase=0)
    assert budget.seconds == 5 * 1 + 2


@hypothesis.given(st.integers(0, 99), st.integers(1, 200), st.integers(0, 150), st.integers(0, 63))
@hypothesis.settings(suppress_health_check=list(hypothesis.HealthCheck))
def test_the_host_and_the_step_agree_on_when_a_phase_begins(step, steps, start, sixty_fourths):
    budget = Budget(steps, minutes=64)
    budget.resume(step, 60 * sixty_fourths)
    clock = Clock(tf.constant(step), steps, tf.constant(budget.time_used))
    assert budget.has_reached(start) == bool(clock.toward(start) >= start)


def train_two_stages(first, second, first_steps, minutes):
    """Returns the steps that each has taken in all."""
    settings = LoopSettings(train_steps=1000, train_minutes=minutes)
    config = TrainConfig(task="game", method="game", output_dir="run", settings=settings)
    inner = InnerRun("start", "game", "start", Unsaved("data"), is_start=True)
    stages = [
        Stage(lambda: first, LoopSettings(first_steps), time_share=3, inner=inner),
        Stage(lambda: second, settings),
    ]
    with start_run(config, Unsaved("data")) as run:
        train_stages(run, stages, tf.distribute.get_strategy())
    return [Checkpoint.latest(RunFolder.open(x))["step"] for x in ("run/start", "run")]


@pytest.mark.parametrize(("first_steps", "taken"), [(1000, [12 + 1, 4 + 1]), (5, [5, 12 + 1])])
def test_stages_share_the_time_and_what_one_leaves_goes_to_the_next(time, first_steps, taken):
    assert train_two_stages(Game(time), Game(time), first_steps, minutes=16 / 60) == taken


def test_a_stopped_stage_resumes_and_a_start_stays_as_it_is_once_it_has_been_used(time):
    with pytest.raises(Interrupted, match="Saved step 3"):
        train_two_stages(Game(time, stops_at=3), Game(time), 1000, minutes=8 / 60)
    first = Game(time)
    assert train_two_stages(first, Game(time), 1000, minutes=8 / 60) == [8, 4]
    assert len(first.rates) == 5
    assert train_two_stages(None, Game(time), 1000, minutes=16 / 60) == [8, 12]
