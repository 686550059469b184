"""--mode=sweep: a generator's quality against its diversity, over a range of temperatures."""

from typing import Any

from tqdm import tqdm

from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.messages import UserError
from fm_gan_tf.metrics import bleu
from fm_gan_tf.metrics.curves import crossing
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import open_run
from fm_gan_tf.tasks.generate import display
from fm_gan_tf.tasks.generate.corpus import Rows, to_text
from fm_gan_tf.tasks.generate.evaluation_settings import LmScoreSettings, Sampling, SweepSettings
from fm_gan_tf.tasks.generate.judging import Judge
from fm_gan_tf.tasks.generate.scoring import lm_scorer, take_lm_settings
from fm_gan_tf.tasks.generate.settings import METHODS
from fm_gan_tf.tasks.generate.sweep_files import FOLDER, RESULTS, samples_file
from fm_gan_tf.training.checkpoints import training_progress
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.summaries import Summaries


def sweep(options: Options) -> None:
    settings, lm_settings = options.take(SweepSettings), take_lm_settings(options)
    if settings.num_samples < 2:
        raise UserError("--num_samples must be at least 2 for Self-BLEU.")
    run = open_run(options, METHODS)
    results = run_sweep(run, settings, lm_settings)
    rows = {f"{point['temperature']:g}": point for point in results["points"]}
    print(display.score_table(rows | {display.REAL: results["real"]}, "temperature"), "", sep="\n")
    for metric, temperature in results["temperature_matching_real"].items():
        where = "no temperature swept" if temperature is None else f"temperature {temperature:.3f}"
        print(f"{display.label(metric)} equals real text's at {where}.")
    print(f"Plots, sweep.csv and samples are in {run.path / FOLDER}.")


def run_sweep(
    run: RunFolder, settings: SweepSettings, lm_settings: LmScoreSettings
) -> dict[str, Any]:
    temperatures, judge = settings.values(), Judge(run)
    models = lm_scorer(judge.corpus, lm_settings) if lm_settings.lm_scores else None
    likelihoods = judge.test_likelihoods(temperatures)
    drawn, points = {}, []
    for temperature in tqdm(temperatures, unit="temperature", disable=None):
        sampling = Sampling.pick({**vars(settings), "temperature": temperature})
        samples = drawn[temperature] = judge.generator.sample(sampling)
        scores = judge(samples)
        if models:
            models.add_to(scores, samples)
        points.append(
            {"temperature": temperature} | scores.summary() | likelihoods.get(temperature, {})
        )
    rows, scores = judge.real(settings.num_samples)
    if models:
        models.add_to(scores, rows)
        # Of the test text, since the scoring model has learned these very sentences.
        scores.by_sentence["lm_score"] = models.forward(judge.corpus.test)
    real = scores.summary()
    results = {
        "settings": vars(settings),
        "step": training_progress(run)["step"],
        "scoring_model": models and models.identity,
        "points": points,
        "real": real,
        "temperature_matching_real": {  # Appendix D
            metric: crossing(temperatures, [point[metric] for point in points], real[metric])
            for metric in (f"bleu_{n}" for n in bleu.ORDERS)
        },
    }
    _save(run, results, drawn)
    return results


def _save(run: RunFolder, results: dict[str, Any], drawn: dict[float, Rows]) -> None:
    folder, points = run.path / FOLDER, results["points"]
    for pattern in ("sweep.json", "samples-*.txt", "lm.png", "events.out.tfevents.*"):
        for outdated in folder.glob(pattern):
            outdated.unlink()
    systems = {run.config["method"]: points, display.REAL: [results["real"]]}
    run.write(
        f"{FOLDER}/sweep.csv", records_to_csv([*points, {"temperature": "real"} | results["real"]])
    )
    with Summaries(run, FOLDER) as summaries:
        for point in points:
            temperature = point["temperature"]
            step, samples = round(100 * temperature), drawn[temperature]
            run.write(samples_file(temperature), to_text(samples))
            summaries.scalars({f"sweep/{name}": value for name, value in point.items()}, step)
            summaries.text("sweep/samples", map(" ".join, samples[:10]), step)
        for name, plane in display.planes(bleu.ORDERS).items():
            if plane.quality in points[-1] and plane.diversity in points[-1]:
                png = display.plot(systems, plane)
                run.write(f"{FOLDER}/{name}.png", png)
                summaries.image(f"sweep/{name}_curve", png, 0)
    run.write_json(RESULTS, results)  # last, since it says that the rest is there
