"""Trains, scores and uses a run of --method=translate."""

import functools
import itertools
import time

import tensorflow as tf

from fm_gan_tf.data.text_files import TextReader, write_items
from fm_gan_tf.data.vocabulary import FIRST_WORD
from fm_gan_tf.messages import Report
from fm_gan_tf.runs.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.running import train_run
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.translation import scoring
from fm_gan_tf.translation.alignment import Alignment
from fm_gan_tf.translation.dictionary import DICTIONARY_FILE, best_translations
from fm_gan_tf.translation.recipes import translate
from fm_gan_tf.translation.settings import TranslateConfig
from fm_gan_tf.translation.texts import Texts, read
from fm_gan_tf.translation.translator import Translator

_SHOWN_WORDS = 60

load = Translator.of_run


def train(config: TranslateConfig) -> Report | None:
    learn = functools.partial(_learn, config.settings)
    return train_run(config, lambda: read(config), Texts.load, learn, evaluate)


def _learn(settings: translate.Settings, run: RunFolder, texts: Texts, strategy: None) -> None:
    if has_checkpoint(run) or not texts.training:
        run.take_over()
        return
    started = time.monotonic()
    languages = texts.languages
    rounds = itertools.count()
    with Summaries(run) as summaries:
        summaries.settings(run.settings)
        found = translate.learn(
            settings,
            texts.training,
            languages.source,
            languages.target,
            show=lambda found: _summarise(found, texts, summaries, next(rounds)),
        )
    choices, chances = best_translations(found.plan)
    stored = {
        "choices": choices,
        "chances": chances,
        "word_match": found.word_match,
        "rare_share": texts.rare_share,
        "step": 0,
        "seconds": time.monotonic() - started,
    }
    save_checkpoint(run, {name: tf.Variable(value) for name, value in stored.items()}, 0)


def _summarise(found: Alignment, texts: Texts, summaries: Summaries, step: int) -> None:
    best = (found.plan.argmax(1) + FIRST_WORD).tolist()
    scores = {"fmd": found.distance, "word_match": found.word_match, "words": len(best)}
    summaries.scalars(scores | scoring.precision(best, texts), step)
    translations = texts.languages.target.tokens
    pairs = zip(texts.languages.source.index, best[:_SHOWN_WORDS], strict=False)
    summaries.text("dictionary", [f"{word} {translations[choice]}" for word, choice in pairs], step)


def evaluate(run: RunFolder) -> Report:
    translator = Translator.of_run(run, with_edits=False)
    checkpoint = Checkpoint.latest(run)
    is_written = run.write_unless_edited(DICTIONARY_FILE, translator.dictionary.as_tsv)
    word_match = float(checkpoint["word_match"])
    rare_share = float(checkpoint["rare_share"]) if "rare_share" in checkpoint.values else None
    scores, lines = scoring.score(translator, Texts.load(run), word_match, rare_share)
    run.write_json(METRICS_FILE, scores | checkpoint.progress)
    lines += ["", f"The dictionary is in {run.path / DICTIONARY_FILE}."]
    if not is_written:
        lines.append("Translations follow your edits of it. These scores are without them.")
    return Report("\n".join(lines))


def predict(run: RunFolder, files: PredictFiles, reader: TextReader) -> None:
    translator = load(run)
    run.note_if_unsolved()
    lines = reader.lines(files.input_file, "input_file")
    write_items(files.output_file, translator.predict(lines, files.detokenize))


def export(run: RunFolder, settings: ExportSettings) -> Report:
    return export_model(load(run).model, run, settings)
