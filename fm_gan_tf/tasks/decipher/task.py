"""The modes of the decipher task."""

import contextlib
import dataclasses
import pkgutil
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.text_files import write_lines
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.metrics.fluency import FLUENT, MOST_RARE
from fm_gan_tf.tasks.decipher.compat.export import original_checkpoint
from fm_gan_tf.tasks.decipher.config import (
    METHODS,
    ON_THE_GRID,
    DecipherConfig,
    EvaluateConfig,
    PredictConfig,
    PrepareConfig,
)
from fm_gan_tf.tasks.decipher.data import recipes
from fm_gan_tf.tasks.decipher.data.problem import Alphabets, Side
from fm_gan_tf.tasks.decipher.data.settings import BROWN_W200, Recipe
from fm_gan_tf.tasks.decipher.data.sources import CipherData, load_alphabets, load_problem
from fm_gan_tf.tasks.decipher.decipherer import Decipherer
from fm_gan_tf.tasks.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.tasks.decipher.evaluation.key_display import Readings
from fm_gan_tf.tasks.decipher.evaluation.monitor import HeldOutMonitor
from fm_gan_tf.tasks.decipher.methods.settings import GanSettings
from fm_gan_tf.tasks.decipher.networks.assembly import build_grid, build_networks
from fm_gan_tf.tasks.decipher.networks.residual import Cuts, ResidualGenerators
from fm_gan_tf.tasks.decipher.networks.settings import ResidualSettings
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint, save_checkpoint
from fm_gan_tf.training.config import ExportConfig
from fm_gan_tf.training.export import export_model, write_export
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.running import train_run
from fm_gan_tf.training.summaries import Summaries

load = Decipherer.of_run
_SENTENCES_FOR_NETWORK_KEY = 2000
_PAPERS_ACCURACY = 0.772  # published by Chen et al. (2018) for Vigenère on Brown-W200


def _is_the_papers(source: object) -> bool:
    if not isinstance(source, Recipe):
        return False
    return dataclasses.replace(source, dataset=None) == Recipe(**BROWN_W200)


def train(config: DecipherConfig) -> RunFolder:
    method = (
        pkgutil.resolve_name(ON_THE_GRID[config.method])
        if config.grid
        else METHODS[config.method].load()
    )
    if networks := config.networks:
        parts = f"--generator={networks.generator} --critic={networks.critic}"
        print(f"Objective: {method.description} (--method={config.method} {parts})", flush=True)

    published = _PAPERS_ACCURACY if _is_the_papers(config.source) else None

    def build_parts(data: CipherData) -> tuple[Any, ...]:
        return build_grid(config, data) if config.grid else (build_networks(config, data),)

    def load_data() -> CipherData:
        data = load_problem(config)
        if config.checkpoint:  # one that does not fit is refused before the run folder is touched
            build_parts(data)
        return data

    def fit(run: RunFolder, data: CipherData, strategy: tf.distribute.Strategy) -> None:
        evaluation, settings = Evaluation.prepare(data, config.method), config.settings
        evaluation.save(run)
        if not isinstance(settings, GanSettings):
            _solve(run, lambda: data.statistics.key(method(data.statistics, settings)))
            return
        lines = settings.eval_steps * (64 if config.grid else settings.batch_size)
        monitor = HeldOutMonitor(evaluation.sample(lines), data, published)
        arguments = (settings, config.run.seed, monitor)
        loop.train(lambda: method(*build_parts(data), *arguments), run, settings, strategy)

    def report(run: RunFolder, data: CipherData) -> None:
        decipherer, evaluation = load(run), Evaluation.load(run, data.alphabets)
        guess = _report(decipherer, evaluation, run)
        _save_key(decipherer, data, run)
        monitor = HeldOutMonitor(evaluation, data, published)
        with Summaries(run) as summaries:
            if config.networks:  # its curves are of fewer lines, so these scores get other tags
                scores = {f"final/{name}": x for name, x in evaluation.score(guess).items()}
                summaries.scalars(scores, int(Checkpoint.latest(run)["step"]))
            else:
                summaries.settings(run.settings)
                monitor.show(guess, 0, summaries)
        run.write("key.png", monitor.heat_map(guess))
        print(f"The key is in {run.path / 'key.tsv'}.")

    return train_run(config, load_data, fit, report)


