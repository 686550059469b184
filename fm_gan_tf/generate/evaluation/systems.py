"""The things that --mode=compare sets side by side: runs, sample files and given curves."""

import dataclasses
import pathlib
from collections.abc import Mapping

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import chunks_of
from fm_gan_tf.generate.evaluation import sweep_files
from fm_gan_tf.generate.evaluation.given_curves import read_curve
from fm_gan_tf.generate.evaluation.texts import TextFiles
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.settings import GeneratorShape
from fm_gan_tf.messages import note
from fm_gan_tf.reports.systems import check_measured_at, check_scores
from fm_gan_tf.runs.run_folder import RunFolder

_LIKELIHOODS = ("nll_test", "nll_oracle")  # These need the model, so samples cannot show them.


@dataclasses.dataclass(frozen=True)
class System:
    samples: list[Rows]  # For each point. A given curve has none.
    given: list[dict[str, float]]  # For each point: what is known without scoring its samples.
    corpus: Corpus | None = None
    usual_value: float = 1.0  # Of the setting that its curve varies.


def system_in_file(path: str, files: TextFiles) -> System:
    # Samples are read a second time, which a pipe does not allow.
    is_pipe = path == "-" or pathlib.Path(path).is_fifo()
    if not is_pipe:
        curve = read_curve(files.reader.raw_lines(path, "inputs"), f"--inputs: {path}")
        if curve:
            return System([], curve)
    samples = [chunks_of(item) for item in files.reader.sentences(path, "inputs")]
    return System([samples], [{}])


def systems_of_run(name: str, run: RunFolder) -> dict[str, System]:
    """A system for each setting that the run was swept over."""
    corpus = Corpus.load(run)
    if not (run.path / sweep_files.RESULTS).exists():
        check_scores(run)
        note(f"{run.root} has no sweep, so it is a single point. --mode=sweep gives it a curve.")
        given = _only(run.metrics, "temperature", "latent_scale", *_LIKELIHOODS)
        return {name: System([evaluated_samples(run)], [given], corpus)}

    results = run.read_json(sweep_files.RESULTS)
    check_measured_at(results["step"], run, "sweep")
    trained_for = {"temperature": GeneratorShape.pick(run.settings).own_temperature}
    systems = {}
    for knob, points in results["curves"].items():
        systems[sweep_files.curve_name(name, knob)] = System(
            [run.read_rows(sweep_files.samples_file(knob, point[knob])) for point in points],
            [_only(point, knob, *_LIKELIHOODS) for point in points],
            corpus,
            trained_for.get(knob, 1.0),
        )
    return systems


def evaluated_samples(run: RunFolder) -> Rows:
    """Those of its last evaluation, which leaves samples.txt alone if the user has edited it."""
    return run.read_rows("samples.new.txt" if run.metrics.get("kept_edits") else "samples.txt")


def _only(scores: Mapping[str, float], *names: str) -> dict[str, float]:
    return {name: scores[name] for name in names if name in scores}
