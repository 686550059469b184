"""Reproduces the tables of docs/results.md on the paper's generator and on spoiled text.

`damage` needs the judges extra.
"""

import argparse
import csv
import random
import sys
from pathlib import Path

from run_scripts.experiments import arguments, command, print_table, train_all
from run_scripts.results.generate import TASK, compare, data_flags, sweep

SAMPLES = 5000
ENCODER = "--embedding_model=sentence-transformers/all-MiniLM-L6-v2"
COLUMNS = {
    "frechet_distance": "Fréchet",
    "mauve": "MAUVE",
    "bleu_4": "BLEU-4",
    "self_bleu_4": "Self-BLEU-4",
}


def trained(options: argparse.Namespace) -> Path:
    flags = ["--flagfile=generate_mle_quick", *data_flags(options), "--train_steps=4500"]
    train_all({"coco-mle": flags}, options)
    return options.runs / "coco-mle"


def compared(
    folder: Path, files: dict[str, Path], run: Path, *flags: str
) -> dict[str, dict[str, float]]:
    """The scores of each file against the run's test text."""
    if not (folder / "compare.csv").exists():
        inputs = ",".join(f"{name}={path}" for name, path in files.items())
        texts = [f"--reference_file={run}/data/test.txt", f"--train_file={run}/data/train.txt"]
        flags = (f"--inputs={inputs}", f"--output_dir={folder}", ENCODER, *texts, *flags)
        command(TASK, "--mode=compare", *flags, stdout=sys.stderr)
    rows = csv.DictReader((folder / "compare.csv").read_text().splitlines())
    return {row.pop("system"): {k: float(x) for k, x in row.items() if x} for row in rows}


def damage(options: argparse.Namespace) -> None:
    """What each score makes of real captions that were spoiled in a known way."""
    run = trained(options)
    rng, lines = random.Random(0), (run / "data" / "train.txt").read_text().splitlines()
    rng.shuffle(lines)
    animals = {"dog", "dogs", "cat", "cats", "horse", "horses", "cow", "cows", "sheep", "bird"}
    animals |= {"birds", "bear", "zebra", "zebras", "giraffe", "giraffes", "elephant", "elephants"}
    texts = {
        "Words shuffled": [" ".join(rng.sample(x.split(), len(x.split()))) for x in lines],
        "No captions of animals": [x for x in lines if animals.isdisjoint(x.split())],
        "Each caption five times": lines[: SAMPLES // 5] * 5,
    }
    files = {name: options.runs / f"damage-{number}.txt" for number, name in enumerate(texts)}
    for name, path in files.items():
        path.write_text("\n".join(texts[name][:SAMPLES]) + "\n")
    scores = compared(options.runs / "damage-compared", files, run)
    shown = list(COLUMNS)
    rows = [[name, *(f"{each[m]:.4f}" for m in shown)] for name, each in scores.items()]
    print_table([["Text", *map(COLUMNS.get, shown)], *rows])


def latent(options: argparse.Namespace) -> None:
    """The paper's generator, and other ways to train it from the same start."""
    shared = ["--flagfile=generate_fm_gan_latent", *data_flags(options)]
    run, mle = options.runs / "latent-flagfile", trained(options)
    train_all({run.name: shared}, options)
    shared += [f"--init_checkpoint={run / 'pretrained'}", "--learning_rate=2e-4"]
    changes = {
        "fmd_alone": ["--likelihood_weight=0", "--ipot_iterations=50", "--ipot_beta=0.1"],
        "straight_through": ["--relaxation=straight_through"],
    }
    train_all({f"latent-{name}": shared + flags for name, flags in changes.items()}, options)
    start = sweep(run / "pretrained", ["--temperatures=0,0.5", "--latent_scales=0.8,1,1.2,1.5"])
    inputs = [f"mle={sweep(mle, ['--temperatures=0.7,0.8,0.9,1'])}", f"start={start}"]
    inputs += [f"{x}={options.runs}/latent-{x}/samples.txt" for x in ("flagfile", *changes)]
    compare("latent-compared", inputs, options)


if __name__ == "__main__":
    parts = {"latent": latent, "damage": damage}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
