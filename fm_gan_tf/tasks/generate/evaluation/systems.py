"""The things that --mode=compare sets side by side: runs, sample files and given curves."""

import csv
import dataclasses
import math
from collections.abc import Iterable

from etils import epath

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.tasks.generate.evaluation.scoring import TextFiles
from fm_gan_tf.tasks.generate.evaluation.sweep_files import RESULTS, curve_name, samples_file
from fm_gan_tf.training.run_folder import RunFolder

# What a sweep knows that its samples cannot show.
_FROM_SWEEP = ("temperature", "latent_scale", "nll_test", "nll_oracle")


@dataclasses.dataclass(frozen=True)
class System:
    samples: list[Rows]  # for each point; none for a given curve
    given: list[dict[str, float]]  # for each point
    corpus: Corpus | None = None


def load_systems(name: str, path: str, files: TextFiles, reader: TextReader) -> dict[str, System]:
    """One system, or two for a run that was also swept over the scale of z."""
    if epath.Path(path).expanduser().is_dir():
        return _from_run(name, RunFolder.open(path, "generate", flag="inputs"), files)
    if path.lower().endswith(".csv"):
        return {name: System([], _read_curve(path, reader.lines(path, "inputs")))}
    return {name: System([list(files.samples(path, "inputs"))], [{}])}


def _from_run(name: str, run: RunFolder, files: TextFiles) -> dict[str, System]:
    if not (run.path / RESULTS).exists():
        raise UserError(f"--inputs: {run.path} has no sweep yet. Run --mode=sweep on it first.")
    results = run.read_json(RESULTS)
    measured = run.read_json("metrics.json") if (run.path / "metrics.json").exists() else results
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


def _read_curve(path: str, lines: Iterable[str]) -> list[dict[str, float]]:
    """A row for each point, under headings as in sweep.csv."""
    points = []
    for number, row in enumerate(csv.DictReader(filter(str.strip, lines), restval=""), 2):
        if row.get("temperature") == "real":
            continue
        try:
            points.append({name.strip(): float(cell) for name, cell in row.items() if cell.strip()})
            if not all(map(math.isfinite, points[-1].values())):
                raise ValueError
        except (ValueError, AttributeError):
            raise UserError(
                f"--inputs: {path}, row {number}, must hold a number for each heading, with "
                "commas between them."
            ) from None
    return points
