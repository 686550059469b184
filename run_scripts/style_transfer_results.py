"""Reproduces the style transfer table of docs/results.md."""

import argparse

from experiments import arguments, command, train_all

METHODS = ("fm_gan", "cae", "mle")
BUDGET = ("--train_minutes=30", "--train_steps=1000000")


def yelp(options: argparse.Namespace) -> None:
    shared = ["--task=style_transfer", f"--judge_dir={options.runs}"]
    shared += [f"--data_dir={options.data}"] if options.data else []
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


if __name__ == "__main__":
    yelp(arguments(__doc__, ["yelp"]))
