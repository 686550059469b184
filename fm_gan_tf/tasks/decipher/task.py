"""The modes of the decipher task."""

import contextlib
import time

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import PredictFiles, open_run, tensorboard_command
from fm_gan_tf.tasks.decipher import recipes
from fm_gan_tf.tasks.decipher.data_settings import RecordFolder, RecordNames
from fm_gan_tf.tasks.decipher.decipherer import Decipherer
from fm_gan_tf.tasks.decipher.evaluation import Evaluation
from fm_gan_tf.tasks.decipher.key_display import Readings
from fm_gan_tf.tasks.decipher.monitor import HeldOutMonitor
from fm_gan_tf.tasks.decipher.plan import Plan
from fm_gan_tf.tasks.decipher.settings import METHODS, GanSettings
from fm_gan_tf.tasks.decipher.sources import CipherData, folder_alphabets, load_data
from fm_gan_tf.tasks.decipher.statistics import Statistics
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.training.starting import start_run
from fm_gan_tf.training.strategy import make_strategy
from fm_gan_tf.training.summaries import Summaries
from fm_gan_tf.training.workers import is_chief

load = Decipherer.of_run
_SENTENCES_FOR_NETWORK_KEY = 2000


def train(options: Options) -> None:
    plan = Plan.from_options(options)
    implementation, strategy = METHODS[plan.method].load(), None
    if isinstance(plan.settings, GanSettings) and plan.devices:
        architecture = options.resolved["architecture"]
        print(
            f"Objective: {implementation.description} "
            f"(--method={plan.method} --architecture={architecture})",
            flush=True,
        )
        strategy = make_strategy(plan.devices, plan.settings.batch_size)
    data = load_data(plan.source, plan.reader, plan.seed)
    statistics = plan.statistics(data)
    if plan.checkpoint:  # one that does not fit is refused before the run folder is touched
        plan.build_networks(data.alphabets, statistics.period)
    identity = ("decipher", plan.method, data.fingerprint, {"period": statistics.period})
    with start_run(plan.folder, options, *identity, chief=is_chief(strategy)) as run:
        run.write_json(VOCABULARY_FILE, data.alphabets.to_json())
        evaluation = Evaluation.prepare(data, statistics, plan.method)
        evaluation.save(run)
        if strategy is None:
            _solve(plan, statistics, run)
        else:
            _train_adversaries(plan, data, statistics, evaluation, run, strategy)
        if not run.writable:
            return
        decipherer = load(run)
        _save_key(decipherer, data, run)
        _report(decipherer, evaluation, run)
    print(f"The key is in {run.path / 'key.tsv'}. To see the run:\n  {tensorboard_command(run)}")


def _solve(plan: Plan, statistics: Statistics, run: RunFolder) -> None:
    if has_checkpoint(run):
        with contextlib.suppress(UserError):  # a damaged key is found again
            Checkpoint.latest(run)
            run.take_over()
            return
    started = time.monotonic()
    key = statistics.key(METHODS[plan.method].load()(statistics, plan.settings))
    seconds = tf.Variable(time.monotonic() - started, dtype=tf.float64)
    save_checkpoint(run, {"key": tf.Variable(key), "step": tf.Variable(0), "seconds": seconds}, 0)


def _train_adversaries(
    plan: Plan,
    data: CipherData,
    statistics: Statistics,
    evaluation: Evaluation,
    run: RunFolder,
    strategy: tf.distribute.Strategy,
) -> None:
    settings = plan.settings
    assert isinstance(settings, GanSettings)
    watched = evaluation.first(settings.eval_steps * settings.batch_size)
    monitor = HeldOutMonitor(watched, _plain_counts(data), statistics.period)

    def build() -> Objective:
        architecture = plan.build_architecture(data.alphabets, statistics)
        objective = METHODS[plan.method].load()
        return objective(architecture, settings, data.training, plan.seed, monitor)

    loop.train(build, run, settings, strategy)


def _plain_counts(data: CipherData) -> np.ndarray:
    return np.bincount(data.training.plain.ids, minlength=len(data.alphabets.plain))


def _save_key(decipherer: Decipherer, data: CipherData, run: RunFolder) -> None:
    cipher = data.training.cipher
    if run.settings.get("architecture") == "ciphergan":
        cipher = cipher.take(slice(_SENTENCES_FOR_NETWORK_KEY))
    readings = Readings.count(cipher, decipherer.decipher(cipher), run.config["facts"]["period"])
    heat_map = readings.heat_map(_plain_counts(data))
    run.write("key.tsv", readings.table(data.alphabets))
    run.write("key.png", heat_map)
    with Summaries(run) as summaries:
        summaries.image("key", heat_map, int(Checkpoint.latest(run).progress["step"]))


def _report(decipherer: Decipherer, evaluation: Evaluation, run: RunFolder | None) -> None:
    guess = decipherer.decipher(evaluation.held_out.cipher)
    metrics, table = evaluation.report(run.config["method"] if run else "checkpoint", guess)
    print(table, "", *evaluation.samples(guess, 3), sep="\n")
    if run:
        metrics |= run.config["facts"] | Checkpoint.latest(run).progress
        run.write_json("metrics.json", metrics)
        run.write("samples.txt", "\n".join(evaluation.samples(guess, 100, width=100)))


def evaluate(options: Options) -> None:
    if options.any_given("init_checkpoint"):
        options.refuse(["output_dir"], "--init_checkpoint, unless --mode=train")
        plan = Plan.from_options(options)
        data = load_data(plan.source, plan.reader, plan.seed)
        statistics = plan.statistics(data)
        networks = plan.build_networks(data.alphabets, statistics.period)
        evaluation = Evaluation.prepare(data, statistics, plan.method)
        _report(Decipherer.of_networks(data.alphabets, networks), evaluation, None)
    else:
        run = open_run(options, METHODS)
        decipherer = load(run)
        _report(decipherer, Evaluation.load(run, decipherer.alphabets), run)


def predict(options: Options) -> None:
    files, reader = options.take(PredictFiles), options.take(TextReader)
    if options.any_given("init_checkpoint"):
        options.refuse(["output_dir"], "--init_checkpoint, unless --mode=train")
        plan = Plan.from_options(options)
        if isinstance(plan.source, RecordFolder):
            alphabets = folder_alphabets(plan.source, reader)
        else:
            alphabets = load_data(plan.source, reader, plan.seed).alphabets
        networks = plan.build_networks(alphabets, plan.problem.period)
        decipherer = Decipherer.of_networks(alphabets, networks)
    else:
        decipherer = load(open_run(options, METHODS))
    lines = reader.lines(files.input_file, "input_file")
    write_lines(files.output_file, decipherer.predict(lines, files.detokenize))


def prepare_data(options: Options) -> None:
    recipe, names = recipes.take_recipe(options, {}), options.take(RecordNames)
    reader = options.take(TextReader)
    options.refuse_rest("--mode=prepare_data")
    print(*recipes.write_records(recipe, names, reader), sep="\n")
