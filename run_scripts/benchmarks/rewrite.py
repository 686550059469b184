"""Times a style run on its test sentences, beside its network alone. Run it on an idle machine."""

import argparse
import timeit
from functools import partial
from pathlib import Path

import fm_gan_tf
from run_scripts.experiments import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run of the default style model")
    folder = parser.parse_args().run
    run = fm_gan_tf.load(folder)
    rows = [["Target style", "Sentences a second", "Time over the network's alone"]]
    for target in (0, 1):
        lines = (folder / f"data/sentiment.test.{1 - target}").read_text().splitlines()
        calls = (
            partial(run.predict, lines, target),
            partial(run.predictor.network.transfer, [line.split() for line in lines], target),
        )
        # The first call compiles, so the second is the one that counts.
        whole, network = (timeit.repeat(call, number=1, repeat=2)[1] for call in calls)
        rows.append([str(target), f"{len(lines) / whole:.0f}", f"{whole / network:.1f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
