"""Trains and scores a run of --method=translate."""

import itertools
import time
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.data.vocabulary import FIRST_WORD, UNKNOWN
from fm_gan_tf.messages import Report, format_table, note
from fm_gan_tf.metrics.transfer import corpus_bleu
from fm_gan_tf.runs.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.running import train_run
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.translation import texts
from fm_gan_tf.translation.alignment import Alignment
from fm_gan_tf.translation.recipes import translate
from fm_gan_tf.translation.settings import TranslateConfig
from fm_gan_tf.translation.texts import ANSWERS_FILE, Texts
from fm_gan_tf.translation.translator import Translator

_CHOICES = 6
_SCORED_WORDS = 500
_MATCHED = 0.45  # the least `word_match` of a dictionary that has worked

load = Translator.of_run


def _choices(plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each id's best translations and their shares. An unknown word stays unknown."""
    plan = plan / np.sqrt(plan.sum(0))  # or a common word would take every doubtful one
    best = np.argsort(-plan, 1)[:, :_CHOICES]
    chances = np.take_along_axis(plan, best, 1) / plan.sum(1, keepdims=True)
    reserved = [(FIRST_WORD, 0), (0, 0)]
    choices, chances = (
        np.pad(best + FIRST_WORD, reserved, constant_values=UNKNOWN),
        np.pad(chances, reserved),
    )
    chances[:FIRST_WORD, 0] = 1
    return choices, chances


def _precision(best: Sequence[int], data: Texts) -> dict[str, float]:
    """Of the words that the given dictionary covers."""
    pairs = set(map(tuple, data.answers["dictionary"]))
    covered, words = {source for source, _ in pairs}, data.alphabets.plain.tokens
    guesses = zip(data.alphabets.cipher.tokens, best, strict=False)
    right = [(word, words[x]) in pairs for word, x in guesses if word in covered]
    parts = {"precision_500": right[:_SCORED_WORDS], "precision": right}
    return {name: float(np.mean(part)) for name, part in parts.items() if part}


def train(config: TranslateConfig) -> Report | None:
    def fit(run: RunFolder, data: Texts, _: None) -> None:
        if has_checkpoint(run) or not data.training:
            return run.take_over()
        started, rounds = time.monotonic(), itertools.count()
        with Summaries(run) as summaries:

            def show(found: Alignment) -> None:
                scores = {
                    "fmd": found.distance,
                    "word_match": found.word_match,
                    "words": len(found.plan),
                }
                best = [UNKNOWN] * FIRST_WORD + list(found.plan.argmax(1) + FIRST_WORD)
                summaries.scalars(scores | _precision(best, data), step := next(rounds))
                pairs = zip(
                    data.alphabets.cipher.tokens[FIRST_WORD:][:60], best[FIRST_WORD:], strict=False
                )
                summaries.text(
                    "dictionary", (f"{a} {data.alphabets.plain.tokens[b]}" for a, b in pairs), step
                )

            summaries.settings(run.settings)
            found = translate.learn(
                config.settings, data.training, data.alphabets.cipher, data.alphabets.plain, show
            )
        choices, chances = _choices(found.plan)
        stored = {
            "choices": choices,
            "chances": chances,
            "word_match": found.word_match,
            "step": 0,
        }
        stored["seconds"] = time.monotonic() - started
        return save_checkpoint(run, {name: tf.Variable(x) for name, x in stored.items()}, 0)

    return train_run(config, lambda: texts.read(config), Texts.load, fit, evaluate)


def evaluate(run: RunFolder) -> Report:
    translator, stored, answers = (
        Translator.of_run(run),
        Checkpoint.latest(run),
        run.read_json(ANSWERS_FILE),
    )
    sources, targets = translator.alphabets.cipher.tokens, translator.alphabets.plain.tokens
    entries = [
        (sources[word], targets[choice], round(float(chance), 3))
        for word in range(FIRST_WORD, len(sources))
        for rank, (choice, chance) in enumerate(
            zip(translator.choices[word], translator.chances[word], strict=True)
        )
        if not rank or chance >= 0.02
    ]
    run.write("dictionary.tsv", to_csv([("word", "translation", "weight"), *entries], "\t"))
    match = float(stored["word_match"])
    metrics = {"word_match": match, "solved": match >= _MATCHED}
    metrics |= _precision(translator.choices[:, 0].tolist(), Texts.load(run))
    verdict = "The words match" if metrics["solved"] else "Not solved: the words do not match"
    lines = [f"{verdict} ({match:.2f}, where {_MATCHED} is needed)."]
    if not metrics["solved"]:
        lines.append("The dictionary is likely wrong. Longer texts on the same subject may help.")
    if "precision" in metrics:
        lines.append(
            "Right: {precision_500:.1%} of the 500 commonest words that the dictionary covers, "
            "and {precision:.1%} of all.".format(**metrics)
        )
    if rows := answers["sources"]:
        outputs = {
            "bleu": translator.translate(rows),
            "word_by_word_bleu": translator.word_by_word(rows),
            "copy_bleu": rows,
        }
        metrics |= {name: corpus_bleu(x, [answers["references"]]) for name, x in outputs.items()}
        titles = zip(("translate", "word by word", "copy the input"), outputs, strict=True)
        lines += [
            "",
            format_table([["method", "BLEU"], *([a, f"{metrics[b]:.1f}"] for a, b in titles)]),
        ]
        for shown in list(zip(rows, outputs["bleu"], answers["references"], strict=True))[:2]:
            lines += [
                "",
                *map("{}  {}".format, ("source", "output", "truth "), map(" ".join, shown)),
            ]
    run.write_json(METRICS_FILE, metrics | stored.progress)
    return Report("\n".join([*lines, "", f"The dictionary is in {run.path / 'dictionary.tsv'}."]))


def predict(run: RunFolder, files: PredictFiles, reader: TextReader) -> None:
    translator = load(run)
    if run.has_current_scores and run.metrics.get("solved") is False:
        note("Warning: this run did not solve its cipher, so much of the output may be wrong.")
    lines = reader.lines(files.input_file, "input_file")
    write_lines(files.output_file, translator.predict(lines, files.detokenize))


def export(run: RunFolder, settings: ExportSettings) -> Report:
    return export_model(load(run).model, run, settings)
