"""Reproduces the decipher tables of docs/results.md."""

import argparse
import os
import statistics
from collections.abc import Mapping, Sequence

from fm_gan_tf.reports.figures import plot_scalar
from run_scripts.experiments import arguments, print_table, train_all

TASK, TABLE = "--task=decipher", "--generator=table"
NETWORK = ["--generator=ciphergan", "--critic=windows"]
TEXTS = {"W10": ["--vocab_size=10"], "W200": [], "C": ["--char_level"]}
CIPHERS = [(cipher, text) for cipher in ("shift", "vigenere") for text in TEXTS]
SEEDS = (0, 1, 2)  # settings were tuned on seeds 11 and 12, and never on key 345
# Gomez et al. (2018), for shift and then Vigenère.
PUBLISHED = {"W10": ("100", "99.7"), "W200": ("98.7", "75.7"), "C": ("99.8", "99.0")}


def percent(metrics: Mapping[str, float], name: str = "accuracy") -> str:
    return f"{100 * metrics[name]:.2f}"


def over_seeds(
    cases: Mapping[str, list[str]], options: argparse.Namespace, numbers: Sequence[int] = SEEDS
) -> None:
    runs = {f"{n}-{s}": [TASK, *cases[n], f"--seed={s}"] for n in cases for s in numbers}
    results = train_all(runs, options)
    rows = [["Run", "Mean accuracy", "By seed", "Without `<unk>`", "Key recovered", "F"]]
    for name in cases:
        seeds = [results[f"{name}-{seed}"] for seed in numbers]
        mean = {metric: statistics.mean(seed[metric] for seed in seeds) for metric in seeds[0]}
        others = [percent(mean, metric) for metric in ("accuracy_without_unk", "key_recovered")]
        back = percent(mean, "encipher_accuracy") if "encipher_accuracy" in mean else ""
        rows.append([name, percent(mean), ", ".join(map(percent, seeds)), *others, back])
    print_table(rows)


def network(options: argparse.Namespace) -> None:
    """The number of cores changes the rounding. To choose it, start this script under taskset."""
    over_seeds({f"network-{len(os.sched_getaffinity(0))}-cores": []}, options, range(8))


def network_period_7(options: argparse.Namespace) -> None:
    over_seeds({"network-period-7": ["--cipher=substitution", "--key_period=7"]}, options)


def one_seed(cases: Mapping[str, list[str]], options: argparse.Namespace) -> None:
    runs = {f"network-{name}-0": [TASK, *NETWORK, *flags] for name, flags in cases.items()}
    rows = [["Run", "G", "F", "Steps", "Seconds"]]
    for name, m in train_all(runs, options, ["network-no-frequency-0"]).items():
        cells = [percent(m), percent(m, "encipher_accuracy"), f"{m['step']:,}"]
        rows.append([name, *cells, f"{m['seconds']:.0f}"])
    print_table(rows)


def network_ablations(options: argparse.Namespace) -> None:
    cases = {
        "no-fmd": ["--adversarial_weight=0"],
        "no-frequency": ["--frequency_weight=0"],
        "blocks": ["--train_blocks"],
        "converged": ["--ipot_beta=0.1", "--ipot_iterations=50"],
        "least-squares": ["--method=ciphergan"],
    }
    one_seed(cases, options)


def toward_the_paper(options: argparse.Namespace) -> None:
    """Fewer steps than the default. The windows' rarity falls with their length."""
    trunk = ["--critic=ciphergan", "--critic_width=3", "--dropout=0", "--frequency_weight=0.02"]
    trunk += ["--critic_learning_rate=0.003"]
    cases = {
        "windows-of-5": ["--window_length=5", "--rarity=0.15"],
        "windows-of-8": ["--window_length=8", "--rarity=0.1"],
        "soft": ["--nohard_samples", "--frequency_weight=0.04"],
        "sentences": [
            *trunk,
            "--window_length=32",
            "--critic_layers=3",
            "--critic_filters=16",
            "--rarity=0",
        ],
    }
    cases["sentences"] += ["--nohard_samples", "--batch_size=128", "--train_steps=500"]
    for name in ("windows-of-8", "soft", "sentences"):
        cases[f"{name}-debiased"] = [*cases[name], "--debiased"]
    one_seed({name: ["--train_steps=2000", *flags] for name, flags in cases.items()}, options)


def network_table(options: argparse.Namespace) -> None:
    others = (pair for pair in CIPHERS if pair != ("vigenere", "W200"))
    one_seed({f"{c}-{t}": [f"--cipher={c}", *TEXTS[t]] for c, t in others}, options)


