"""--mode=score and --mode=compare: any systems' transfers, under one judge."""

import dataclasses
import json
from collections.abc import Mapping

from fm_gan_tf import storage
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import split_paths
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png
from fm_gan_tf.tasks.style_transfer.config import CompareConfig, ScoreConfig
from fm_gan_tf.tasks.style_transfer.data.corpus import STYLES
from fm_gan_tf.tasks.style_transfer.evaluation.judging import Judge
from fm_gan_tf.tasks.style_transfer.evaluation.settings import COPY
from fm_gan_tf.tasks.style_transfer.evaluation.transfers import TransferFiles

_MARKERS = "osD^vP<>Xph"


def score(config: ScoreConfig) -> None:
    paths, style, files = config.files, config.target_style, TransferFiles(config)
    transfers, corpus = files.read(paths.input_file, "input_file", style), files.corpus
    if paths.reference_file:
        read = [files.read(p, "reference_file", style) for p in split_paths(paths.reference_file)]
        references = [[rows.get(s, []) for s in STYLES] for rows in read]
        corpus = dataclasses.replace(corpus, references=references)
    judge = Judge(corpus, config.judge)
    print(json.dumps(judge(transfers) | judge.facts, indent=1))


def compare(config: CompareConfig) -> None:
    settings, files = config.compare, TransferFiles(config)
    systems = {name: files.read(path, "inputs") for name, path in config.systems.items()}
    systems[COPY] = dict(enumerate(files.corpus.test))
    judge = Judge(files.corpus, config.judge)
    scores = {name: judge(transfers) for name, transfers in systems.items()}
    records = [{"system": name, **each} for name, each in scores.items()]
    outputs: dict[str, str | bytes] = {
        "compare.txt": judge.table(scores) + "\n",
        "compare.csv": records_to_csv(records),
        "compare.png": _plot(
            scores, "reference_bleu" if files.corpus.references else "source_bleu"
        ),
    }
    storage.write_folder(settings.output_dir, outputs)
    print(f"{judge.table(scores)}\n\nThe plot and compare.csv are in {settings.output_dir}.")


def _plot(scores: Mapping[str, Mapping[str, float]], bleu: str) -> bytes:
    figure = new_figure(8.5, 4.8)
    axes, handles = figure.subplots(), []
    for number, (name, point) in enumerate(scores.items()):
        marker = "k*" if name == COPY else _MARKERS[number % len(_MARKERS)]
        handles += axes.plot(point[bleu], point["accuracy"], marker, markersize=9)
    axes.set(xlabel=bleu.replace("_bleu", " BLEU"), ylabel="accuracy (%)")
    axes.grid(alpha=0.3)
    literal_legend(figure, handles, list(scores))
    return to_png(figure)
