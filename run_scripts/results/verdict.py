"""Reproduces the tables of docs/results.md that use small models of coco and news.

All parts but `latent` need the judges extra.
"""

import argparse
import csv
import functools
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from run_scripts.experiments import arguments, command, print_table, train_all
from run_scripts.results.generate import TASK, compare, data_flags, sweep

SEEDS, SAMPLES = (0, 1, 2), 5000
ENCODER = "--embedding_model=sentence-transformers/all-MiniLM-L6-v2"
CORPORA = {"coco": [], "news": ["--dataset=news", "--vocab_size=6000", "--batch_size=32"]}
COLUMNS = {
    "frechet_distance": "Fréchet",
    "mauve": "MAUVE",
    "lm_score": "LM score",
    "reverse_lm_score": "Reverse LM score",
    "bleu_4": "BLEU-4",
    "self_bleu_4": "Self-BLEU-4",
}


def trained(corpus: str, seed: int, options: argparse.Namespace) -> tuple[Path, Path]:
    """Both go on from the same 3,000 steps of MLE, for about as long as each other."""
    shared = ["--flagfile=generate_mle_quick", *CORPORA[corpus], *data_flags(options)]
    shared += [f"--seed={seed}"]
    mle, gan = (options.runs / f"verdict-{corpus}-{seed}-{name}" for name in ("mle", "fm_gan"))
    adversarial = ["--method=fm_gan", f"--init_checkpoint={mle}", "--train_steps=400"]
    adversarial += ["--learning_rate=3e-4", "--critic_warmup_steps=50", "--num_samples=5000"]
    train_all({mle.name: [*shared, "--train_steps=3000"]}, options)
    train_all({gan.name: shared + adversarial}, options)
    if json.loads((mle / "metrics.json").read_text())["step"] == 3000:
        command(*shared, "--train_steps=4500", f"--output_dir={mle}", stdout=sys.stderr)
    return mle, gan


def write_output(path: Path, *program: str) -> Path:
    if not path.exists():
        done = subprocess.run([sys.executable, *program], check=True, stdout=subprocess.PIPE)
        path.write_bytes(done.stdout)
    return path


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


def sample_files(mle: Path, gan: Path) -> dict[str, Path]:
    files = {}
    for temperature in ("0.9", "1"):
        flags = [f"--output_dir={mle}", f"--temperature={temperature}", f"--num_samples={SAMPLES}"]
        program = ["-m", "fm_gan_tf.main", "--mode=predict", *flags]
        files[f"MLE at {temperature}"] = write_output(Path(f"{mle}-{temperature}.txt"), *program)
    program = ["-m", "run_scripts.results.critic_filter", str(gan), f"--count={SAMPLES}"]
    kept = write_output(Path(f"{gan}-filtered.txt"), *program)
    return files | {"FM-GAN": gan / "samples.txt", "FM-GAN with the filter": kept}


def verdict(corpus: str, options: argparse.Namespace) -> None:
    """Each cell is the mean over seeds, and half their range."""
    files: dict[str, Path] = {}
    for seed in SEEDS:
        mle, gan = trained(corpus, seed, options)
        files |= {f"{name}#{seed}": path for name, path in sample_files(mle, gan).items()}
    folder = options.runs / f"verdict-{corpus}-compared"
    systems: dict[str, list[dict[str, float]]] = {}
    for name, scores in compared(folder, files, mle, "--lm_scores", "--scoring_steps=500").items():
        systems.setdefault(name.partition("#")[0], []).append(scores)

    def cell(seeds: list[dict[str, float]], metric: str) -> str:
        values, digits = [s[metric] for s in seeds if metric in s], 3 + metric.startswith("fr")
        return f"{np.mean(values):.{digits}f} ± {np.ptp(values) / 2:.{digits}f}" if values else ""

    rows = [[name, *(cell(seeds, metric) for metric in COLUMNS)] for name, seeds in systems.items()]
    print_table([[f"On `{corpus}`", *COLUMNS.values()], *rows])


def damage(options: argparse.Namespace) -> None:
    """What each score makes of real captions that were spoiled in a known way."""
    run, _ = trained("coco", SEEDS[0], options)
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
    shown = [metric for metric in COLUMNS if "lm_score" not in metric]
    rows = [[name, *(f"{each[m]:.4f}" for m in shown)] for name, each in scores.items()]
    print_table([["Text", *map(COLUMNS.get, shown)], *rows])


def latent(options: argparse.Namespace) -> None:
    """The paper's generator, and other ways to train it from the same start."""
    shared = ["--flagfile=generate_fm_gan_latent", *data_flags(options)]
    run, (mle, _) = options.runs / "latent-flagfile", trained("coco", SEEDS[0], options)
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
    parts = {corpus: functools.partial(verdict, corpus) for corpus in CORPORA}
    parts = {"latent": latent, "damage": damage, **parts}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
