"""Reproduces the generation tables and plots of docs/results.md."""

import argparse
import csv
import json
from collections.abc import Mapping
from pathlib import Path

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.reports.figures import plot_scalar
from run_scripts.experiments import arguments, command, print_table, train_all

TASK = "--task=generate"
NEAR_ONE = "--temperatures=0.9,1,1.1,1.2"
UNTIL_TIME_IS_UP = "--train_steps=1000000"
GANS = ("textgan", "gsgan", "rl_gan", "seqgan")
MORE_GANS = ("maligan", "rankgan", "leakgan", "irl", "cot")


def sweep(folder: Path, flags: list[str]) -> Path:
    if not (folder / "sweep" / "sweep.json").exists():
        command(TASK, "--mode=sweep", f"--output_dir={folder}", *flags)
    return folder


def data_flags(options: argparse.Namespace) -> list[str]:
    return [f"--data_dir={options.data}"] if options.data else []


def all_swept(
    runs: Mapping[str, list[str]], sweep_flags: list[str], options: argparse.Namespace
) -> dict[str, Path]:
    shared = [TASK, *data_flags(options)]
    train_all({name: shared + flags for name, flags in runs.items()}, options)
    return {name: sweep(options.runs / name, sweep_flags) for name in runs}


def swept(name: str, flags: list[str], sweep_flags: list[str], options: argparse.Namespace) -> Path:
    return all_swept({name: flags}, sweep_flags, options)[name]


def compare(name: str, inputs: list[str], options: argparse.Namespace, *flags: str) -> None:
    output = f"--output_dir={options.runs / name}"
    command(TASK, "--mode=compare", f"--inputs={','.join(inputs)}", output, *flags)


def published(options: argparse.Namespace, pattern: str) -> list[Path]:
    return sorted((options.data / "published").glob(pattern)) if options.data else []


def coco_small(options: argparse.Namespace) -> None:
    run = swept("coco_small-mle", ["--method=mle"], [], options)
    beside_published("coco_small-compared", {"our MLE": run}, options)


def oracle(options: argparse.Namespace) -> Path:
    scoring = ["--temperatures=0.001,0.4,0.5,0.6,0.7,0.8,0.9,1,1.2", "--num_samples=2000"]
    return swept("oracle-mle", ["--flagfile=generate_mle_oracle"], scoring, options)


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
    flags = ["--temperatures=0.7,0.8,0.9,1", "--lm_scores"]
    run = swept("news-mle", ["--flagfile=generate_mle_news"], flags, options)
    curves = [
        joined_curve(f, options.runs) for f in published(options, "news_curves/*_lm_score.csv")
    ]
    others = [f"{path.stem} (published)={path}" for path in curves]
    compare("news-compared", [f"our MLE={run}", *others], options, "--lm_scores", "--bleu_order=5")


def default_gan(options: argparse.Namespace) -> None:
    train_all({"default": [TASK, *data_flags(options)]}, options)


def ten_minutes_each(
    recipes: Mapping[str, list[str]], options: argparse.Namespace
) -> dict[str, Path]:
    """Each GAN goes on from a shared start, and keeps its best weights on validation.

    With one step size and no likelihood loss, none has a setting that was tuned for it alone.
    """
    budget = ["--train_minutes=10", UNTIL_TIME_IS_UP, "--select=quality_and_diversity"]
    budget += ["--learning_rate=1e-4", "--likelihood_weight=0", "--eval_every=50"]
    runs = {f"coco_small-{name}": budget + flags for name, flags in recipes.items()}
    return dict(zip(recipes, all_swept(runs, [NEAR_ONE], options).values(), strict=True))


def beside_published(name: str, runs: Mapping[str, Path], options: argparse.Namespace) -> None:
    samples = published(options, "coco_small_samples/*.txt")
    inputs = [f"{system}={run}" for system, run in runs.items()]
    compare(name, inputs + [f"{p.stem} (published)={p}" for p in samples], options)


def gans(options: argparse.Namespace) -> None:
    mle = swept("coco_small-mle", ["--method=mle"], [], options)
    vae = swept("coco_small-vae", ["--method=vae"], [NEAR_ONE], options)
    recipes = {method: [f"--init_checkpoint={mle}", f"--method={method}"] for method in GANS}
    # A step of SeqGAN's has five critic updates, so its warm-up has as many as the others'.
    recipes["seqgan"] += ["--critic_warmup_steps=20", "--eval_every=20"]
    trained = ten_minutes_each(recipes, options)
    beside_published("gans-compared", {"mle": mle, "vae": vae} | trained, options)
    (options.runs / "entropy.png").write_bytes(plot_scalar(trained, "validation/entropy"))


def more_gans(options: argparse.Namespace) -> None:
    mle = swept("coco_small-mle", ["--method=mle"], [], options)
    recipes = {method: [f"--init_checkpoint={mle}", f"--method={method}"] for method in MORE_GANS}
    for method in ("rankgan", "leakgan"):  # rollouts make their steps few
        recipes[method] += ["--critic_warmup_steps=20", "--eval_every=20"]
    trained = ten_minutes_each(recipes, options)
    beside_published("more_gans-compared", {"mle": mle} | trained, options)


def at_temperature_one(run: Path) -> dict[str, float]:
    curve = json.loads((run / "sweep" / "sweep.json").read_text())["curves"]["temperature"]
    return next(point for point in curve if point["temperature"] == 1)


def train_temperature(options: argparse.Namespace) -> None:
    """Caccia et al.'s Appendix F: GANs that differ only in the temperature that they train at."""
    scoring = ["--temperatures=1", "--num_samples=2000"]
    quick = ["--flagfile=generate_mle_quick", "--dataset=coco_small", "--train_steps=1000"]
    start = swept("coco_small-quick", quick, scoring, options)
    flags = ["--method=rl_gan", f"--init_checkpoint={start}", "--learning_rate=5e-4"]
    flags += ["--likelihood_weight=0", "--train_steps=400", "--eval_every=400", "--num_samples=200"]
    runs = {
        f"trained_at-{value}-{seed}": [*flags, f"--train_temperature={value}", f"--seed={seed}"]
        for seed in (0, 1)
        for value in (0.8, 1, 1.25)
    }
    rows = [["Run", "bleu_5", "self_bleu_5"]]
    for name, run in ({"start": start} | all_swept(runs, scoring, options)).items():
        rows.append([name, *(f"{at_temperature_one(run)[x]:.3f}" for x in rows[0][1:])])
    print_table(rows)


if __name__ == "__main__":
    every = (coco_small, oracle, news, default_gan, gans, more_gans, train_temperature)
    parts = {part.__name__: part for part in every}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
