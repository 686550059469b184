"""--mode=sweep: a generator's quality against its diversity, over a range of temperatures."""

import itertools
from typing import Any

from tqdm import tqdm

from fm_gan_tf.data.rows import Rows, to_text
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.generate.evaluation.config import REAL, Judges, SweepSettings
from fm_gan_tf.generate.evaluation.judging import Judge
from fm_gan_tf.generate.evaluation.scoring import ModelScorer
from fm_gan_tf.generate.evaluation.sweep_files import FOLDER, RESULTS, curve_name, samples_file
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.messages import Report
from fm_gan_tf.metrics import bleu
from fm_gan_tf.metrics.curves import crossing
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder, to_json
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.storage import Content

Place = tuple[str, float]  # The setting that is varied, and its value.
_SAMPLES_LOGGED = 10


def sweep(run: RunFolder, settings: SweepSettings, judges: Judges) -> Report:
    results, drawn = _measure(run, settings, judges)
    plots = _plots(run, results)
    _save(run, results, drawn, plots)
    _log(run, results, drawn, plots)

    lines = []
    for knob, points in results["curves"].items():
        rows = {f"{point[knob]:g}": point for point in points}
        lines += [display.score_table(rows | {REAL: results["real"]}, knob), ""]
    for metric, temperature in results["temperature_matching_real"].items():
        where = "no temperature swept" if temperature is None else f"temperature {temperature:.3f}"
        lines.append(f"{display.label(metric)} equals real text's at {where}.")
    lines.append(f"Plots, sweep.csv and samples are in {run.path / FOLDER}.")
    files = {f"{name}.png": png for name, png in plots.items()}
    return Report("\n".join(lines), _every_point(results), files)


def _measure(
    run: RunFolder, settings: SweepSettings, judges: Judges
) -> tuple[dict[str, Any], dict[Place, Rows]]:
    """What sweep.json holds, and the samples."""
    judge = Judge(run)
    places = _places(settings, has_z=bool(judge.generator.model.latent_size))
    models = ModelScorer(judges, judge.corpus.test, judge.generator.tokenizer, lambda: judge.corpus)
    temperatures = settings.numbers("temperatures")
    likelihoods = judge.test_likelihoods(temperatures)
    drawn = {}
    curves: dict[str, list[dict[str, float]]] = {}
    for knob, value in tqdm(places, unit="point", disable=None):
        samples = judge.generator.sample(_sampling(settings, knob, value))
        drawn[knob, value] = samples
        point = {knob: value} | models.add_to(judge(samples), samples).summary()
        if knob == "temperature":
            point |= likelihoods.get(value, {})
        curves.setdefault(knob, []).append(point)

    real = _score_real_text(judge, models, settings.num_samples)
    matching = {}  # Appendix D of Caccia et al.
    for n in bleu.ORDERS:
        values = [point[f"bleu_{n}"] for point in curves["temperature"]]
        matching[f"bleu_{n}"] = crossing(temperatures, values, real[f"bleu_{n}"])
    results = {
        "settings": vars(settings),
        "step": Checkpoint.latest(run).progress["step"],
        "scoring_model": None,
        **models.names,
        "curves": curves,
        "real": real,
        "temperature_matching_real": matching,
    }
    return results, drawn


def _places(settings: SweepSettings, has_z: bool) -> list[Place]:
    places = [("temperature", value) for value in settings.numbers("temperatures")]
    if settings.top_ps:
        places += [("top_p", value) for value in settings.numbers("top_ps")]
    if has_z:
        places += [("latent_scale", value) for value in settings.numbers("latent_scales")]
    return places


def _sampling(settings: SweepSettings, knob: str, value: float) -> Sampling:
    """Top-p is swept at temperature 1, and the scale of z with greedy decoding."""
    temperatures = {"temperature": value, "top_p": 1.0, "latent_scale": 0.0}
    return Sampling.pick(vars(settings) | {"temperature": temperatures[knob], knob: value})


def _score_real_text(judge: Judge, models: ModelScorer, count: int) -> dict[str, float]:
    rows, scores = judge.real(count)
    models.add_to(scores, rows)
    if models.lm:
        # The scoring model has learned these very sentences, so it is given the test text.
        scores.by_sentence["lm_score"] = models.lm.forward(judge.corpus.test)
    return scores.summary()


def _every_point(results: dict[str, Any]) -> list[dict[str, float]]:
    return list(itertools.chain(*results["curves"].values()))


def _plots(run: RunFolder, results: dict[str, Any]) -> dict[str, bytes]:
    systems = {}
    for knob, points in results["curves"].items():
        systems[curve_name(run.config["method"], knob)] = points
    systems[REAL] = [results["real"]]
    plots = {}
    for name, plane in display.planes(bleu.ORDERS).items():
        if any({plane.quality, plane.diversity} <= set(point) for point in _every_point(results)):
            plots[name] = display.plot(systems, plane)
    return plots


def _save(
    run: RunFolder, results: dict[str, Any], drawn: dict[Place, Rows], plots: dict[str, bytes]
) -> None:
    """Replaces the run's earlier sweep."""
    files: dict[str, Content] = {}
    for place, samples in drawn.items():
        files[samples_file(*place)] = to_text(samples)
    for name, png in plots.items():
        files[f"{FOLDER}/{name}.png"] = png
    real = {"temperature": "real"} | results["real"]
    files[f"{FOLDER}/sweep.csv"] = records_to_csv([*_every_point(results), real])
    files[RESULTS] = to_json(results)
    run.write_all(files)
    run.remove([name for name in run.files() - files.keys() if name.startswith(f"{FOLDER}/")])


def _log(
    run: RunFolder, results: dict[str, Any], drawn: dict[Place, Rows], plots: dict[str, bytes]
) -> None:
    """For TensorBoard, whose steps are whole numbers: here, hundredths of the swept setting."""
    with Summaries(run, FOLDER) as summaries:
        for knob, points in results["curves"].items():
            for point in points:
                step = round(100 * point[knob])
                summaries.scalars({f"by_{knob}/{name}": point[name] for name in point}, step)
                samples = drawn[knob, point[knob]][:_SAMPLES_LOGGED]
                summaries.text(f"by_{knob}/samples", map(" ".join, samples), step)
        for name, png in plots.items():
            summaries.image(f"curves/{name}", png, 0)
