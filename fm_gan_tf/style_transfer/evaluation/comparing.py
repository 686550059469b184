"""Any systems' transfers of the test text: scored, compared, or set out for people to rate."""

import dataclasses
import random
from collections.abc import Mapping
from typing import Any

from etils import epath

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import split_paths
from fm_gan_tf.messages import Report, UserError
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png
from fm_gan_tf.reports.rating import TRANSFER_CRITERIA, Item, SheetSettings, write_sheet
from fm_gan_tf.reports.systems import CompareSettings, run_at
from fm_gan_tf.style_transfer.config import Systems
from fm_gan_tf.style_transfer.data import sources
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.data.rewrites import Misaligned, RewriteReader
from fm_gan_tf.style_transfer.evaluation.judging import Judge
from fm_gan_tf.style_transfer.settings import COPY, JudgeSettings, ScoreFiles

FILE = "transfers"  # In a run. Its suffix is the style of the source.
_MARKERS = "osD^vP<>Xph"


class TransferFiles:
    def __init__(self, systems: Systems) -> None:
        self._reader = systems.source.reader
        self.runs = {}
        for name, path in systems.paths.items():
            run = run_at(path, "style_transfer")
            if run:
                self.runs[name] = run
        if self.runs and systems.text_of_first_run:
            self.corpus = Corpus.load(next(iter(self.runs.values())))
        else:
            self.corpus = sources.load_text(systems.source)
        self._rewrites = RewriteReader(self.corpus)

    def _rows(self, path: str, flag: str, test: Rows) -> Rows:
        lines = self._reader.raw_lines(path, flag)
        if self._reader.whole_lines:
            lines = [line.replace("\t", " ") for line in lines]
        lines = self._reader.column(lines, path, flag) or lines
        return self._rewrites.rows(lines, test, f"--{flag}: {path}")

    def read(self, path: str, flag: str, target_style: int | None = None) -> dict[int, Rows]:
        """A run; the pair PATH.0 and PATH.1; or one file, of `target_style` or else of both."""
        test = self.corpus.test
        styles = STYLES if target_style is None else (1 - target_style,)
        run = run_at(path, "style_transfer")
        if run:
            if not (run.path / f"{FILE}.1").exists():
                raise UserError(
                    f"--{flag}: {path} has no transfers yet. Run --mode=evaluate on it."
                )
            if [run.read_rows(f"data/sentiment.test.{s}") for s in STYLES] != test:
                raise UserError(f"--{flag}: {path} has other test sentences than the rest.")
            return {style: run.read_rows(f"{FILE}.{style}") for style in styles}
        if not _exists(path) and _exists(f"{path}.{styles[0]}"):
            return {style: self._rows(f"{path}.{style}", flag, test[style]) for style in styles}
        if target_style is not None:
            return {styles[0]: self._rows(path, flag, test[styles[0]])}
        try:
            rows = self._rows(path, flag, test[0] + test[1])
        except Misaligned as error:
            advice = "Name a pair without its .0 or .1; --mode=score also takes --target_style."
            raise UserError(f"{error} {advice}") from None
        return {0: rows[: len(test[0])], 1: rows[len(test[0]) :]}


def _exists(path: str) -> bool:
    return epath.Path(path).expanduser().exists()


def score(
    systems: Systems, paths: ScoreFiles, style: int | None, judging: JudgeSettings
) -> dict[str, Any]:
    files = TransferFiles(systems)
    transfers = files.read(paths.input_file, "input_file", style)
    corpus = files.corpus
    if paths.reference_file:
        references = []
        for path in split_paths(paths.reference_file):
            rows = files.read(path, "reference_file", style)
            references.append([rows.get(source_style, []) for source_style in STYLES])
        corpus = dataclasses.replace(corpus, references=references)
    judge = Judge(corpus, judging)
    return judge(transfers) | judge.facts


def compare(settings: CompareSettings, inputs: Systems, judging: JudgeSettings) -> Report:
    files = TransferFiles(inputs)
    systems = {name: files.read(path, "inputs") for name, path in inputs.paths.items()}
    systems[COPY] = dict(enumerate(files.corpus.test))
    judge = Judge(files.corpus, judging)
    scores = {name: judge(transfers) for name, transfers in systems.items()}
    records = [{"system": name, **each} for name, each in scores.items()]
    plot = _plot(scores, "reference_bleu" if files.corpus.references else "source_bleu")
    outputs: dict[str, str | bytes] = {"compare.csv": records_to_csv(records), "compare.png": plot}
    return settings.finish(Report(judge.table(scores), records, outputs), files.runs)


def _plot(scores: Mapping[str, Mapping[str, float]], bleu: str) -> bytes:
    figure = new_figure(8.5, 4.8)
    axes = figure.subplots()
    handles = []
    for number, (name, point) in enumerate(scores.items()):
        marker = "k*" if name == COPY else _MARKERS[number % len(_MARKERS)]
        handles += axes.plot(point[bleu], point["accuracy"], marker, markersize=9)
    axes.set(xlabel=bleu.replace("_bleu", " BLEU"), ylabel="accuracy (%)")
    axes.grid(alpha=0.3)
    literal_legend(figure, handles, list(scores))
    return to_png(figure)


def rating_sheet(settings: SheetSettings, systems: Systems) -> Report:
    """Every system is rated on the same test sentences."""
    files = TransferFiles(systems)
    test = files.corpus.test
    places = [(style, line) for style in STYLES for line in range(len(test[style]))]
    count = min(settings.num_samples, len(places))
    places = random.Random(settings.sample_seed).sample(places, count)
    items = []
    for name, path in systems.paths.items():
        rows = files.read(path, "inputs")
        for style, line in places:
            source = " ".join(test[style][line])
            text = " ".join(rows[style][line])
            items.append(Item(name, {"source": source, "target_style": 1 - style, "text": text}))
    return write_sheet(items, TRANSFER_CRITERIA, settings)
