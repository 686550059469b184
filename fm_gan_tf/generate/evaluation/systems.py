"""The things that --mode=compare sets side by side: runs, sample files and given curves."""

import dataclasses
import pathlib

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.generate.evaluation.given_curves import read_curve
from fm_gan_tf.generate.evaluation.scoring import TextFiles
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import note
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder

FOLDER = "sweep"
RESULTS = f"{FOLDER}/sweep.json"


def samples_file(knob: str, value: float) -> str:
    return f"{FOLDER}/samples-{knob}-{value}.txt"


def curve_name(system: str, knob: str) -> str:
    return system + {"latent_scale": ", scale of z", "top_p": ", top-p"}.get(knob, "")


# What a sweep knows that its samples cannot show.
_FROM_SWEEP = ("temperature", "latent_scale", "top_p", "nll_test", "nll_oracle")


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
    return System([[line.split() for line in files.samples(path, "inputs")]], [{}])


def systems_of_run(name: str, run: RunFolder) -> dict[str, System]:
    """A system for each setting that the run was swept over."""
    if not (run.path / RESULTS).exists():
        note(f"{run.root} has no sweep, so it is a single point. --mode=sweep gives it a curve.")
        given = {metric: x for metric, x in run.metrics.items() if metric in _FROM_SWEEP}
        given.pop("top_p", None)
        samples = run.read_rows("samples.txt")
        return {name: System([samples], [given], Corpus.load(run))}
    results = run.read_json(RESULTS)
    measured = run.metrics if (run.path / METRICS_FILE).exists() else results
    if measured["step"] != results["step"]:
        note(f"Warning: {run.path} has trained further since its sweep.")
    corpus = Corpus.load(run)
    return {
        curve_name(name, knob): System(
            [run.read_rows(samples_file(knob, p[knob])) for p in points],
            [{metric: p[metric] for metric in _FROM_SWEEP if metric in p} for p in points],
            corpus,
        )
        for knob, points in results["curves"].items()
    }
