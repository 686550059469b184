"""The things that --mode=compare sets side by side: runs, sample files and given curves."""

import dataclasses
import math
import pathlib
import random
import re
from collections.abc import Mapping

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tables import Table
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import Report, UserError, note
from fm_gan_tf.reports.rating import SAMPLE_CRITERIA, Item, SheetSettings, write_sheet
from fm_gan_tf.tasks.generate.evaluation.scoring import TextFiles
from fm_gan_tf.tasks.modes import run_at
from fm_gan_tf.training.run_folder import METRICS_FILE, RunFolder

FOLDER = "sweep"
RESULTS = f"{FOLDER}/sweep.json"


def samples_file(knob: str, value: float) -> str:
    return f"{FOLDER}/samples-{knob}-{value}.txt"


def curve_name(system: str, knob: str) -> str:
    return system if knob == "temperature" else f"{system}, scale of z"


_AXIS = re.compile(r"(self_)?bleu_\d|(reverse_)?lm_score|nll_(oracle|test)")
_KNOBS = ("temperature", "latent_scale")


def _is_measure(name: str) -> bool:
    return name in _KNOBS or bool(_AXIS.fullmatch(name))


def _are_headings(names: list[str]) -> bool:
    return "text" not in names and sum(map(_is_measure, names)) >= 2


def _number(name: str, cell: str) -> float | None:
    """A comma is a decimal mark, except in a count."""
    if name.startswith("num_"):
        cell = re.sub(r"[,.\s](?=\d{3}\b)", "", cell)
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return value / (100 if cell.endswith("%") else 1) if math.isfinite(value) else None


def read_curve(lines: list[str], source: str) -> list[dict[str, float]] | None:
    """None if the file has no such headings."""
    if not (table := Table.find(lines, source, _are_headings)):
        return None
    records = [(n, row) for n, row in table.records() if row.get("temperature") != "real"]
    for name in ("system", "model", "method"):
        if len({row.get(name) for _, row in records} - {""}) > 1:
            raise UserError(f"{source} has rows of more than one {name}. Give each its own file.")
    points, remarks = [], set()
    for number, row in records:
        point = {}
        for name, cell in row.items():
            if (value := _number(name, cell)) is not None:
                point[name] = value
            elif cell and _is_measure(name):
                raise UserError(f"{source}, row {number}, has {cell!r} under {name}, not a number.")
            elif cell:
                remarks.add(name)
        points.append(point)
    if remarks:
        note(f"{source} has text that is left out, under: {', '.join(sorted(remarks))}.")
    if not points:
        raise UserError(f"{source} has headings, but no rows.")
    return points


# What a sweep knows that its samples cannot show.
_FROM_SWEEP = ("temperature", "latent_scale", "nll_test", "nll_oracle")


@dataclasses.dataclass(frozen=True)
class System:
    samples: list[Rows]  # for each point; none for a given curve
    given: list[dict[str, float]]  # for each point
    corpus: Corpus | None = None


def read_system(path: str, files: TextFiles) -> System:
    # Samples are read a second time, which a pipe does not allow.
    is_pipe = path == "-" or pathlib.Path(path).is_fifo()
    lines = [] if is_pipe else files.reader.raw_lines(path, "inputs")
    if curve := read_curve(lines, f"--inputs: {path}"):
        return System([], curve)
    return System([list(files.samples(path, "inputs"))], [{}])


def systems_of_run(name: str, run: RunFolder, files: TextFiles) -> dict[str, System]:
    """One system, or two for a run that was also swept over the scale of z."""
    if not (run.path / RESULTS).exists():
        note(f"{run.root} has no sweep, so it is a single point. --mode=sweep gives it a curve.")
        given = {metric: x for metric, x in run.metrics.items() if metric in _FROM_SWEEP}
        samples = files.retokenised(run.read_rows("samples.txt"))
        return {name: System([samples], [given], Corpus.load(run))}
    results = run.read_json(RESULTS)
    measured = run.metrics if (run.path / METRICS_FILE).exists() else results
    if measured["step"] != results["step"]:
        note(f"Warning: {run.path} has trained further since its sweep.")
    corpus = Corpus.load(run)
    return {
        curve_name(name, knob): System(
            [files.retokenised(run.read_rows(samples_file(knob, p[knob]))) for p in points],
            [{metric: p[metric] for metric in _FROM_SWEEP if metric in p} for p in points],
            corpus,
        )
        for knob, points in results["curves"].items()
    }


def rating_sheet(settings: SheetSettings, reader: TextReader, systems: Mapping[str, str]) -> Report:
    """Generated sentences for people to rate, as in Table 2 of Chen et al."""
    rng, items = random.Random(settings.sample_seed), []
    for name, path in systems.items():
        if run := run_at(path, "generate"):
            rows = run.read_rows("samples.txt")
        else:
            rows = [line.split() for line in reader.lines(path, "inputs")]
        lines = list(map(" ".join, rows))
        chosen = rng.sample(lines, min(settings.num_samples, len(lines)))
        items += [Item(name, {"text": line}) for line in chosen]
    return write_sheet(items, SAMPLE_CRITERIA, settings)
