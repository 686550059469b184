"""Reproduces the generation tables and plots of docs/results.md."""

import argparse
import csv
from pathlib import Path

from experiments import arguments, command, train_all

from fm_gan_tf.data.tables import to_csv

TASK = "--task=generate"


def swept(name: str, flags: list[str], sweep: list[str], options: argparse.Namespace) -> Path:
    data = [f"--data_dir={options.data}"] if options.data else []
    train_all({name: [TASK, *flags, *data]}, options)
    folder = options.runs / name
    if not (folder / "sweep" / "sweep.json").exists():
        command(TASK, "--mode=sweep", f"--output_dir={folder}", *sweep)
    return folder


def compare(name: str, inputs: list[str], options: argparse.Namespace, *flags: str) -> None:
    output = f"--output_dir={options.runs / name}"
    command(TASK, "--mode=compare", f"--inputs={','.join(inputs)}", output, *flags)


def published(options: argparse.Namespace, pattern: str) -> list[Path]:
    return sorted((options.data / "published").glob(pattern)) if options.data else []


def coco_small(options: argparse.Namespace) -> None:
    run = swept("coco_small-mle", ["--method=mle"], [], options)
    samples = published(options, "coco_small_samples/*.txt")
    others = [f"{path.stem} (published)={path}" for path in samples]
    compare("coco_small-compared", [f"our MLE={run}", *others], options)


def oracle(options: argparse.Namespace) -> None:
    temperatures = "--temperatures=0.001,0.4,0.5,0.6,0.7,0.8,0.9,1"
    swept(
        "oracle-mle",
        ["--flagfile=generate_mle_oracle"],
        [temperatures, "--num_samples=2000"],
        options,
    )


def joined_curve(lm_file: Path, folder: Path) -> Path:
    """Joins Caccia et al.'s two exports for a model. Their step is 100 over the temperature."""
    files = (lm_file, lm_file.with_name(lm_file.name.replace("_lm_", "_rlm_")))
    lm, reverse = (
        {int(row["Step"]): row["Value"] for row in csv.DictReader(file.read_text().splitlines())}
        for file in files
    )
    rows = [(100 / step, lm[step], reverse[step]) for step in sorted(lm.keys() & reverse.keys())]
    path = folder / f"{lm_file.name.split('_')[1]}.csv"
    path.write_text(to_csv([("temperature", "lm_score", "reverse_lm_score"), *rows]))
    return path


def news(options: argparse.Namespace) -> None:
    sweep = ["--temperatures=0.7,0.8,0.9,1", "--lm_scores"]
    run = swept("news-mle", ["--flagfile=generate_mle_news"], sweep, options)
    curves = [
        joined_curve(f, options.runs) for f in published(options, "news_curves/*_lm_score.csv")
    ]
    others = [f"{path.stem} (published)={path}" for path in curves]
    compare("news-compared", [f"our MLE={run}", *others], options, "--lm_scores", "--bleu_order=5")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coco_small, oracle, news)}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
