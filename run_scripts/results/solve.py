"""Reproduces the tables of docs/results.md on solving short ciphers, and on large vocabularies.

Time limits are in seconds of processor time, so the tables depend little on the number of cores.
The solver was tuned on the training sentences of News and Yelp, and on other tenths of AZdecrypt's
benchmark. The verdict of trained runs was tuned on another draw of texts and keys.
"""

import argparse
import collections
import itertools
import time

import numpy as np

from fm_gan_tf.data import ciphers, plaintext
from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.recipes import frequency, mle, word_fmd
from fm_gan_tf.metrics.fluency import (
    PLAIN_COUNTS,
    FluencyJudge,
    counts_to_judge_by,
    rare_share,
    trigrams,
)
from fm_gan_tf.solver.config import SolveSettings
from fm_gan_tf.solver.solution import Solution
from fm_gan_tf.solver.solving import solve
from run_scripts.experiments import arguments, print_table, train_all
from run_scripts.results import made_ciphers
from run_scripts.results.made_ciphers import Case

READ = 0.9  # the share of right letters from which a cipher counts as read
TEXTS = {"Brown": "brown", "News": "news/test.txt"}
Verdicts = dict[str, list[tuple[float, bool]]]  # groups of (accuracy, solved)


def attack(case: Case, seconds: float, seed: int = 0) -> tuple[float, Solution]:
    settings = SolveSettings(case.symbols, seconds, seed)
    solution = solve(case.cipher, None, settings, clock=time.process_time)
    return case.accuracy(solution.text), solution


def percent(shares: list[float]) -> str:
    return f"{100 * np.mean(shares):.1f}"


def famous(options: argparse.Namespace) -> None:
    rows = [["Cipher", "Letters right", "Worst seed", "Called solved", "Median s", "Longest s"]]
    seeds = {"goldbug": 10, "zodiac408": 10, "zodiac340": 10, "beale2": 10}
    for name, count in (seeds | {"kryptos1": 1, "kryptos2": 1}).items():
        case = made_ciphers.famous(options.data, name)
        scores = []
        solved = 0
        seconds = []
        for seed in range(count):
            accuracy, solution = attack(case, 10, seed)
            scores.append(accuracy)
            solved += solution.solved
            seconds.append(solution.seconds)
        accuracies = [percent(scores), percent([min(scores)])]
        times = [f"{np.median(seconds):.1f}", f"{max(seconds):.1f}"]
        rows.append([name, *accuracies, f"{solved} of {count}", *times])
    print_table(rows)


def made(options: argparse.Namespace) -> None:
    recipes = {  # a kind, its letters, whether it has spaces, and its period
        "Substitution, 64 letters": ("substitution", 64, False, 1),
        "Substitution, 128 letters": ("substitution", 128, False, 1),
        "Substitution, 64 letters with spaces": ("substitution", 64, True, 1),
        "Vigenère with 8 shifts, 100 letters": ("vigenere", 100, False, 8),
    }
    rows = [["Cipher", *TEXTS]]
    for name, (kind, letters, spaced, period) in recipes.items():
        rows.append([name])
        for source in TEXTS.values():
            text = made_ciphers.sentences(options.data, source)
            rng = np.random.default_rng(0)
            passages = [made_ciphers.passage(text, letters, rng) for _ in range(50)]
            cases = (made_ciphers.encipher(x, kind, rng, spaced, period) for x in passages)
            rows[-1].append(percent([attack(case, 3)[0] for case in cases]))
    print_table(rows)


def with_total(groups: Verdicts) -> list[tuple[str, list[tuple[float, bool]]]]:
    return [*groups.items(), ("All", list(itertools.chain(*groups.values())))]


def print_verdicts(verdicts: Verdicts) -> None:
    """For each group, how often `solved` says whether it was read."""
    rows = [["Kind", "Ciphers", "Read", "`solved` right", "Wrongly true", "Wrongly false"]]
    for name, group in with_total(verdicts):
        read, solved = np.array([(accuracy >= READ, solved) for accuracy, solved in group]).T
        masks = (read, read == solved, solved & ~read, read & ~solved)
        rows.append([name, str(len(group)), *(str(mask.sum()) for mask in masks)])
    print_table(rows)


