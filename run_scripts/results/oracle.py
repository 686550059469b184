"""Trains each GAN on the synthetic oracle, and compares it with MLE.

Without --data the oracle is a seeded one. The settings below were chosen on that one.
"""

import argparse

from run_scripts.experiments import arguments, print_table
from run_scripts.results.generate import all_swept, at_temperature_one, compare, oracle, sweep

SAMPLES = "--num_samples=2000"
FLAGS = ["--dataset=oracle", "--dropout=0", "--recurrent_dropout=0", "--word_dropout=0", SAMPLES]
FLAGS += ["--likelihood_weight=0", "--average_decay=0.9", "--critic_warmup_steps=50"]
FLAGS += ["--learning_rate=3e-3", "--eval_every=10000", "--train_steps=600"]
LSTM_CRITIC = ["--critic_learning_rate=3e-3", "--critic_weight_decay=0"]
COT = ["--method=cot", "--learning_rate=0.01", "--critic_learning_rate=0.01", "--beta1=0.9"]
COT += ["--critic_weight_decay=0", "--batch_size=32"]
SEQGAN = ["--method=seqgan", "--filters=64", "--rollouts=0", "--batch_size=128", "--critic_steps=1"]
SEQGAN += ["--critic_learning_rate=5e-3", "--critic_weight_decay=0"]
RECIPES = {
    "cot": [*COT, "--mediator_scale=2", "--critic_warmup_steps=1000", "--train_steps=6000"],
    **{
        f"irl-{weight}": ["--method=irl", f"--entropy_bonus={weight}", "--batch_size=32"]
        for weight in (0.55, 0.6, 1)
    },
    "fm_gan": ["--method=fm_gan", "--train_temperature=1"],
    "maligan": ["--method=maligan", "--filters=64", "--critic_learning_rate=3e-3"],
    "rankgan": ["--method=rankgan", "--filters=64"],
    "leakgan": ["--method=leakgan"],
    "seqgan": [*SEQGAN, "--critic_warmup_steps=800", "--train_steps=2000"],
    "rl_gan": ["--method=rl_gan", *LSTM_CRITIC, "--critic_steps=3", "--discount=0.5"],
}


def gans(options: argparse.Namespace) -> None:
    """Caccia et al.'s Table 2 and Figure 3. Each GAN keeps its last weights."""
    start = oracle(options)
    shared = [*FLAGS, f"--init_checkpoint={start}"]
    runs = {f"oracle-{name}": shared + flags for name, flags in RECIPES.items()}
    folders = all_swept(runs, ["--temperatures=0.67,0.8,0.9,1,1.1,1.3", SAMPLES], options)
    systems = {"mle": start} | dict(zip(RECIPES, folders.values(), strict=True))
    # The start's own sweep has a greedy point, whose test NLL would dwarf the plot.
    cooled = ["--temperatures=0.45,0.5,0.6,0.7,0.8,0.9,1,1.2", SAMPLES]
    drawn = systems | {"mle": sweep(systems["cot"] / "pretrained", cooled)}
    del drawn["irl-0.55"]  # the plot has ten colours
    compare("oracle-compared", [f"{name}={run}" for name, run in drawn.items()], options)
    rows = [["Method", "NLL under the oracle", "Test NLL", "Self-BLEU-4"]]
    for name, run in systems.items():
        point = at_temperature_one(run)
        rows.append([name, *(f"{point[x]:.2f}" for x in ("nll_oracle", "nll_test", "self_bleu_4"))])
    print_table(rows)


if __name__ == "__main__":
    gans(arguments(__doc__, ["gans"]))
