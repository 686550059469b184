"""Reproduces the style transfer tables of docs/results.md."""

import argparse
from collections.abc import Mapping

from experiments import arguments, command, print_table, train_all

METHODS = ("fm_gan", "cae", "mle")
BUDGET = ("--train_minutes=30", "--train_steps=1000000")


def yelp_flags(options: argparse.Namespace) -> list[str]:
    data = [f"--data_dir={options.data}"] if options.data else []
    return ["--task=style_transfer", f"--judge_dir={options.runs}", *data]


def yelp(options: argparse.Namespace) -> None:
    shared = yelp_flags(options)
    train_all({f"yelp-{m}": [*shared, *BUDGET, f"--method={m}"] for m in METHODS}, options)
    inputs = [f"our {method}={options.runs / f'yelp-{method}'}" for method in METHODS]
    published = sorted(options.data.glob("published/yelp_outputs/*.0")) if options.data else []
    inputs += [f"{path.stem}={path.with_suffix('')}" for path in published]
    output = f"--output_dir={options.runs / 'yelp-compared'}"
    command(*shared, "--mode=compare", f"--inputs={','.join(inputs)}", output)
    for style in (0, 1):
        files = {"source": f"yelp-mle/data/sentiment.test.{style}"}
        files |= {method: f"yelp-{method}/transfers.{style}" for method in METHODS}
        for number in range(2):
            for name, file in files.items():
                print(f"{name:7}", (options.runs / file).read_text().splitlines()[number])
            print()


def print_scores(runs: Mapping[str, list[str]], bleu: str, options: argparse.Namespace) -> None:
    results = train_all(runs, options)
    rows = ([name, f"{m['accuracy']:.1f}", f"{m[bleu]:.1f}"] for name, m in results.items())
    print_table([["Run", "accuracy", bleu], *rows])


def fmd_alone(options: argparse.Namespace) -> None:
    """No word is hidden and nothing is back-translated, so only the critic teaches style."""
    flags = ["--flagfile=style_transfer_demo", f"--judge_dir={options.runs}", "--filters=8"]
    flags += ["--marker_noise=0", "--marker_threshold=2", "--word_noise=0"]
    flags += ["--back_translation_weight=0", "--noedit_search"]
    flags += ["--adversarial_weight=2", "--train_steps=600"]  # tuned on seeds 11 to 14
    runs = {
        f"demo-{read}-{seed}": [*flags, f"--critic_input={read}", f"--seed={seed}"]
        for read in ("words", "both")
        for seed in (0, 1, 2)
    }
    print_scores(runs, "source_bleu", options)


def yelp_words(options: argparse.Namespace) -> None:
    runs = {"yelp-fm_gan-words": [*yelp_flags(options), "--critic_input=words"]}
    print_scores(runs, "reference_bleu", options)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (yelp, fmd_alone, yelp_words)}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
