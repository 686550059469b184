"""The modes of the style_transfer task that train or apply one model."""

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import write_lines
from fm_gan_tf.tasks.style_transfer.config import (
    METHODS,
    EvaluateConfig,
    PredictConfig,
    PrepareConfig,
    TransferConfig,
)
from fm_gan_tf.tasks.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.data.sources import load_text
from fm_gan_tf.tasks.style_transfer.evaluation.judging import Judge
from fm_gan_tf.tasks.style_transfer.evaluation.settings import COPY, Controls, JudgeSettings, Search
from fm_gan_tf.tasks.style_transfer.evaluation.transfers import FILE
from fm_gan_tf.tasks.style_transfer.predictor import TABLES_FILE, Predictor, Rewrite
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.config import ExportConfig
from fm_gan_tf.training.export import export_model
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.running import train_run

load = Predictor


def train(config: TransferConfig) -> RunFolder:
    def fit(run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy) -> None:
        objective, settings = METHODS[config.method].load(), config.settings
        loop.train(lambda: objective(corpus, settings, config.run.seed), run, settings, strategy)

    def report(run: RunFolder, _: Corpus) -> None:
        _report(run, config.search, config.judge)
        print()

    return train_run(config, lambda: load_text(config.source), fit, report)


def _report(run: RunFolder, search: Search, judging: JudgeSettings) -> None:
    predictor, corpus = load(run), Corpus.load(run)
    search = predictor.settled(search)
    if search.edit_search and not run.has(TABLES_FILE):
        run.write_arrays(TABLES_FILE, predictor.tables.to_arrays())
    outputs = {s: predictor.transfer(corpus.test[s], 1 - s, search) for s in STYLES}
    for style, rows in outputs.items():
        run.write(f"{FILE}.{style}", to_text(rows))
    judge = Judge(corpus, judging)
    metrics = judge(outputs)
    print(judge.table({run.config["method"]: metrics, COPY: judge(dict(enumerate(corpus.test)))}))
    for style in STYLES:
        for before, after in zip(corpus.test[style][:3], outputs[style], strict=False):
            print(f"\n{style}: {' '.join(before)}\n{1 - style}: {' '.join(after)}")
    run.write_json(
        "metrics.json", metrics | judge.facts | vars(search) | Checkpoint.latest(run).progress
    )


def evaluate(config: EvaluateConfig) -> None:
    _report(config.run, config.search, config.judge)


def predict(config: PredictConfig) -> None:
    predictor, files, search, controls = (
        load(config.run),
        config.files,
        config.search,
        config.controls,
    )
    lines = config.reader.lines(files.input_file, "input_file")
    style, arguments = config.target_style, (search.beam_size, files.detokenize)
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


def prepare_data(config: PrepareConfig) -> None:
    """Writes the tokenised splits, as --data_dir reads them."""
    files = load_text(config.source).files()
    print(*storage.write_folder(config.output_dir, files, replace=False), sep="\n")


def export(config: ExportConfig) -> None:
    export_model(load(config.run).model, config)
