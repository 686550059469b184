"""Times style runs on their test sentences, beside the first. Run it on an idle machine."""

import argparse
import time
from pathlib import Path

import fm_gan_tf
from run_scripts.experiments import print_table


def sentences_a_second(folder: Path) -> float:
    run = fm_gan_tf.load(folder)
    piles = [(folder / f"data/sentiment.test.{style}").read_text().splitlines() for style in (0, 1)]
    run.predict(sorted(piles[0], key=len)[::20], 1)  # This compiles, for each length.
    began = time.monotonic()
    for style, lines in enumerate(piles):
        run.predict(lines, 1 - style)
    return sum(map(len, piles)) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="style runs on the same text")
    speeds = {folder: sentences_a_second(folder) for folder in parser.parse_args().runs}
    first = next(iter(speeds.values()))
    rows = [["Run", "Sentences a second", "Time over the first's"]]
    for folder, speed in speeds.items():
        rows.append([folder.name, f"{speed:.1f}", f"{first / speed:.1f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
