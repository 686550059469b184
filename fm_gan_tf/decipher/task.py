"""The modes of the decipher task."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.data.unpaired import Alphabets, Side
from fm_gan_tf.decipher.compat.checkpoint import original_checkpoint
from fm_gan_tf.decipher.config import METHODS, TWO_WAY, DecipherConfig
from fm_gan_tf.decipher.data import recipes
from fm_gan_tf.decipher.data.settings import BROWN_W200, Recipe
from fm_gan_tf.decipher.data.sources import CipherData, load_alphabets, load_problem
from fm_gan_tf.decipher.decipherer import Decipherer
from fm_gan_tf.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.decipher.evaluation.monitor import HeldOutMonitor
from fm_gan_tf.decipher.evaluation.pictures import Readings
from fm_gan_tf.decipher.methods.adversarial import rate_factor
from fm_gan_tf.decipher.networks.assembly import build_grid, build_networks
from fm_gan_tf.decipher.networks.residual import Cuts, ResidualGenerators
from fm_gan_tf.decipher.networks.settings import ResidualSettings
from fm_gan_tf.decipher.settings import Direction, GanSettings
from fm_gan_tf.messages import Report, UserError, import_code, note
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.metrics.fluency import FLUENT, MOST_RARE
from fm_gan_tf.runs.checkpoints import Checkpoint, save_checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model, write_export
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.running import note_a_rising_rate, train_run
from fm_gan_tf.runs.stages import Stage, train_stages
from fm_gan_tf.runs.summaries import Summaries

_SENTENCES_FOR_NETWORK_KEY = 2000
_PAPERS_ACCURACY = 0.772  # published by Chen et al. (2018) for Vigenère on Brown-W200


def _is_the_papers(source: object) -> bool:
    if not isinstance(source, Recipe):
        return False
    return dataclasses.replace(source, dataset=None) == Recipe(**BROWN_W200)


load = Decipherer.of_run


def train(config: DecipherConfig) -> Report | None:
    settings = config.settings
    published = _PAPERS_ACCURACY if _is_the_papers(config.source) else None

    def build_parts(data: CipherData) -> tuple[Any, ...]:
        return build_grid(config, data) if config.grid else (build_networks(config, data),)

    def read() -> CipherData:
        data = load_problem(config)
        if config.checkpoint:  # one that does not fit is refused before the run folder is touched
            build_parts(data)
        return data

    def fit(run: RunFolder, data: CipherData, strategy: tf.distribute.Strategy) -> None:
        if data.held_out:
            (evaluation := Evaluation.prepare(data, config.method)).save(run)
        else:
            evaluation = Evaluation.load(run, data.alphabets)
        method = METHODS[config.method].load()
        if not isinstance(settings, GanSettings):
            _solve(run, lambda: data.statistics.key(method(data.statistics, settings)))
            return
        note_a_rising_rate(config, rate_factor)
        method = method if config.grid else import_code(TWO_WAY[config.method])
        lines = settings.eval_steps * (64 if config.grid else settings.optimizer.batch_size)
        monitor = HeldOutMonitor(evaluation.sample(lines), data, published)
        arguments = (settings, config.run.seed, monitor)
        train_stages(
            run, [Stage(lambda: method(*build_parts(data), *arguments), settings.loop)], strategy
        )

    def report(run: RunFolder) -> Report:
        decipherer, data = load(run), CipherData.load(run)
        evaluation = Evaluation.load(run, decipherer.alphabets)
        guess, result = _report(decipherer, evaluation, run, data)
        assert data
        monitor = HeldOutMonitor(evaluation, data, published)
        with Summaries(run) as summaries:
            if config.networks:  # its curves are of fewer lines, so these scores get other tags
                scores = {f"final/{name}": x for name, x in evaluation.score(guess).items()}
                summaries.scalars(scores, int(Checkpoint.latest(run)["step"]))
            else:
                summaries.settings(run.settings)
                monitor.show(guess, 0, summaries)
        run.write("key.png", monitor.heat_map(guess))
        return Report(f"{result.text}\nThe key is in {run.path / 'key.tsv'}.")

    return train_run(config, read, CipherData.load, fit, report)


def _solve(run: RunFolder, find_key: Callable[[], np.ndarray]) -> None:
    with contextlib.suppress(UserError):  # a missing or damaged key is found again
        Checkpoint.latest(run)
        run.take_over()
        return
    started = time.monotonic()
    key = tf.Variable(find_key())
    seconds = tf.Variable(time.monotonic() - started, dtype=tf.float64)
    save_checkpoint(run, {"key": key, "step": tf.Variable(0), "seconds": seconds}, 0)


def _key(decipherer: Decipherer, cipher: Sentences, period: int) -> np.ndarray:
    if decipherer.key is not None:
        return decipherer.key
    cipher = decipherer.cuts.for_best_reading(cipher.take(slice(_SENTENCES_FOR_NETWORK_KEY)))
    guess = decipherer.translate(Side.PLAIN, cipher)
    return Readings.count(cipher, guess, period).key(len(decipherer.alphabets.cipher))


def _key_table(key: np.ndarray, data: CipherData) -> str:
    """Tab-separated, with the commonest symbols of each phase first."""
    plain, cipher = data.alphabets.plain.tokens, data.alphabets.cipher.tokens
    rows = [
        (phase, cipher[i], plain[key[phase, i]], counts[i])
        for phase, counts in enumerate(data.statistics.counts_by_id(Side.CIPHER))
        for i in np.argsort(-counts, kind="stable")
        if counts[i] and key[phase, i] != PAD
    ]
    return to_csv([("phase", "cipher", "plain", "count"), *rows], "\t")


def _verdict(metrics: dict[str, float]) -> str:
    if metrics["solved"]:
        return "Solved: the output reads like the plaintext. Rare symbols may still be wrong."
    return (
        f"Not solved: fluency is {metrics['fluency']:.0%}, where {FLUENT:.0%} is needed, and "
        f"{metrics['rare_share']:.0%} of the ciphertext is symbols too rare to read, where "
        f"{MOST_RARE:.0%} is allowed.\nFor a short cipher of letters, try --mode=solve."
    )


def _report(
    decipherer: Decipherer, evaluation: Evaluation, run: RunFolder | None, data: CipherData | None
) -> tuple[Sentences, Report]:
    """Also returns the decipherment of the held-out text."""
    guess = decipherer.translate(Side.PLAIN, evaluation.held_out.cipher)
    period = run.config["facts"]["period"] if run else decipherer.cuts.period
    key = _key(
        decipherer, data.training.cipher if data else evaluation.held_out.cipher, period or 1
    )
    metrics, table = evaluation.report(run.config["method"] if run else "checkpoint", guess, key)
    if "solved" in metrics:
        metrics["rare_share"] = evaluation.rare_share
        table += "\n" + _verdict(metrics)
    plain, cipher = evaluation.held_out.plain, evaluation.held_out.cipher
    if plain is not None and (run is None or run.settings.get("generator") == "ciphergan"):
        enciphered = decipherer.translate(Side.CIPHER, plain.with_ids(np.maximum(plain.ids, PAD)))
        metrics["encipher_accuracy"] = decipherment.accuracy(enciphered, cipher)
        table += f"\nThe other generator, F, enciphers {metrics['encipher_accuracy']:.2%} right."
    if run and data:
        metrics["validation_pair_match"] = data.statistics.pair_match(key)
        run.write_unless_edited("key.tsv", _key_table(key, data))
    if run:
        run.write("samples.txt", "\n".join(evaluation.samples(guess, 100, width=100)))
        run.write_json(
            METRICS_FILE, metrics | run.config["facts"] | Checkpoint.latest(run).progress
        )
    return guess, Report("\n".join([table, "", *evaluation.samples(guess, 3)]))


def _of_checkpoint(config: DecipherConfig, alphabets: Alphabets, period: int | None) -> Decipherer:
    assert isinstance(config.generator, ResidualSettings) and config.checkpoint
    generators = ResidualGenerators(config.generator, alphabets, Cuts(period))
    config.checkpoint.load_into(generators.all_weights)
    return Decipherer.of_generators(alphabets, generators)


def evaluate(model: RunFolder | DecipherConfig) -> Report:
    if isinstance(model, RunFolder):
        decipherer = load(model)
        evaluation = Evaluation.load(model, decipherer.alphabets)
        return _report(decipherer, evaluation, model, CipherData.load(model))[1]
    data = load_problem(model)
    decipherer = _of_checkpoint(model, data.alphabets, data.statistics.period)
    return _report(decipherer, Evaluation.prepare(data, model.method), None, None)[1]


def predict(
    files: PredictFiles, reader: TextReader, way: Direction, model: RunFolder | DecipherConfig
) -> None:
    if isinstance(model, RunFolder):
        decipherer = load(model)
        if model.has_current_scores and model.metrics.get("solved") is False:
            note("Warning: this run did not solve its cipher, so much of the output may be wrong.")
    else:
        decipherer = _of_checkpoint(model, load_alphabets(model), model.problem.period)
    lines = reader.lines(files.input_file, "input_file")
    write_lines(files.output_file, decipherer.predict(lines, files.detokenize, way.direction))


prepare_data = recipes.write_records


def export(run: RunFolder, settings: ExportSettings) -> Report:
    if settings.export_format == "ciphergan":
        return write_export(original_checkpoint(run), run, settings)
    return export_model(load(run).model, run, settings)
