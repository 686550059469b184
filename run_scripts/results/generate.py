"""Reproduces the generation tables and plots of docs/results.md."""

import argparse
import csv
from collections.abc import Mapping
from pathlib import Path

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.reports.figures import plot_scalar
from run_scripts.experiments import arguments, command, train_all

TASK = "--task=generate"
NEAR_ONE = "--temperatures=0.9,1,1.1,1.2"
UNTIL_TIME_IS_UP = "--train_steps=1000000"
GANS = ("fm_gan", "textgan", "gsgan", "rl_gan", "seqgan")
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
    mle = swept("coco_small-mle", ["--method=mle"], [], options)
    # Seed 0 would pretrain that very model again.
    seeds = {"default-0": [f"--init_checkpoint={mle}"], "default-1": ["--seed=1"]}
    for name, run in all_swept(seeds, [NEAR_ONE], options).items():
        start = (
            mle if name == "default-0" else sweep(run / "pretrained", ["--temperatures=0.8,0.9,1"])
        )
        compare(f"{name}-compared", [f"fm_gan={run}", f"its start={start}"], options)


def ablations(options: argparse.Namespace) -> None:
    """Changes to FM-GAN with no likelihood loss, scored on validation text."""
    mle = swept("coco_small-mle", ["--method=mle"], [], options)
    smooth = ["--ipot_iterations=2", "--ipot_beta=0.3"]
    changes = {
        "none": [],
        "smooth_plan": smooth,
        "gated": ["--features=gated"],
        "straight_through": ["--relaxation=straight_through"],
        "length_credited": ["--nolength_neutral"],
        "likelihood_0.2": ["--likelihood_weight=0.2"],
        "likelihood_0.6": ["--likelihood_weight=0.6"],
        "likelihood_0.6-smooth_plan": ["--likelihood_weight=0.6", *smooth],
    }
    base = [TASK, f"--init_checkpoint={mle}", "--likelihood_weight=0", "--train_steps=300"]
    base += data_flags(options)
    train_all({f"ablation-{name}": base + flags for name, flags in changes.items()}, options)
    inputs = [f"{name}={options.runs}/ablation-{name}/samples.txt" for name in changes]
    references = f"--reference_file={mle}/data/validation.txt"
    compare("ablations-compared", [f"mle={mle}", *inputs], options, references)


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
    recipes["fm_gan-argmax"] = [
        f"--init_checkpoint={vae}",
        "--decoding=argmax",
        "--relaxation=soft",
    ]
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


def corpora(options: argparse.Namespace) -> None:
    """MLE gets 15 minutes, and FM-GAN 15 more from there."""
    for name in ("coco", "news", "cub"):
        shared = ["--flagfile=generate_mle_news", f"--dataset={name}", UNTIL_TIME_IS_UP]
        patient, cooled = [*shared, "--patience=1000"], ["--temperatures=0.8,0.9,1"]
        mle = swept(f"{name}-15-mle", [*patient, "--train_minutes=15"], cooled, options)
        flags = [*shared, "--method=fm_gan", f"--init_checkpoint={mle}", "--train_minutes=15"]
        flags += ["--learning_rate=3e-4", "--critic_warmup_steps=20"]
        gan = swept(f"{name}-15-fm_gan", flags, ["--temperatures=1,1.1"], options)
        inputs = [f"fm_gan={gan}", f"mle={mle}"]
        if name == "cub":  # FM-GAN leads here, so MLE gets its whole time too
            longer = swept("cub-30-mle", [*patient, "--train_minutes=30"], cooled, options)
            inputs.append(f"mle for 30 minutes={longer}")
        compare(f"{name}-15-compared", inputs, options)


if __name__ == "__main__":
    every = (coco_small, oracle, news, default_gan, ablations, gans, more_gans, corpora)
    parts = {part.__name__: part for part in every}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
