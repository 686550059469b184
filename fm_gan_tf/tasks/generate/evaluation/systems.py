"""The things that --mode=compare sets side by side: runs, sample files and given curves."""

import dataclasses
import pathlib

from etils import epath

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.tasks.generate.evaluation.given_curves import read_curve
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
    # Samples are read a second time, which a pipe does not allow.
    is_pipe = path == "-" or pathlib.Path(path).is_fifo()
    if not is_pipe and (curve := read_curve(reader.raw_lines(path, "inputs"), f"--inputs: {path}")):
        return {name: System([], curve)}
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