def mixed(options: argparse.Namespace) -> None:
    verdicts = collections.defaultdict(list)
    rng = np.random.default_rng(0)
    for source in TEXTS.values():
        text = made_ciphers.sentences(options.data, source)
        for name, case in made_ciphers.mixed(text, 100, rng):
            accuracy, solution = attack(case, 2)
            verdicts[name].append((accuracy, solution.solved))
    print_verdicts(verdicts)


def azdecrypt(options: argparse.Namespace) -> None:
    edges = [0, 0.1, 0.2, 0.3, 0.4, 0.6]
    bands = collections.defaultdict(list)
    for case in made_ciphers.azdecrypt(options.data, digit=0):
        accuracy, solution = attack(case, 4)
        band = np.digitize(len(set(case.cipher.split())) / len(case.truth), edges)
        bands[f"{edges[band - 1]:.1f} to {edges[band]:.1f}"].append((accuracy, solution.solved))
    rows = [["Symbols per letter", "Ciphers", "Letters right", "Read", "`solved` right"]]
    for name, band in with_total(dict(sorted(bands.items()))):
        scores, solved = map(np.array, zip(*band, strict=True))
        counts = (np.sum(scores >= READ), np.sum((scores >= READ) == solved))
        rows.append([name, str(len(band)), percent(scores), *map(str, counts)])
    print_table(rows)


def trained(options: argparse.Namespace) -> None:
    """The `solved` of a trained run, on ciphers from far too short to long enough."""
    brown = map(str.split, made_ciphers.sentences(options.data, "brown"))
    texts = {
        "200 words": plaintext.embedded_brown_w200(),
        "Letters": plaintext.index_corpus(brown, 26, char_level=True),
    }
    verdicts = collections.defaultdict(list)
    rng = np.random.default_rng(0)
    for name, (text, vocabulary) in texts.items():
        order = rng.permutation(len(text))
        size = len(vocabulary)
        plain = text.take(order[:8000])
        parts = counts_to_judge_by(plain, plain, 1)
        judge = FluencyJudge(*(parts[x] for x in PLAIN_COUNTS), size)
        for lines, period in itertools.product((2, 10, 50, 250, 1000, 5000), (1, 3)):
            truth = text.take(order[-lines:])
            cipher = ciphers.substitute(truth, ciphers.random_key(period, size, rng))
            counts = Statistics.count(Unpaired(plain, cipher), period, dict.fromkeys(Side, size), 0)
            for recipe in (frequency, mle, word_fmd):
                key = counts.key(recipe.solve(counts, recipe.Settings()))
                guess = ciphers.substitute(cipher, key)
                solved = judge(trigrams(guess)).shows_solution(rare_share(cipher, period))
                verdicts[name].append((np.mean(guess.ids == truth.ids), solved))
    print_verdicts(verdicts)


def vocabulary(options: argparse.Namespace) -> None:
    flags = ["--task=decipher", "--method=word_fmd", "--cipher=substitution"]
    cases = [*((size, 1) for size in (1000, 2000, 5000, 10_000)), (10_000, 3)]
    runs = {
        f"W{size}-period-{period}": [*flags, f"--vocab_size={size}", f"--key_period={period}"]
        for size, period in cases
    }
    columns = ("accuracy", "accuracy_without_unk", "key_recovered", "frequency_accuracy")
    rows = [["Run", "Accuracy", "Without `<unk>`", "Key recovered", "`frequency`", "Seconds"]]
    for name, metrics in train_all(runs, options).items():
        rows.append([name, *(percent([metrics[x]]) for x in columns), f"{metrics['seconds']:.0f}"])
    print_table(rows)


if __name__ == "__main__":
    parts = {x.__name__: x for x in (famous, made, mixed, azdecrypt, trained, vocabulary)}
    chosen = arguments(__doc__, parts)
    if not chosen.data:
        raise SystemExit("These tables need --data.")
    for part in chosen.parts:
        parts[part](chosen)
