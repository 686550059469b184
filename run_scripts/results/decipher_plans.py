"""Does exact transport train the deciphering generator better than entropic transport?

The default recipe is trained with plans from smooth to exact, for one player at a time. Each pair
of plans first gets the same search for its adversarial weight, on another key and seed.
"""

import argparse
import statistics
from typing import NamedTuple

from run_scripts.experiments import arguments, plot_sharpness, print_table, train_all

# Beta and iterations. IPOT's plan is about as sharp as Sinkhorn's with an epsilon of their ratio.
PLANS = {"One pass": (0.3, 1), "Three iterations": (0.1, 3), "Converged": (0.1, 50)}
SMOOTH, _, EXACT = PLANS
SEEDS = (0, 1, 2)
TUNING = ["--vigenere_key=271", "--seed=11"]
WEIGHTS = (1, 3)
SHARED = ["--task=decipher", "--plan=exact", "--train_steps=1200", "--eval_steps=1"]


class Trial(NamedTuple):
    """The default recipe's plans, and the number of windows in each of the extractor's points."""

    generator: str = EXACT
    extractor: str = SMOOTH
    extractor_bag: int = 1

    @property
    def name(self) -> str:
        return "plans-" + "-".join(str(part).replace(" ", "_") for part in self)

    def flags(self, weight: float) -> list[str]:
        beta, iterations = PLANS[self.generator]
        critic_beta, critic_iterations = PLANS[self.extractor]
        return [
            *SHARED,
            f"--adversarial_weight={weight}",
            f"--ipot_beta={beta}",
            f"--ipot_iterations={iterations}",
            f"--critic_ipot_beta={critic_beta}",
            f"--critic_ipot_iterations={critic_iterations}",
            f"--critic_bag_size={self.extractor_bag}",
        ]


def accuracies(runs: dict[str, list[str]], options: argparse.Namespace) -> list[float]:
    return [100 * metrics["accuracy"] for metrics in train_all(runs, options).values()]


def tuned_weight(trial: Trial, options: argparse.Namespace) -> float:
    runs = {f"{trial.name}-tuning-{weight}": [*trial.flags(weight), *TUNING] for weight in WEIGHTS}
    found = accuracies(runs, options)
    return WEIGHTS[found.index(max(found))]


def main(options: argparse.Namespace) -> None:
    lines = {
        "generator": [Trial(generator=plan) for plan in PLANS],
        "extractor": [Trial(extractor=plan) for plan in PLANS],
    }
    trials = [*lines["generator"], *lines["extractor"], Trial(extractor=EXACT, extractor_bag=8)]
    rows = [["Generator's plan", "Extractor's plan", "Its bags", "Weight", "Accuracy", "By seed"]]
    found = {}
    for trial in dict.fromkeys(trials):
        weight = tuned_weight(trial, options)
        runs = {f"{trial.name}-{seed}": [*trial.flags(weight), f"--seed={seed}"] for seed in SEEDS}
        found[trial] = accuracies(runs, options)
        by_seed = ", ".join(f"{accuracy:.2f}" for accuracy in found[trial])
        mean = statistics.mean(found[trial])
        rows.append([*map(str, trial), str(weight), f"{mean:.2f}", by_seed])
    print_table(rows)

    scores = {player: [found[trial] for trial in line] for player, line in lines.items()}
    picture = plot_sharpness(list(PLANS), scores, "Accuracy, %")
    (options.runs / "decipher_sharpness.png").write_bytes(picture)


if __name__ == "__main__":
    main(arguments(__doc__, ["sharpness"]))
