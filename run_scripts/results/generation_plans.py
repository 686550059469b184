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
from fm_gan_tf.runs.callbacks import Checkpoints
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.training.callbacks import Progress
from fm_gan_tf.training.loop import fit
from run_scripts.experiments import arguments, plot_sharpness, print_table
from run_scripts.results import coverage

# From the smoothest plan to the sharpest.
PLANS = {
    "Sinkhorn, 0.3": {"solver": "sinkhorn", "ipot_beta": 0.3},
    "Sinkhorn, 0.1": {"solver": "sinkhorn"},
    "IPOT": {"solver": "ipot"},
}
DEFAULT_PLAN = "Sinkhorn, 0.1"
TUNED_PLANS = {"sinkhorn": DEFAULT_PLAN, "ipot": "IPOT"}  # Each solver is tuned with this plan.
SEEDS = (0, 1, 2)
TUNING_SEED = 10
RATE_FACTORS = (0.5, 1.0, 2.0)  # Times the recipe's step size.
SETTINGS = fm_gan_cooled.Settings()


@dataclasses.dataclass(frozen=True)
class Trial:
    extractor: str = DEFAULT_PLAN
    generator: str = DEFAULT_PLAN
    extractor_rate: float = 1.0
    generator_rate: float = 1.0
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
        learning_rate=trial.generator_rate * SETTINGS.learning_rate,
        critic_learning_rate=trial.extractor_rate * SETTINGS.critic_learning_rate,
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


def ratio_to_cooled_mle(
    trial: Trial, experiment: coverage.Experiment, judge: coverage.Judge, prefix: str
) -> dict[str, float]:
    """The trial's scores, with the ratio unless its fluency is outside the range of MLE's."""
    point = coverage.Point("fm_gan", SETTINGS.train_temperature, seed=trial.seed)
    path = experiment.options.runs / f"{trial.name}.json"
    if trial == Trial(seed=trial.seed):
        scores = experiment.scores(point, judge)
    else:
        if not path.exists():
            path.write_text(json.dumps(judge(train(trial, experiment))))
        scores = json.loads(path.read_text())
    curve = {cooled: experiment.scores(cooled, judge) for cooled in coverage.COOLED}
    coverage.add_ratios(curve | {point: scores}, prefix)
    return scores


def tune(experiment: coverage.Experiment) -> dict[str, float]:
    """Each solver's step size, by validation text and by judges that are not reported here."""
    rows = [["Solver", *(f"{factor:g} times" for factor in RATE_FACTORS)]]
    best = {}
    for solver, plan in TUNED_PLANS.items():
        ratios = []
        for factor in RATE_FACTORS:
            trial = Trial(plan, plan, factor, factor, TUNING_SEED)
            scores = ratio_to_cooled_mle(trial, experiment, experiment.on_validation, "second_")
            ratios.append(scores.get("ratio", np.nan))
        best[solver] = RATE_FACTORS[np.nanargmin(ratios)]
        rows.append([solver, *(f"{ratio:.2f}" for ratio in ratios)])
    print_table(rows)
    return best


def compare_plans(experiment: coverage.Experiment, rates: dict[str, float]) -> None:
    pairs = [(plan, DEFAULT_PLAN) for plan in PLANS]
    pairs += [(DEFAULT_PLAN, plan) for plan in PLANS if plan != DEFAULT_PLAN]
    pairs.append(("IPOT", "IPOT"))
    rows = [["Extractor's plan", "Generator's plan", "LM score", "Fréchet", "Ratio", "By seed"]]
    ratios = {}
    for pair in pairs:
        extractor_rate, generator_rate = (rates[PLANS[plan]["solver"]] for plan in pair)
        seeds = []
        for seed in SEEDS:
            trial = Trial(*pair, extractor_rate, generator_rate, seed)
            seeds.append(ratio_to_cooled_mle(trial, experiment, experiment.first_judges, ""))
        ratios[pair] = [scores.get("ratio", np.nan) for scores in seeds]
        fluency = np.mean([scores["lm_score"] for scores in seeds])
        distance = np.mean([scores["frechet_distance"] for scores in seeds])
        cells = [f"{fluency:.2f}", f"{distance:.4f}", f"{np.mean(ratios[pair]):.2f}"]
        rows.append([*pair, *cells, ", ".join(f"{ratio:.2f}" for ratio in ratios[pair])])
    print_table(rows)

    lines = {
        "extractor": [ratios[plan, DEFAULT_PLAN] for plan in PLANS],
        "generator": [ratios[DEFAULT_PLAN, plan] for plan in PLANS],
    }
    picture = plot_sharpness(list(PLANS), lines, "Fréchet distance over cooled MLE's")
    (experiment.options.runs / "generation_sharpness.png").write_bytes(picture)


if __name__ == "__main__":
    chosen = arguments(__doc__, ["tuning", "sharpness"])
    on_coco = coverage.Experiment("coco", chosen)
    tuned_rates = tune(on_coco)
    if "sharpness" in chosen.parts:
        compare_plans(on_coco, tuned_rates)
