"""--mode=score and --mode=compare: any systems' transfers, under one judge."""

import dataclasses
import json
from collections.abc import Mapping

from fm_gan_tf import storage
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import parse_inputs
from fm_gan_tf.tasks.style_transfer.corpus import STYLES
from fm_gan_tf.tasks.style_transfer.judging import COPY, Judge
from fm_gan_tf.tasks.style_transfer.settings import (
    CompareSettings,
    Direction,
    JudgeSettings,
    ScoreFiles,
)
from fm_gan_tf.tasks.style_transfer.transfers import TransferFiles
from fm_gan_tf.training.figures import literal_legend, new_figure, to_png

_MARKERS = "osD^vP<>Xph"


def score(options: Options) -> None:
    paths, judging = options.take(ScoreFiles), options.take(JudgeSettings)
    style, files = options.take(Direction).target_style, TransferFiles(options, [paths.input_file])
    transfers, corpus = files.read(paths.input_file, "input_file", style), files.corpus
    if paths.reference_file:
        read = [
            files.read(p.strip(), "reference_file", style) for p in paths.reference_file.split(",")
        ]
        references = [[rows.get(s, []) for s in STYLES] for rows in read]
        corpus = dataclasses.replace(corpus, references=references)
    judge = Judge(corpus, judging)
    print(json.dumps(judge(transfers) | judge.facts, indent=1))


def compare(options: Options) -> None:
    settings, judging = options.take(CompareSettings), options.take(JudgeSettings)
    inputs = parse_inputs(settings.inputs, reserved=COPY)
    files = TransferFiles(options, list(inputs.values()))
    systems = {name: files.read(path, "inputs") for name, path in inputs.items()}
    systems[COPY] = dict(enumerate(files.corpus.test))
    judge = Judge(files.corpus, judging)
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
