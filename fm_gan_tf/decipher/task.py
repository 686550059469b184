"""The modes of the decipher task."""

import contextlib
import dataclasses
import functools
import time

import tensorflow as tf

from fm_gan_tf import random_state
from fm_gan_tf.data.text_files import TextReader, write_items
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.decipher.adversarial import Monitor, Setup, rate_factor
from fm_gan_tf.decipher.compat.export import original_checkpoint
from fm_gan_tf.decipher.config import DecipherConfig
from fm_gan_tf.decipher.data import made_ciphers
from fm_gan_tf.decipher.data.problem import CipherData, load_problem
from fm_gan_tf.decipher.data.settings import BROWN_W200, MadeCipher
from fm_gan_tf.decipher.data.sources import load_alphabets
from fm_gan_tf.decipher.decipherer import Decipherer
from fm_gan_tf.decipher.evaluation import reporting
from fm_gan_tf.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.decipher.evaluation.monitor import HeldOutMonitor
from fm_gan_tf.decipher.networks.residual import Cuts, ResidualGenerators
from fm_gan_tf.decipher.networks.sizes import ResidualSizes
from fm_gan_tf.decipher.settings import Direction
from fm_gan_tf.messages import Report, UserError
from fm_gan_tf.runs.checkpoints import Checkpoint, save_checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model, write_export
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.running import note_a_rising_rate, train_run
from fm_gan_tf.runs.stages import Stage, train_stages
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.settings import TrainingSettings

_PAPERS_ACCURACY = 0.772  # Published by Chen et al. (2018) for Vigenère on Brown-W200.
_LINES_IN_A_GRID_BATCH = 64  # For --eval_steps, since the grid's --batch_size counts windows.

load = Decipherer.of_run
prepare_data = made_ciphers.write_records


def train(config: DecipherConfig) -> Report | None:
    return train_run(
        config,
        read=functools.partial(_read, config),
        restore=CipherData.load,
        train=functools.partial(_fit, config),
        report=functools.partial(_report, config),
    )


def build_objective(
    config: DecipherConfig, data: CipherData, monitor: Monitor | None = None
) -> Objective:
    """That of an adversarial recipe. The held-out text stays behind."""
    setup = Setup(
        alphabets=data.alphabets,
        text=data.training,
        statistics=data.statistics,
        cuts=Cuts.of_facts(data.facts),
        seed=config.run.seed,
        checkpoint=config.checkpoint,
        monitor=monitor,
    )
    return config.recipe.load().build(config.settings, setup)


def _read(config: DecipherConfig) -> CipherData:
    data = load_problem(config)
    if config.checkpoint:  # One that does not fit is refused before the run folder is touched.
        with random_state.borrowed():
            build_objective(config, data)
    return data


def _fit(
    config: DecipherConfig, run: RunFolder, data: CipherData, strategy: tf.distribute.Strategy
) -> None:
    if data.held_out:
        evaluation = Evaluation.prepare(data, config.method)
        evaluation.save(run)
    else:
        evaluation = Evaluation.load(run, data.alphabets)
    settings = config.settings
    if not isinstance(settings, TrainingSettings):
        _solve(config, run, data)
        return
    note_a_rising_rate(config, rate_factor)
    lines_in_a_batch = _LINES_IN_A_GRID_BATCH if config.window_length else settings.batch_size
    watched = evaluation.sample(settings.values["eval_steps"] * lines_in_a_batch)
    monitor = HeldOutMonitor(watched, data, _published_accuracy(config))
    stage = Stage(lambda: build_objective(config, data, monitor), settings)
    train_stages(run, [stage], strategy)


def _solve(config: DecipherConfig, run: RunFolder, data: CipherData) -> None:
    """For a recipe that takes no gradient steps. Its checkpoint is the key."""
    with contextlib.suppress(UserError):  # A missing or damaged key is found again.
        Checkpoint.latest(run)
        run.take_over()
        return
    started = time.monotonic()
    scores = config.recipe.load().solve(data.statistics, config.settings)
    variables = {
        "key": tf.Variable(data.statistics.key(scores)),
        "step": tf.Variable(0),
        "seconds": tf.Variable(time.monotonic() - started, dtype=tf.float64),
    }
    save_checkpoint(run, variables, 0)


def _published_accuracy(config: DecipherConfig) -> float | None:
    """The paper's, if this is its cipher."""
    if not isinstance(config.source, MadeCipher):
        return None
    is_the_papers = dataclasses.replace(config.source, dataset=None) == BROWN_W200
    return _PAPERS_ACCURACY if is_the_papers else None


def _report(config: DecipherConfig, run: RunFolder) -> Report:
    decipherer = load(run)
    data = CipherData.load(run)
    assert data
    evaluation = Evaluation.load(run, decipherer.alphabets)
    guess, result = reporting.score_run(run, decipherer, evaluation, data)
    monitor = HeldOutMonitor(evaluation, data, _published_accuracy(config))
    with Summaries(run) as summaries:
        if config.networks:  # Its curves are of fewer lines, so these scores get other tags.
            scores = {f"final/{name}": x for name, x in evaluation.score(guess).items()}
            summaries.scalars(scores, int(Checkpoint.latest(run)["step"]))
        else:
            summaries.settings(run.settings)
            monitor.show(guess, 0, summaries)
    run.write("key.png", monitor.heat_map(guess))
    return Report(f"{result.text}\nThe key is in {run.path / 'key.tsv'}.")


def _of_checkpoint(config: DecipherConfig, alphabets: Alphabets, period: int | None) -> Decipherer:
    assert config.checkpoint
    sizes = ResidualSizes.pick(config.settings.values)
    with random_state.borrowed():
        generators = ResidualGenerators(sizes, alphabets, Cuts(period))
    config.checkpoint.load_into(generators.all_weights)
    return Decipherer.of_generators(alphabets, generators)


def evaluate(model: RunFolder | DecipherConfig) -> Report:
    if isinstance(model, RunFolder):
        decipherer = load(model)
        evaluation = Evaluation.load(model, decipherer.alphabets)
        _, result = reporting.score_run(model, decipherer, evaluation, CipherData.load(model))
        return result
    data = load_problem(model)
    decipherer = _of_checkpoint(model, data.alphabets, data.statistics.period)
    return reporting.score_checkpoint(decipherer, Evaluation.prepare(data, model.method))


def predict(
    files: PredictFiles, reader: TextReader, way: Direction, model: RunFolder | DecipherConfig
) -> None:
    if isinstance(model, RunFolder):
        decipherer = load(model)
        model.note_if_unsolved()
    else:
        alphabets = load_alphabets(model.source, model.reader, model.run.seed)
        decipherer = _of_checkpoint(model, alphabets, model.problem.period)
    lines = reader.lines(files.input_file, "input_file")
    write_items(files.output_file, decipherer.predict(lines, files.detokenize, way.direction))


def export(run: RunFolder, settings: ExportSettings) -> Report:
    if settings.export_format == "ciphergan":
        return write_export(original_checkpoint(run), run, settings)
    return export_model(load(run).model, run, settings)
