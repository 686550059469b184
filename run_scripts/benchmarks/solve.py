"""Times --mode=solve beside subbreaker (`pip install subbreaker`) on the same simple substitutions,
and then on Zodiac-408, which subbreaker cannot attempt. Run it on an idle machine."""

import argparse
import importlib.resources
import random
import time
from pathlib import Path

import numpy as np
from subbreaker.breaker import Breaker

import fm_gan_tf
from fm_gan_tf.solver.threads import cores
from run_scripts.experiments import print_table
from run_scripts.results import made_ciphers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with ciphers/ and news/")
    parser.add_argument("--count", type=int, default=10, help="ciphers of each length")
    options = parser.parse_args()
    with (importlib.resources.files("subbreaker") / "quadgram" / "EN.json").open() as quadgrams:
        breaker = Breaker(quadgrams)
    solvers = {
        "ours": lambda cipher: fm_gan_tf.solve(cipher).text,
        "subbreaker": lambda cipher: breaker.break_cipher(cipher).plaintext,
    }
    zodiac = made_ciphers.famous(options.data, "zodiac408")
    fm_gan_tf.solve(zodiac.cipher, symbols="tokens")  # neither side is timed loading its tables
    random.seed(0)
    text = made_ciphers.sentences(options.data, "news/test.txt")
    rng = np.random.default_rng(1)
    headings = ["Letters"]
    for name in solvers:
        headings += [f"{name}: right", f"{name}: s"]
    rows = [[*headings, "Times as fast"]]
    for letters in (64, 128, 256):
        passages = [made_ciphers.passage(text, letters, rng) for _ in range(options.count)]
        cases = [made_ciphers.encipher(x, "substitution", rng, spaced=False) for x in passages]
        cells = []
        seconds = []
        for solver in solvers.values():
            started = time.perf_counter()
            readings = [solver(case.cipher) for case in cases]
            seconds.append((time.perf_counter() - started) / len(cases))
            accuracy = np.mean(list(map(made_ciphers.Case.accuracy, cases, readings)))
            cells += [f"{100 * accuracy:.1f}", f"{seconds[-1]:.2f}"]
        rows.append([str(letters), *cells, f"{seconds[1] / seconds[0]:.1f}"])
    print_table(rows)
    runs = [
        fm_gan_tf.solve(zodiac.cipher, symbols="tokens", time_limit=3, seed=x) for x in range(20)
    ]
    seconds = [run.seconds for run in runs]
    print(
        f"Zodiac-408 on {cores()} cores: {sum(zodiac.accuracy(x.text) >= 0.98 for x in runs)} of "
        f"{len(runs)} runs read 98% within 3 s. The median search took {np.median(seconds):.2f} s, "
        f"and the longest {max(seconds):.2f} s."
    )


if __name__ == "__main__":
    main()
