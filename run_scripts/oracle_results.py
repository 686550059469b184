"""Reproduces the tables of docs/results.md on the synthetic oracle.

Without --data the oracle is a seeded one. The GANs' settings below are not tuned.
"""

import argparse
import json
from pathlib import Path

from experiments import arguments, print_table
from generate_results import all_swept, compare, swept

SAMPLES = "--num_samples=2000"
FLAGS = ["--dataset=oracle", "--dropout=0", "--recurrent_dropout=0", "--word_dropout=0", SAMPLES]
FLAGS += ["--likelihood_weight=0", "--average_decay=0.9", "--critic_warmup_steps=50"]
FLAGS += ["--learning_rate=3e-3", "--critic_learning_rate=3e-3", "--eval_every=1000"]
FLAGS += ["--train_steps=600"]
RECIPES: dict[str, list[str]] = {
    "seqgan": [],
    "maligan": [],
    "rankgan": [],
    "leakgan": [],
    "irl": [],
    "cot": [],
    "fm_gan": [],
}


def mle(options: argparse.Namespace) -> Path:
    temperatures = "--temperatures=0.001,0.4,0.5,0.6,0.7,0.8,0.9,1,1.2"
    return swept("oracle-mle", ["--flagfile=generate_mle_oracle"], [temperatures, SAMPLES], options)


def gans(options: argparse.Namespace) -> None:
    """Caccia et al.'s Table 2 and Figure 3. Each GAN keeps its last weights."""
    start = mle(options)
    runs = {
        f"oracle-{name}": [*FLAGS, f"--init_checkpoint={start}", f"--method={name}", *more]
        for name, more in RECIPES.items()
    }
    folders = all_swept(runs, ["--temperatures=0.6,0.8,1,1.2,1.5", SAMPLES], options)
    systems = {"mle": start} | dict(zip(RECIPES, folders.values(), strict=True))
    compare("oracle-compared", [f"{name}={run}" for name, run in systems.items()], options)
    rows = [["Method", "NLL under the oracle", "Test NLL"]]
    for name, run in systems.items():
        metrics = json.loads((run / "metrics.json").read_text())
        rows.append([name, *(f"{metrics[x]:.2f}" for x in ("nll_oracle", "nll_test"))])
    print_table(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mle, gans)}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
