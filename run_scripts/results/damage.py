"""What each score makes of real captions that were spoiled. It needs the judges extra."""

import argparse
import csv
import random
import sys
from pathlib import Path

from run_scripts.experiments import arguments, command, print_table, train_all
from run_scripts.results.generate import TASK, data_flags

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


if __name__ == "__main__":
    damage(arguments(__doc__, ["damage"]))