def _solve(run: RunFolder, find_key: Callable[[], np.ndarray]) -> None:
    with contextlib.suppress(UserError):  # a missing or damaged key is found again
        Checkpoint.latest(run)
        run.take_over()
        return
    started = time.monotonic()
    key = tf.Variable(find_key())
    seconds = tf.Variable(time.monotonic() - started, dtype=tf.float64)
    save_checkpoint(run, {"key": key, "step": tf.Variable(0), "seconds": seconds}, 0)


def _save_key(decipherer: Decipherer, data: CipherData, run: RunFolder) -> None:
    cipher = data.training.cipher
    if run.settings.get("generator") == "ciphergan":
        cipher = cipher.take(slice(_SENTENCES_FOR_NETWORK_KEY))
    readings = Readings.count(
        cipher, decipherer.translate(Side.PLAIN, cipher), data.statistics.period
    )
    run.write("key.tsv", readings.table(data.alphabets))


def _verdict(metrics: dict[str, float]) -> str:
    if metrics["solved"]:
        return "Solved: the output reads like the plaintext. Rare symbols may still be wrong."
    return (
        f"Not solved: fluency is {metrics['fluency']:.0%}, where {FLUENT:.0%} is needed, and "
        f"{metrics['rare_share']:.0%} of the ciphertext is symbols too rare to read, where "
        f"{MOST_RARE:.0%} is allowed.\nFor a short cipher of letters, try --mode=solve."
    )


def _report(decipherer: Decipherer, evaluation: Evaluation, run: RunFolder | None) -> Sentences:
    """Returns the decipherment of the held-out text."""
    guess = decipherer.translate(Side.PLAIN, evaluation.held_out.cipher)
    metrics, table = evaluation.report(
        run.config["method"] if run else "checkpoint",
        guess,
        lambda text: decipherer.translate(Side.PLAIN, decipherer.cuts.for_best_reading(text)),
    )
    if "solved" in metrics:
        metrics["rare_share"] = evaluation.rare_share
        table += "\n" + _verdict(metrics)
    plain, cipher = evaluation.held_out.plain, evaluation.held_out.cipher
    if plain is not None and (run is None or run.settings.get("generator") == "ciphergan"):
        enciphered = decipherer.translate(Side.CIPHER, plain.with_ids(np.maximum(plain.ids, PAD)))
        metrics["encipher_accuracy"] = decipherment.accuracy(enciphered, cipher)
        table += f"\nThe other generator, F, enciphers {metrics['encipher_accuracy']:.2%} right."
    print(table, "", *evaluation.samples(guess, 3), sep="\n")
    if run:
        metrics |= run.config["facts"] | Checkpoint.latest(run).progress
        run.write_json("metrics.json", metrics)
        run.write("samples.txt", "\n".join(evaluation.samples(guess, 100, width=100)))
    return guess


def _of_checkpoint(config: DecipherConfig, alphabets: Alphabets, period: int | None) -> Decipherer:
    assert isinstance(config.generator, ResidualSettings) and config.checkpoint
    generators = ResidualGenerators(config.generator, alphabets, Cuts(period))
    config.checkpoint.load_into(generators.all_weights)
    return Decipherer.of_generators(alphabets, generators)


def evaluate(config: EvaluateConfig) -> None:
    if isinstance(model := config.model, RunFolder):
        decipherer = load(model)
        _report(decipherer, Evaluation.load(model, decipherer.alphabets), model)
    else:
        data = load_problem(model)
        decipherer = _of_checkpoint(model, data.alphabets, data.statistics.period)
        _report(decipherer, Evaluation.prepare(data, model.method), None)


def predict(config: PredictConfig) -> None:
    if isinstance(model := config.model, RunFolder):
        decipherer = load(model)
        if model.has("metrics.json") and model.read_json("metrics.json").get("solved") is False:
            note("Warning: this run did not solve its cipher, so much of the output may be wrong.")
    else:
        decipherer = _of_checkpoint(model, load_alphabets(model), model.problem.period)
    lines = config.reader.lines(config.files.input_file, "input_file")
    outputs = decipherer.predict(lines, config.files.detokenize, config.direction.direction)
    write_lines(config.files.output_file, outputs)


def prepare_data(config: PrepareConfig) -> None:
    print(*recipes.write_records(config.recipe, config.names, config.reader), sep="\n")


def export(config: ExportConfig) -> None:
    if config.export.export_format == "ciphergan":
        write_export(original_checkpoint(config.run), config)
    else:
        export_model(load(config.run).model, config)
