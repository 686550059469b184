"""Times all eight BLEU scores against fast-bleu (`pip install fast-bleu`), and at ten times
the input. Run it on an idle machine."""

import argparse
import timeit
from pathlib import Path

import numpy as np
from fast_bleu import BLEU, SelfBLEU

from fm_gan_tf.metrics import bleu
from fm_gan_tf.metrics.ngrams import Numbering

COUNT = 10_000


def ours(samples: list[list[str]], references: list[list[str]]) -> list[float]:
    number = Numbering()
    return [x.mean() for x in bleu.sentence_scores(number(samples), number(references)).values()]


def theirs(samples: list[list[str]], references: list[list[str]]) -> list[float]:
    weights = {n: (1 / n,) * n for n in bleu.ORDERS}
    both = (BLEU(references, weights).get_score(samples), SelfBLEU(samples, weights).get_score())
    return [np.mean(scores[n]) for scores in both for n in bleu.ORDERS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help=f"a file of at least {10 * COUNT:,} sentences")
    rows = [line.split() for line in parser.parse_args().text.read_text().splitlines()]
    small = (rows[:COUNT], rows[-COUNT:])
    large = (rows[: 10 * COUNT], rows[-10 * COUNT :])
    ours_small, ours_large, peer = (
        min(timeit.repeat(run, number=1, repeat=repeats))
        for run, repeats in (
            (lambda: ours(*small), 5),
            (lambda: ours(*large), 3),
            (lambda: theirs(*small), 1),
        )
    )
    print(f"{COUNT:,} against {COUNT:,}: {ours_small:.3f} s; fast-bleu {peer:.2f} s")
    print(f"{peer / ours_small:.1f} times as fast as fast-bleu")
    print(f"ten times the input takes {ours_large / ours_small:.1f} times as long")


if __name__ == "__main__":
    main()
