"""Trains each GAN on the synthetic oracle, and compares it with MLE.

Without --data the oracle is a seeded one. The GANs' settings below are not tuned.
"""

import argparse
import json

from experiments import arguments, print_table
from generate_results import all_swept, compare, oracle

SAMPLES = "--num_samples=2000"
FLAGS = ["--dataset=oracle", "--dropout=0", "--recurrent_dropout=0", "--word_dropout=0", SAMPLES]
FLAGS += ["--likelihood_weight=0", "--average_decay=0.9", "--critic_warmup_steps=50"]
FLAGS += ["--learning_rate=3e-3", "--critic_learning_rate=3e-3", "--eval_every=1000"]
FLAGS += ["--train_steps=600"]
METHODS = ("seqgan", "maligan", "rankgan", "leakgan", "irl", "cot", "fm_gan")


def gans(options: argparse.Namespace) -> None:
    """Caccia et al.'s Table 2 and Figure 3. Each GAN keeps its last weights."""
    start = oracle(options)
    runs = {
        f"oracle-{name}": [*FLAGS, f"--init_checkpoint={start}", f"--method={name}"]
        for name in METHODS
    }
    folders = all_swept(runs, ["--temperatures=0.6,0.8,1,1.2,1.5", SAMPLES], options)
    systems = {"mle": start} | dict(zip(METHODS, folders.values(), strict=True))
    compare("oracle-compared", [f"{name}={run}" for name, run in systems.items()], options)
    rows = [["Method", "NLL under the oracle", "Test NLL"]]
    for name, run in systems.items():
        metrics = json.loads((run / "metrics.json").read_text())
        rows.append([name, *(f"{metrics[x]:.2f}" for x in ("nll_oracle", "nll_test"))])
    print_table(rows)


if __name__ == "__main__":
    gans(arguments(__doc__, ["gans"]))
