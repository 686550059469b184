"""Does exact transport train a generator of text better than entropic transport?

The default recipe is trained on coco with plans from smooth to exact, for the extractor and for
the generator in turn, while the other keeps the default's plan, and then for both. The score is
the Fréchet distance from test text, over cooled MLE's at the same fluency, so lower is better.

It shares its start and its judges with `coverage`, and needs the judges extra. Each run resumes
from its checkpoint, and each score is stored as soon as it is known.
"""

import dataclasses
import json

import numpy as np

from fm_gan_tf.generate.feature_gan import Transport, fmd_critic
from fm_gan_tf.generate.recipes import fm_gan_cooled
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.metrics.text_scores import TextScorer, quality_and_diversity
from fm_gan_tf.reports.figures import new_figure, to_png
from fm_gan_tf.runs.callbacks import Checkpoints
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.training.callbacks import Progress
from fm_gan_tf.training.loop import fit
from run_scripts.experiments import arguments, print_table
from run_scripts.results import coverage

# From the smoothest plan to the sharpest. A smaller regulariser needs more passes to converge.
PLANS = {
    "Sinkhorn, 0.3": {"ipot_beta": 0.3},
    "Sinkhorn, 0.1": {},
    "Sinkhorn, 0.03": {"ipot_beta": 0.03, "ipot_iterations": 30},
    "IPOT": {"solver": "ipot"},
}
DEFAULT_PLAN = "Sinkhorn, 0.1"
PLAYERS = {
    "extractor": ["extractor"],
    "generator": ["generator"],
    "both": ["extractor", "generator"],
}
SEEDS = (0, 1, 2)
TUNING_SEED = 10
RATE_FACTORS = (0.5, 1.0, 2.0)  # Times the step sizes of both players.
SETTINGS = fm_gan_cooled.Settings()


@dataclasses.dataclass(frozen=True)
class Trial:
    extractor: str = DEFAULT_PLAN
    generator: str = DEFAULT_PLAN
    rate_factor: float = 1.0
    seed: int = 0

    @property
    def name(self) -> str:
        parts = (str(value).replace(", ", "_") for value in dataclasses.astuple(self))
        return "plans-" + "-".join(parts)


class WithTwoPlans(fm_gan_cooled.Training):
    """The default recipe, but the extractor climbs a distance that has a plan of its own."""

    def __init__(self, corpus, settings, trial: Trial, start: RunFolder) -> None:
        super().__init__(corpus, settings.updated(PLANS[trial.generator]), trial.seed, start)
        transport = Transport.pick(settings.values | PLANS[trial.extractor])
        self.extractors_critic = fmd_critic(self.critic.extractor, transport)

    def update_extractor(self, real, rng, clock):
        losses, _ = self.extractors_critic.game(real, self.past.read(rng))
        return {"critic": losses.critic}, {}


def train(trial: Trial, experiment: coverage.Experiment) -> list[list[str]]:
    """Returns the trained generator's samples."""
    start = RunFolder.open(str(experiment.run("mle", 0)))
    settings = SETTINGS.but(
        hidden_size=start.settings["hidden_size"],
        learning_rate=trial.rate_factor * SETTINGS.learning_rate,
        critic_learning_rate=trial.rate_factor * SETTINGS.critic_learning_rate,
    )
    trainer = fit(
        lambda: WithTwoPlans(experiment.corpus, settings, trial, start),
        settings.train_steps,
        callbacks=[Checkpoints(experiment.options.runs / trial.name, every=50), Progress()],
        seed=trial.seed,
        jit_compile=False,
    )
    sampling = Sampling(coverage.SAMPLES, temperature=settings.train_temperature)
    return trainer.objective.averaged.sample(sampling)


def scores(trial: Trial, experiment: coverage.Experiment) -> dict[str, float]:
    """A tuning run meets only validation text, and none of the judges that are reported."""
    path = experiment.options.runs / f"{trial.name}.json"
    if not path.exists():
        samples = train(trial, experiment)
        if trial.seed == TUNING_SEED:
            summary = TextScorer(experiment.corpus.validation)(samples).summary()
            found = {"validation": quality_and_diversity(summary)}
        else:
            found = experiment.first_judges(samples)
        path.write_text(json.dumps(found))
    return json.loads(path.read_text())


def tuned(trial: Trial, experiment: coverage.Experiment) -> Trial:
    def on_validation(factor: float) -> float:
        tuning = dataclasses.replace(trial, rate_factor=factor, seed=TUNING_SEED)
        return scores(tuning, experiment)["validation"]

    return dataclasses.replace(trial, rate_factor=max(RATE_FACTORS, key=on_validation))


def over_seeds(trial: Trial, experiment: coverage.Experiment) -> dict[str, list[float]]:
    """The ratio is NaN for a run whose fluency is outside the range of cooled MLE's."""
    found = {point: experiment.scores(point, experiment.first_judges) for point in coverage.COOLED}
    points = [coverage.Point("fm_gan", SETTINGS.train_temperature, seed=seed) for seed in SEEDS]
    for point in points:
        found[point] = scores(dataclasses.replace(trial, seed=point.seed), experiment)
    coverage.add_ratios(found, "")
    columns = ("lm_score", "frechet_distance", "ratio")
    return {name: [found[point].get(name, np.nan) for point in points] for name in columns}


def compare_plans(experiment: coverage.Experiment, tune: bool) -> None:
    """A cell is the mean over seeds, ± half their range."""
    rows = [["Player", "Plan", "Step sizes", "lm_score", "frechet_distance", "ratio"]]
    figure = new_figure(6, 4)
    axes = figure.subplots()
    for label, players in PLAYERS.items():
        ratios = []
        for plan in PLANS:
            trial = Trial(**dict.fromkeys(players, plan))
            if tune:
                trial = tuned(trial, experiment)
            found = over_seeds(trial, experiment)
            cells = [f"{np.mean(x):.4f} ± {np.ptp(x) / 2:.4f}" for x in found.values()]
            rows.append([label, plan, f"{trial.rate_factor:g} times", *cells])
            ratios.append(found["ratio"])
        spreads = np.ptp(ratios, 1) / 2
        axes.errorbar(list(PLANS), np.mean(ratios, 1), spreads, marker="o", label=label)
    print_table(rows)
    axes.set(xlabel="The plan, from smooth to exact", ylabel="Fréchet distance over cooled MLE's")
    axes.legend(title="Whose plan it is")
    name = "tuned" if tune else "untuned"
    (experiment.options.runs / f"generation_plans_{name}.png").write_bytes(to_png(figure))


if __name__ == "__main__":
    chosen = arguments(__doc__, ["untuned", "tuned"])
    on_coco = coverage.Experiment("coco", chosen)
    for part in chosen.parts:
        compare_plans(on_coco, tune=part == "tuned")
