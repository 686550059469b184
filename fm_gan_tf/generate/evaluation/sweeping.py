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
from fm_gan_tf.generate.evaluation.systems import (
    FOLDER,
    RESULTS,
    curve_name,
    samples_file,
)
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.messages import Report
from fm_gan_tf.metrics import bleu
from fm_gan_tf.metrics.curves import crossing
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder, to_json
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.storage import Content


def sweep(run: RunFolder, settings: SweepSettings, judges: Judges) -> Report:
    results, lines = _measure(run, Judge(run), settings, judges), []
    for knob, points in results["curves"].items():
        rows = {f"{point[knob]:g}": point for point in points}
        lines += [display.score_table(rows | {REAL: results["real"]}, knob), ""]
    for metric, temperature in results["temperature_matching_real"].items():
        where = "no temperature swept" if temperature is None else f"temperature {temperature:.3f}"
        lines.append(f"{display.label(metric)} equals real text's at {where}.")
    lines.append(f"Plots, sweep.csv and samples are in {run.path / FOLDER}.")
    plots = (name for name in run.files() if name.startswith(FOLDER) and name.endswith(".png"))
    files = {name.removeprefix(f"{FOLDER}/"): (run.path / name).read_bytes() for name in plots}
    return Report("\n".join(lines), itertools.chain(*results["curves"].values()), files)


def _measure(
    run: RunFolder, judge: Judge, settings: SweepSettings, judges: Judges
) -> dict[str, Any]:
    temperatures = settings.numbers("temperatures")
    places = [("temperature", value) for value in temperatures]
    places += [("top_p", value) for value in settings.numbers("top_ps")] if settings.top_ps else []
    if judge.generator.model.latent_size:
        places += [("latent_scale", value) for value in settings.numbers("latent_scales")]
    models = ModelScorer(judges, judge.corpus.test, lambda: judge.corpus)
    likelihoods = judge.test_likelihoods(temperatures)
    drawn: dict[tuple[str, float], Rows] = {}
    curves: dict[str, list[dict[str, float]]] = {}
    for knob, value in tqdm(places, unit="point", disable=None):
        still = {"temperature": float(knob == "top_p")}  # z is swept under argmax
        sampling = Sampling.pick({**vars(settings), **still, knob: value})
        samples = drawn[knob, value] = judge.generator.sample(sampling)
        scores = models.add_to(judge(samples), samples)
        point = {knob: value} | scores.summary()
        point |= likelihoods.get(value, {}) if knob == "temperature" else {}
        curves.setdefault(knob, []).append(point)
    points = curves["temperature"]
    rows, scores = judge.real(settings.num_samples)
    models.add_to(scores, rows)
    if models.lm:
        # Of the test text, since the scoring model has learned these very sentences.
        scores.by_sentence["lm_score"] = models.lm.forward(judge.corpus.test)
    real = scores.summary()
    results = {
        "settings": vars(settings),
        "step": Checkpoint.latest(run).progress["step"],
        "scoring_model": None,
        **models.names,
        "curves": curves,
        "real": real,
        "temperature_matching_real": {  # Appendix D
            metric: crossing(temperatures, [point[metric] for point in points], real[metric])
            for metric in (f"bleu_{n}" for n in bleu.ORDERS)
        },
    }
    _save(run, results, drawn)
    return results


def _save(run: RunFolder, results: dict[str, Any], drawn: dict[tuple[str, float], Rows]) -> None:
    curves, real = results["curves"], results["real"]
    every = [point for points in curves.values() for point in points]
    systems = {curve_name(run.config["method"], knob): points for knob, points in curves.items()}
    plots = {
        name: display.plot(systems | {REAL: [real]}, plane)
        for name, plane in display.planes(bleu.ORDERS).items()
        if any({plane.quality, plane.diversity} <= point.keys() for point in every)
    }
    files: dict[str, Content] = {
        **{samples_file(*place): to_text(samples) for place, samples in drawn.items()},
        **{f"{FOLDER}/{name}.png": png for name, png in plots.items()},
        f"{FOLDER}/sweep.csv": records_to_csv([*every, {"temperature": "real"} | real]),
        RESULTS: to_json(results),
    }
    run.write_all(files)
    run.remove([name for name in run.files() - files.keys() if name.startswith(f"{FOLDER}/")])
    with Summaries(run, FOLDER) as summaries:
        for ((knob, value), samples), point in zip(drawn.items(), every, strict=True):
            step = round(100 * value)
            summaries.scalars({f"by_{knob}/{name}": x for name, x in point.items()}, step)
            summaries.text(f"by_{knob}/samples", map(" ".join, samples[:10]), step)
        for name, png in plots.items():
            summaries.image(f"curves/{name}", png, 0)
