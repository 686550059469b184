"""The modes of the style_transfer task that train or apply one model."""

import functools

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.rows import Rows, to_text
from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader, write_items, write_lines
from fm_gan_tf.messages import Report, UserError
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.running import train_run
from fm_gan_tf.runs.stages import Stage, train_stages
from fm_gan_tf.style_transfer.config import TransferConfig
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.edits import language_model
from fm_gan_tf.style_transfer.edits.confidence import LEAST_SHARE_CHANGED
from fm_gan_tf.style_transfer.edits.stored import store_ranking
from fm_gan_tf.style_transfer.edits.tables import TABLES_FILE, Tables
from fm_gan_tf.style_transfer.evaluation.comparing import FILE
from fm_gan_tf.style_transfer.evaluation.judging import Judge
from fm_gan_tf.style_transfer.infill import bart
from fm_gan_tf.style_transfer.infill.editor import InfillEditor
from fm_gan_tf.style_transfer.infill.stored import store_confidence
from fm_gan_tf.style_transfer.learning.monitor import DEV_SENTENCES, DevMonitor
from fm_gan_tf.style_transfer.predictor import Predictor, Rewrite
from fm_gan_tf.style_transfer.settings import (
    COPY,
    INFILL,
    Controls,
    Direction,
    JudgeSettings,
    Search,
    Source,
    StyleNames,
    needs_the_edit_search,
)
from fm_gan_tf.training import workers
from fm_gan_tf.training.objective import Objective

load = Predictor

_EXAMPLES_OF_A_STYLE = 3
_DEV_SENTENCES_OF_INFILL = 100  # Of each style. It writes far more slowly than the network.


def train(config: TransferConfig) -> Report | None:
    def train_models(run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy) -> None:
        workers.wait_for_all(strategy)  # The chief has to store the text first.
        stages_of = _infill_stages if config.method == INFILL else _network_stages
        train_stages(run, stages_of(config, run, corpus), strategy)

    if config.method == INFILL:
        bart.check_extra()
    report = functools.partial(evaluate, search=config.search, judging=config.judge)
    return train_run(config, lambda: load_text(config.source), Corpus.load, train_models, report)


def _network_stages(config: TransferConfig, run: RunFolder, corpus: Corpus) -> list[Stage]:
    stages = []
    if config.search.edit_search:
        stages.append(language_model.stage(run, corpus, _stored_tables(run)))
    objective = config.recipe.load().Training
    build = functools.partial(objective, corpus, config.settings, config.run.seed)
    return [*stages, Stage(build, config.settings, "Training the network")]


def _infill_stages(config: TransferConfig, run: RunFolder, corpus: Corpus) -> list[Stage]:
    bart.store(run, config.values["pretrained_model"])
    tables = _stored_tables(run)
    objective = config.recipe.load().Training

    def build() -> Objective:
        return objective(corpus, tables, bart.load(run), config.settings, config.run.seed)

    return [Stage(build, config.settings, "Training the pretrained model")]


def _stored_tables(run: RunFolder) -> Tables:
    tables = Tables.of_run(run)
    if not run.has(TABLES_FILE):
        run.write_arrays(TABLES_FILE, tables.to_arrays())
    return tables


def evaluate(run: RunFolder, search: Search, judging: JudgeSettings) -> Report:
    search = search.settled(run.settings)
    predictor = Predictor(run)
    corpus = Corpus.load(run)
    dev_sentences = DEV_SENTENCES
    if run.config["method"] == INFILL:
        assert isinstance(predictor.editor, InfillEditor)
        store_confidence(run, predictor.editor.confidence)
        dev_sentences = _DEV_SENTENCES_OF_INFILL
    elif search.edit_search:
        if not language_model.is_trained(run):
            train_stages(run, [language_model.stage(run, corpus, _stored_tables(run))])
        store_ranking(run)

    transfer = functools.partial(predictor.transfer, search=search)
    outputs = {style: transfer(corpus.test[style], 1 - style) for style in STYLES}
    run.write_all({f"{FILE}.{style}": to_text(rows) for style, rows in outputs.items()})
    judge = Judge(corpus, judging)
    metrics = judge(outputs)
    copying = judge(dict(enumerate(corpus.test)))
    lines = [judge.table({run.config["method"]: metrics, COPY: copying})]
    for style in STYLES:
        lines += _examples(corpus.test[style], outputs[style], style)
    if search.edit_search:
        lines.append(f"\n{verdict(metrics['changed'])}")

    on_dev_text, _ = DevMonitor(corpus, transfer, dev_sentences).measure()
    metrics["validation_score"] = on_dev_text["selection_score"]
    progress = Checkpoint.latest(run).progress
    run.write_json(METRICS_FILE, metrics | judge.facts | search.values | progress)
    return Report("\n".join(lines))


def _examples(sources: Rows, outputs: Rows, style: int) -> list[str]:
    """The first few sentences that were changed."""
    examples = []
    for before, after in zip(sources, outputs, strict=True):
        if after != before:
            examples.append(f"\n{style}: {' '.join(before)}\n{1 - style}: {' '.join(after)}")
    return examples[:_EXAMPLES_OF_A_STYLE]


def verdict(percent_changed: float) -> str:
    said = (
        f"It changed {percent_changed:.1f}% of the test lines, and returned the rest as they were."
    )
    if percent_changed >= 100 * LEAST_SHARE_CHANGED:
        return said
    return (
        f"{said}\nThis run cannot rewrite these styles: it does little more than copy its input. "
        "It needs styles that differ in a few words, thousands of lines of each, and time to "
        "train on them."
    )


def predict(
    run: RunFolder,
    files: PredictFiles,
    reader: TextReader,
    direction: Direction,
    controls: Controls,
    search: Search,
) -> None:
    style = StyleNames.number(direction.target_style, run.settings)
    search = search.settled(run.settings)
    if not search.edit_search:
        for flag, default in Controls().values.items():
            if controls.values[flag] != default:
                raise needs_the_edit_search(flag)
    predictor = Predictor(run)
    lines = reader.lines(files.input_file, "input_file")
    if not search.edit_search:
        outputs = predictor.network.predict(lines, style, search.beam_size, files.detokenize)
        write_items(files.output_file, outputs)
        return
    found = predictor.rewrites(
        lines,
        style,
        num_candidates=controls.num_candidates,
        beam_size=search.beam_size,
        detokenize=files.detokenize,
        strength=search.strength,
        keep=controls.keep,
    )
    if controls.num_candidates == 1 and not controls.confidence:
        write_items(files.output_file, [best.text for (best,) in found])
    else:
        write_lines(files.output_file, [_table_row(rewrites, controls) for rewrites in found])


def _table_row(rewrites: list[Rewrite], controls: Controls) -> str:
    """Every row has as many cells, as readers of tables expect."""
    cells = []
    for text, confidence in rewrites:
        cells.append(text.replace("\t", " "))
        if controls.confidence:
            cells.append(f"{confidence:.2f}")
    width = controls.num_candidates * len(cells) // len(rewrites)
    cells += [""] * (width - len(cells))
    return to_csv([cells], "\t").removesuffix("\n")


def prepare_data(source: Source, folder: str) -> Report:
    """Writes the tokenised splits, as --data_dir reads them."""
    return storage.write_new(folder, load_text(source).files())


def export(run: RunFolder, settings: ExportSettings) -> Report:
    if run.config["method"] == INFILL:
        raise UserError(
            "An infill run rewrites by a search, so no one model can be exported. Its folder holds "
            "all that it needs: copy that, and open it with fm_gan_tf.load."
        )
    return export_model(Predictor(run).model, run, settings)
