"""Trains a run's stages in order: it budgets them, and resumes each from the folder alone."""

import dataclasses
from collections.abc import Callable, Sequence

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.messages import Diverged, Interrupted, UserError, note
from fm_gan_tf.runs import overwriting
from fm_gan_tf.runs.callbacks import Checkpoints, Profile, TensorBoard
from fm_gan_tf.runs.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.starting import TrainingData, start_run
from fm_gan_tf.training import workers
from fm_gan_tf.training.callbacks import Evaluate, Progress
from fm_gan_tf.training.loop import Stopped, fit
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.settings import DeviceSettings, LoopSettings, RunSettings
from fm_gan_tf.training.strategy import describe_devices, make_strategy


@dataclasses.dataclass(frozen=True)
class InnerRun:
    """Where a stage before the last keeps its work: a run of its own, in a subfolder."""

    folder: str
    task: str
    method: str
    data: TrainingData
    # Whether later stages start from its weights. It then stays as it is once they have begun.
    is_start: bool = False
    copy_of: RunFolder | None = None  # A trained run that takes the place of training.


@dataclasses.dataclass(frozen=True)
class Stage:
    build: Callable[[], Objective]  # Called once the stages before it have ended.
    settings: LoopSettings
    title: str = ""  # Announced as it begins.
    time_share: float = 1.0  # Its claim on --train_minutes, beside the other stages' claims.
    inner: InnerRun | None = None  # Without one, it trains the run itself.


def train_stages(
    run: RunFolder, stages: Sequence[Stage], strategy: tf.distribute.Strategy | None = None
) -> None:
    """The last stage's `train_minutes` covers them all. Time that one leaves goes to the rest."""
    if strategy is None:
        strategy = make_strategy(DeviceSettings("one_device"), batch_size=1)
    total = stages[-1].settings.train_minutes
    used = 0.0
    for number, stage in enumerate(stages):
        minutes = None
        if total is not None:
            # A stage keeps its share, even if those before it ran over.
            of_all = _share(stage, stages) * total
            of_the_rest = _share(stage, stages[number:]) * (total - used)
            minutes = max(of_all, of_the_rest)
        workers.wait_for_all(strategy)  # The chief has to prepare the folder first.
        if stage.inner:
            used += _minutes_in_budget(_train_inner(run, stage, stage.inner, minutes, strategy))
        else:
            _train(run, stage, minutes, strategy)


def train_once(
    config: TrainConfig, data: TrainingData, build: Callable[[], Objective]
) -> RunFolder:
    """For a small model that several commands share: the first trains it, and the rest wait."""
    assert isinstance(config.settings, LoopSettings)
    stage = Stage(build, config.settings)
    with start_run(config, data, wait=True) as run:
        if not _has_used_its_budget(run, stage, None):
            strategy = make_strategy(DeviceSettings("one_device"), batch_size=1)
            note(describe_devices(strategy))
            train_stages(run, [stage], strategy)
    return run


def _share(stage: Stage, stages: Sequence[Stage]) -> float:
    return stage.time_share / sum(each.time_share for each in stages)


def _minutes_in_budget(inner: RunFolder) -> float:
    if not inner.config["in_budget"]:
        return 0.0
    return Checkpoint.latest(inner).progress["seconds"] / 60


def _has_used_its_budget(run: RunFolder, stage: Stage, minutes: float | None) -> bool:
    if not has_checkpoint(run):
        return False
    progress = Checkpoint.latest(run).progress
    if progress["step"] >= stage.settings.train_steps:
        return True
    return minutes is not None and progress["seconds"] >= 60 * minutes


def _train_inner(
    run: RunFolder,
    stage: Stage,
    inner: InnerRun,
    minutes: float | None,
    strategy: tf.distribute.Strategy,
) -> RunFolder:
    folder = run.inner_folder(inner.folder)
    if inner.is_start and has_checkpoint(run):
        return RunFolder.open(folder)
    is_done = False
    if not inner.is_start:  # A start is always reopened, which checks that its settings still hold.
        is_done = _has_used_its_budget(RunFolder(storage.path_of(folder), {}), stage, minutes)
    workers.wait_for_all(strategy)  # Each worker has to see the folder before the chief changes it.
    if is_done:
        return RunFolder.open(folder)
    config = TrainConfig(
        task=inner.task,
        method=inner.method,
        output_dir=folder,
        settings=stage.settings,
        run=RunSettings(inner.copy_of.settings["seed"] if inner.copy_of else run.settings["seed"]),
        in_budget=inner.copy_of is None,
    )
    with start_run(config, inner.data, chief=run.writable) as inner_run:
        if inner.copy_of:
            Checkpoint.latest(inner.copy_of).copy_to(inner_run)
        workers.wait_for_all(strategy)
        if not inner.copy_of:
            _train(inner_run, stage, minutes, strategy)
    return inner_run


def _train(
    run: RunFolder, stage: Stage, minutes: float | None, strategy: tf.distribute.Strategy
) -> None:
    settings = stage.settings
    if stage.title:
        note(stage.title)
    checkpoints = Checkpoints(run, settings.checkpoint_every)
    callbacks = [
        TensorBoard(run, settings.log_every),
        Evaluate(settings.eval_every, finest=settings.log_every),
        checkpoints,
        Progress(),
        Profile(run, settings.profiled),
    ]
    try:
        fit(
            stage.build,
            settings.train_steps,
            strategy,
            callbacks,
            minutes=minutes,
            seed=run.settings["seed"],
            jit_compile=bool(settings.jit_compile),
            mixed_precision=settings.mixed_precision,
            steps_per_call=settings.steps_per_call,
        )
    except Stopped as stop:
        raise Interrupted(stop.step, overwriting.SUCCESSOR in run.path.parts) from None
    except Diverged as error:
        advice = "Try a lower --learning_rate."
        if checkpoints.saved_step:
            advice = f"The checkpoint of step {checkpoints.saved_step} is kept. {advice}"
        raise Diverged(f"{error} {advice}") from None
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        if storage.is_full_disk(error):
            raise
        raise UserError("Training is out of memory. Try a smaller --batch_size.") from None
    except workers.LOST_PEER as error:
        if not workers.has_peers(strategy):
            raise
        raise workers.lost_worker(error) from None
