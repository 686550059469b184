"""The modes of the style_transfer task that train or apply one model."""

import functools

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import Report
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.running import train_run
from fm_gan_tf.runs.stages import Stage, train_stages
from fm_gan_tf.style_transfer.config import METHODS, TransferConfig
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.editing import language_model
from fm_gan_tf.style_transfer.editing.tables import TABLES_FILE, Tables
from fm_gan_tf.style_transfer.evaluation.comparing import FILE
from fm_gan_tf.style_transfer.evaluation.judging import Judge
from fm_gan_tf.style_transfer.methods.mle import DevMonitor
from fm_gan_tf.style_transfer.predictor import Predictor, Rewrite
from fm_gan_tf.style_transfer.settings import (
    COPY,
    Controls,
    Direction,
    JudgeSettings,
    Search,
    Source,
    StyleNames,
)
from fm_gan_tf.training import workers

load = Predictor


def _prepare_search(
    run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy | None = None
) -> Stage:
    if strategy:
        workers.wait_for_all(strategy)  # until the chief has stored the text
    tables = Tables.of_run(run)
    if not run.has(TABLES_FILE):
        run.write_arrays(TABLES_FILE, tables.to_arrays())
    return language_model.stage(run, corpus, tables)


def train(config: TransferConfig) -> Report | None:
    def fit(run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy) -> None:
        objective, settings, seed = METHODS[config.method].load(), config.settings, config.run.seed
        stages = [
            Stage(lambda: objective(corpus, settings, seed), settings.loop, "Training the network")
        ]
        if config.search.edit_search:
            stages.insert(0, _prepare_search(run, corpus, strategy))
        train_stages(run, stages, strategy)

    report = functools.partial(evaluate, search=config.search, judging=config.judge)
    return train_run(config, lambda: load_text(config.source), Corpus.load, fit, report)


def evaluate(run: RunFolder, search: Search, judging: JudgeSettings) -> Report:
    predictor, corpus = load(run), Corpus.load(run)
    search = predictor.settled(search)
    if search.edit_search:
        stage = _prepare_search(run, corpus)
        if not checkpoint_steps(run.path / language_model.FOLDER):
            train_stages(run, [stage])
    transfer = functools.partial(predictor.transfer, search=search)
    outputs = {style: transfer(corpus.test[style], 1 - style) for style in STYLES}
    run.write_all({f"{FILE}.{style}": to_text(rows) for style, rows in outputs.items()})
    judge = Judge(corpus, judging)
    metrics, copying = judge(outputs), judge(dict(enumerate(corpus.test)))
    lines = [judge.table({run.config["method"]: metrics, COPY: copying})]
    for style in STYLES:
        for before, after in zip(corpus.test[style][:3], outputs[style], strict=False):
            lines.append(f"\n{style}: {' '.join(before)}\n{1 - style}: {' '.join(after)}")
    metrics["validation_score"] = DevMonitor(corpus, transfer).measure()[0]["selection_score"]
    progress = Checkpoint.latest(run).progress
    run.write_json(METRICS_FILE, metrics | judge.facts | search.values | progress)
    return Report("\n".join(lines))


def predict(
    run: RunFolder,
    files: PredictFiles,
    reader: TextReader,
    direction: Direction,
    controls: Controls,
    search: Search,
) -> None:
    style = StyleNames.number(direction.target_style, run.settings)
    predictor, lines = load(run), reader.lines(files.input_file, "input_file")
    arguments = (search.beam_size, files.detokenize)
    if predictor.settled(search).edit_search:
        count = controls.num_candidates
        found = predictor.rewrites(lines, style, count, *arguments, search.strength, controls.keep)
        outputs = [_columns(each, controls) for each in found]
    else:
        outputs = predictor.network.predict(lines, style, *arguments)
    write_lines(files.output_file, outputs)


def _columns(rewrites: list[Rewrite], controls: Controls) -> str:
    if controls.num_candidates == 1 and not controls.confidence:
        return rewrites[0].text
    cells = [(text.replace("\t", " "), f"{confidence:.2f}") for text, confidence in rewrites]
    return "\t".join(cell for pair in cells for cell in pair[: 1 + controls.confidence])


def prepare_data(source: Source, folder: str) -> Report:
    """Writes the tokenised splits, as --data_dir reads them."""
    return storage.write_new(folder, load_text(source).files())


def export(run: RunFolder, settings: ExportSettings) -> Report:
    return export_model(load(run).model, run, settings)
