"""Reproduces the decipher tables of docs/results.md."""

import argparse
import resource
import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence

from fm_gan_tf.reports.figures import plot_scalar
from run_scripts.experiments import arguments, command, print_table, train_all

TASK = "--task=decipher"
TABLE = "--generator=table"
NETWORK = ["--generator=ciphergan", "--critic=windows"]
EXACT = "--flagfile=decipher_exact"
SMOOTH = "--plan=smooth"
PERIOD_7 = ["--cipher=substitution", "--key_period=7"]
SOFT = ["--nohard_samples", "--frequency_weight=0.04"]
SENTENCES = [
    "--critic=ciphergan",
    "--critic_width=3",
    "--critic_layers=3",
    "--critic_filters=16",
    "--critic_learning_rate=0.003",
    "--dropout=0",
    "--frequency_weight=0.02",
    "--window_length=32",
    "--rarity=0",
    "--batch_size=128",
    "--train_steps=500",
]
TEXTS = {"W10": ["--vocab_size=10"], "W200": [], "C": ["--char_level"]}
CIPHERS = [(cipher, text) for cipher in ("shift", "vigenere") for text in TEXTS]
SEEDS = (0, 1, 2)  # Settings were tuned on seeds 11 and 12, and never on key 345.
# Gomez et al. (2018), for shift and then Vigenère.
PUBLISHED = {"W10": ("100", "99.7"), "W200": ("98.7", "75.7"), "C": ("99.8", "99.0")}


def percent(metrics: Mapping[str, float], name: str = "accuracy") -> str:
    return f"{100 * metrics[name]:.2f}"


def over_seeds(
    cases: Mapping[str, list[str]], options: argparse.Namespace, numbers: Sequence[int] = SEEDS
) -> dict[str, float]:
    """Prints a row for each case, and returns its mean accuracy."""
    runs = {}
    for name, flags in cases.items():
        for seed in numbers:
            runs[f"{name}-{seed}"] = [TASK, *flags, f"--seed={seed}"]
    results = train_all(runs, options)
    accuracies = {}
    rows = [["Run", "Mean accuracy", "By seed", "Without `<unk>`", "Key recovered", "F"]]
    for name in cases:
        seeds = [results[f"{name}-{seed}"] for seed in numbers]
        mean = {metric: statistics.mean(seed[metric] for seed in seeds) for metric in seeds[0]}
        others = [percent(mean, metric) for metric in ("accuracy_without_unk", "key_recovered")]
        back = percent(mean, "encipher_accuracy") if "encipher_accuracy" in mean else ""
        rows.append([name, percent(mean), ", ".join(map(percent, seeds)), *others, back])
        accuracies[name] = mean["accuracy"]
    print_table(rows)
    return accuracies


def exact(options: argparse.Namespace) -> None:
    """The number of cores changes the rounding. To choose it, start this script under taskset."""
    over_seeds({"exact": [EXACT]}, options, range(8))


def smooth(options: argparse.Namespace) -> None:
    over_seeds({"smooth": [SMOOTH]}, options, range(8))
    over_seeds({"smooth-period-7": [SMOOTH, *PERIOD_7]}, options, [0])


def cpu_time(options: argparse.Namespace) -> None:
    """Of whole commands, so it keeps no run."""
    rows = [["Command", "CPU seconds"]]
    for flag in (EXACT, SMOOTH):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryDirectory() as folder:
            command(TASK, flag, f"--output_dir={folder}", stdout=sys.stderr)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        rows.append([f"`{flag}`", f"{seconds:.0f}"])
    print_table(rows)


def network_period_7(options: argparse.Namespace) -> None:
    cipher = [EXACT, *PERIOD_7]
    cases = {"exact-period-7": cipher, "exact-period-7-longer": [*cipher, "--train_steps=6000"]}
    over_seeds(cases, options, [0])


def no_critic(options: argparse.Namespace) -> None:
    over_seeds({"exact-no-critic": [EXACT, "--adversarial_weight=0"]}, options, [0])


def one_seed(cases: Mapping[str, list[str]], options: argparse.Namespace) -> None:
    runs = {f"network-{name}-0": [TASK, *NETWORK, *flags] for name, flags in cases.items()}
    rows = [["Run", "G", "F", "Steps", "Seconds"]]
    for name, metrics in train_all(runs, options, ["network-no-frequency-0"]).items():
        cells = [percent(metrics), percent(metrics, "encipher_accuracy"), f"{metrics['step']:,}"]
        rows.append([name, *cells, f"{metrics['seconds']:.0f}"])
    print_table(rows)


def network_ablations(options: argparse.Namespace) -> None:
    cases = {
        "no-frequency": [SMOOTH, "--frequency_weight=0"],
        "blocks": [SMOOTH, "--train_blocks"],
        "converged": [SMOOTH, "--ipot_beta=0.1", "--ipot_iterations=50"],
        "least-squares": ["--method=ciphergan"],
    }
    one_seed(cases, options)


def toward_the_paper(options: argparse.Namespace) -> None:
    """With the smooth plan, and fewer steps. The windows' rarity falls with their length."""
    cases = {
        "windows-of-5": ["--window_length=5", "--rarity=0.15"],
        "windows-of-8": ["--window_length=8", "--rarity=0.1"],
        "soft": SOFT,
        "sentences": [*SENTENCES, "--nohard_samples"],
    }
    for name in ("windows-of-8", "soft", "sentences"):
        cases[f"{name}-debiased"] = [*cases[name], "--debiased"]
    shared = [SMOOTH, "--train_steps=2000"]
    one_seed({name: [*shared, *flags] for name, flags in cases.items()}, options)


def exact_toward_the_paper(options: argparse.Namespace) -> None:
    """The same settings, with the generator's plan converged."""
    cases = {
        "exact-soft": SOFT,
        "exact-sentences": [*SENTENCES, "--bag_size=4", "--nohard_samples"],
        "exact-sentences-sampled": [*SENTENCES, "--bag_size=4"],
    }
    shared = [EXACT, "--train_steps=2000"]
    one_seed({name: [*shared, *flags] for name, flags in cases.items()}, options)


def network_table(options: argparse.Namespace) -> None:
    cases = {}
    for cipher, text in CIPHERS:
        if (cipher, text) != ("vigenere", "W200"):
            cases[f"{cipher}-{text}"] = [SMOOTH, f"--cipher={cipher}", *TEXTS[text]]
    one_seed(cases, options)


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
    methods = {"fm_gan": [TABLE], "ciphergan": [TABLE], "mle": []}
    runs = {}
    for cipher, text in CIPHERS:
        for method, generator in methods.items():
            flags = [TASK, f"--cipher={cipher}", f"--method={method}", *TEXTS[text], *generator]
            runs[f"{cipher}-{text}-{method}-0"] = flags
    results = train_all(runs, options)
    rows = [["Method", *(f"{cipher} {text}" for cipher, text in CIPHERS)]]
    for method in methods:
        rows.append([method, *(percent(results[f"{c}-{t}-{method}-0"]) for c, t in CIPHERS)])
    for baseline in ("word_fmd", "frequency", "constant"):  # Every run scores these too.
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
            TASK,
            "--cipher=substitution",
            f"--key_period={period}",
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
    every_part = (
        exact,
        smooth,
        cpu_time,
        network_period_7,
        no_critic,
        network_ablations,
        toward_the_paper,
        exact_toward_the_paper,
        network_table,
        seeds,
        losses,
        table,
        corpora,
        solvers,
        narrow,
    )
    parts = {part.__name__: part for part in every_part}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