def seeds(options: argparse.Namespace) -> None:
    cases = {
        "vigenere-W200-fm_gan": [],
        "substitution-W200-fm_gan": ["--cipher=substitution"],
        "vigenere-W200-uniform": ["--init=uniform", "--rarity=0.4"],
        "substitution-W200-uniform": ["--cipher=substitution", "--init=uniform", "--rarity=0.4"],
    }
    over_seeds({name: [TABLE, *flags] for name, flags in cases.items()}, options)


def losses(options: argparse.Namespace) -> None:
    runs = {
        "vigenere-W200-no-cycle": [TASK, TABLE, "--cycle_weight=0"],
        "vigenere-W200-no-fmd": [TASK, TABLE, "--adversarial_weight=0"],
    }
    rows = ([name, percent(metrics)] for name, metrics in train_all(runs, options).items())
    print_table([["Run", "Accuracy"], *rows])


def table(options: argparse.Namespace) -> None:
    runs = {
        f"{cipher}-{text}-{method}-0": [
            TASK,
            f"--cipher={cipher}",
            f"--method={method}",
            *TEXTS[text],
            *([] if method == "mle" else [TABLE]),
        ]
        for cipher, text in CIPHERS
        for method in ("fm_gan", "ciphergan", "mle")
    }
    results = train_all(runs, options)
    rows = [["Method", *(f"{cipher} {text}" for cipher, text in CIPHERS)]]
    for method in ("fm_gan", "ciphergan", "mle"):
        rows.append([method, *(percent(results[f"{c}-{t}-{method}-0"]) for c, t in CIPHERS)])
    for baseline in ("word_fmd", "frequency", "constant"):  # every run scores these too
        scores = (percent(results[f"{c}-{t}-mle-0"], f"{baseline}_accuracy") for c, t in CIPHERS)
        rows.append([baseline, *scores])
    rows.append(["CipherGAN (published)", *(PUBLISHED[t][c == "vigenere"] for c, t in CIPHERS)])
    print_table(rows)


def corpora(options: argparse.Namespace) -> None:
    if not options.data:
        print("The part on other corpora needs --data.\n")
        return
    periods = {"news/train.txt": 7, "coco/train.txt": 2, "yelp/sentiment.train.1": 4}
    runs = {
        f"{file.split('/')[0]}-period-{period}": [
            *(TASK, "--cipher=substitution", f"--key_period={period}"),
            f"--corpus_file={options.data / file}",
        ]
        for file, period in periods.items()
    }
    columns = ("accuracy", "word_fmd_accuracy", "frequency_accuracy", "constant_accuracy")
    rows = [["Corpus", "Period found", "fm_gan", "word_fmd", "frequency", "constant"]]
    for name, metrics in train_all(runs, options).items():
        rows.append([name, str(metrics["period"]), *(percent(metrics, c) for c in columns)])
    print_table(rows)


def solvers(options: argparse.Namespace) -> None:
    cases = {
        "W200": [],
        "W1000": ["--vocab_size=1000"],
        "W200-period-16": ["--cipher=substitution", "--key_period=16"],
    }
    runs = {
        f"{case}-{method}": [TASK, f"--method={method}", *flags]
        for case, flags in cases.items()
        for method in ("word_fmd", "mle")
    }
    results = train_all(runs, options)
    rows = ([name, percent(m), f"{m['seconds']:.1f}"] for name, m in results.items())
    print_table([["Run", "Accuracy", "Seconds of solving"], *rows])


def narrow(options: argparse.Namespace) -> None:
    runs = {
        "narrow-fm_gan": ["--flagfile=decipher_narrow"],
        "narrow-ciphergan": ["--flagfile=decipher_narrow_ciphergan"],
    }
    results = train_all(runs, options)
    rows = [["Run", "Accuracy", "Always `<unk>`", "Steps", "Minutes"]]
    for name, m in results.items():
        cells = [percent(m), percent(m, "constant_accuracy"), f"{m['step']:,}"]
        rows.append([name, *cells, f"{m['seconds'] / 60:.1f}"])
    print_table(rows)
    folders = {name: options.runs / name for name in runs}
    floor = ("always <unk>", results["narrow-fm_gan"]["constant_accuracy"])
    png = plot_scalar(folders, "accuracy/decipher", floor)
    (options.runs / "decipher_narrow.png").write_bytes(png)


if __name__ == "__main__":
    of_the_network = (network, network_period_7, network_ablations, toward_the_paper, network_table)
    parts = {
        part.__name__: part
        for part in (*of_the_network, seeds, losses, table, corpora, solvers, narrow)
    }
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
