"""What FMD notices in spoiled text, and how it ranks Texygen's systems beside pretrained judges.

The second part needs the judges extra.
"""

import argparse
import random
from pathlib import Path

from scipy import stats

import fm_gan_tf
from fm_gan_tf.generate.evaluation.display import interval
from fm_gan_tf.metrics.curves import Estimate
from run_scripts.experiments import arguments, print_table

SAMPLES = 5000
SAMPLES_FOR_JUDGES = 2048
ENCODERS = {"MiniLM": "sentence-transformers/all-MiniLM-L6-v2", "e5": "intfloat/e5-small-v2"}
SYSTEMS = ("mle", "seqgan", "maligan", "rankgan", "leakgan", "textgan")
ANIMALS = {"dog", "dogs", "cat", "cats", "horse", "horses", "cow", "cows", "sheep", "bird"}
ANIMALS |= {"birds", "bear", "zebra", "zebras", "giraffe", "giraffes", "elephant", "elephants"}


def shuffled_lines(path: Path) -> list[str]:
    lines = [line for line in path.read_text().splitlines() if line.strip()]
    random.Random(7).shuffle(lines)
    return lines


def fmd_of(scores: dict[str, float]) -> str:
    return interval(Estimate.among(scores, "fmd"))


def damage(options: argparse.Namespace) -> None:
    captions = shuffled_lines(options.data / "coco" / "train.txt")
    references = captions[:SAMPLES]
    lines = captions[SAMPLES:]
    rng = random.Random(0)
    texts = {
        "Unspoiled": lines,
        "The test split": shuffled_lines(options.data / "coco" / "test.txt"),
        "Words shuffled": [" ".join(rng.sample(x.split(), len(x.split()))) for x in lines],
        "No captions of animals": [line for line in lines if ANIMALS.isdisjoint(line.split())],
    }
    counts = (100, 1000, SAMPLES)
    table = [["Text", *(f"{count:,} samples" for count in counts)]]
    for name in (*texts, "Each caption five times"):
        table.append([name])
        for count in counts:
            samples = texts[name][:count] if name in texts else lines[: count // 5] * 5
            table[-1].append(fmd_of(fm_gan_tf.score(samples, references, fmd=True)))
    print_table(table)


def texygen(options: argparse.Namespace) -> None:
    folder = options.data / "published" / "coco_small_samples"
    texts = {name: shuffled_lines(folder / f"{name}.txt") for name in SYSTEMS}
    texts["training text"] = shuffled_lines(options.data / "coco_small" / "train.txt")
    texts = {name: lines[:SAMPLES_FOR_JUDGES] for name, lines in texts.items()}
    test = shuffled_lines(options.data / "coco_small" / "test.txt")[:SAMPLES_FOR_JUDGES]
    by_words = fm_gan_tf.compare(texts, reference_text=test, fmd=True)
    columns = {"FMD on words": [row["fmd"] for row in by_words]}
    for name, model in ENCODERS.items():
        report = fm_gan_tf.compare(texts, reference_text=test, fmd=True, embedding_model=model)
        columns[f"FMD on {name}"] = [row["fmd"] for row in report]
        columns[f"Fréchet, {name}"] = [row["frechet_distance"] for row in report]
        columns[f"1 - MAUVE, {name}"] = [1 - row["mauve"] for row in report]

    table = [["System", *columns]]
    for number, name in enumerate(texts):
        table.append([name, *(f"{values[number]:.4f}" for values in columns.values())])
    table.append(["Spearman's rho with FMD on words"])
    ours = columns["FMD on words"][: len(SYSTEMS)]
    for values in columns.values():
        table[-1].append(f"{stats.spearmanr(ours, values[: len(SYSTEMS)]).statistic:.2f}")
    print_table(table)
    print("FMD on words:", *map(fmd_of, by_words), sep="\n")


if __name__ == "__main__":
    parts = {"damage": damage, "texygen": texygen}
    chosen = arguments(__doc__, parts)
    if not chosen.data:
        raise SystemExit("--data is needed.")
    for part in chosen.parts:
        parts[part](chosen)
