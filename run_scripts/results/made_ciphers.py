"""Ciphers with known answers, for measuring --mode=solve."""

import csv
import dataclasses
import functools
import re
import string
from pathlib import Path

import numpy as np

ALPHABET = np.array(list(string.ascii_lowercase))
DAMAGE = ("lost letter", "restarted key", "two keywords", "two substitutions", "noise at the end")


@dataclasses.dataclass(frozen=True)
class Case:
    cipher: str
    truth: str  # a letter for each symbol
    symbols: str = "letters"

    def accuracy(self, reading: str) -> float:
        letters = re.findall("[a-z]", reading.lower())
        return float(np.mean([a == b for a, b in zip(letters, self.truth, strict=True)]))


@functools.cache
def sentences(data: Path, source: str) -> list[str]:
    """`brown`, or a file of sentences. Each is in lower case, with letters and spaces only."""
    if source == "brown":
        import nltk

        lines = map(" ".join, nltk.corpus.brown.sents())
    else:
        lines = (re.sub(" ?' ", "'", x) for x in (data / source).read_text().splitlines())
    cleaned = (" ".join(re.findall("[a-z]+", x.lower().replace("'", ""))) for x in lines)
    return [line for line in cleaned if line]


def passage(text: list[str], letters: int, rng: np.random.Generator) -> str:
    """That many letters, with their spaces, from the start of a random sentence."""
    start = rng.integers(len(text) - letters)
    return re.match(f"( ?[a-z]){{{letters}}}", " ".join(text[start : start + letters]))[0]


def encipher(plain: str, kind: str, rng: np.random.Generator, spaced: bool, size: int = 1) -> Case:
    """`size` is the period or, for a homophonic cipher, the number of symbols.

    Random letters and transpositions are beyond the solver, which should say so.
    """
    truth = plain.replace(" ", "")
    ids = np.searchsorted(ALPHABET, list(truth))
    phases = np.arange(len(ids)) % size
    if kind == "homophonic":
        used, counts = np.unique(ids, return_counts=True)
        key = np.append(used, rng.choice(used, max(size - len(used), 0), p=counts / len(ids)))
        key = rng.permutation(key)
        return Case(
            " ".join(str(rng.choice(np.flatnonzero(key == i))) for i in ids), truth, "tokens"
        )
    keyword = rng.integers(1, 26, size)
    alphabets = np.array([rng.permutation(26) for _ in range(size)])
    columns = np.concatenate([np.arange(x, len(ids), size) for x in rng.permutation(size)])
    cipher = {
        "vigenere": ids + keyword[phases],
        "beaufort": keyword[phases] - ids,
        "substitution": alphabets[phases, ids],
        "random": rng.integers(26, size=len(ids)),
        "transposition": ids[columns],
        "substitution and transposition": alphabets[0, ids[columns]],
        "autokey": ids + np.append(keyword, ids[:-size]),
    }[kind]
    letters = iter(ALPHABET[cipher % 26])
    return Case(re.sub("[a-z]", lambda _: next(letters), plain if spaced else truth), truth)


def damaged(text: list[str], name: str, letters: int, rng: np.random.Generator) -> Case:
    """Two parts, which `name` says how to join."""
    spaced, kind = rng.random() < 0.5, "substitution" if "substitution" in name else "vigenere"
    size, seed = 1 if kind == "substitution" else int(rng.integers(3, 9)), rng.integers(2**32)
    share = rng.uniform(0.15, 0.85)
    first, second = (passage(text, int(letters * x), rng) for x in (share, 1 - share))

    def under(plain: str, key: int) -> Case:
        return encipher(plain, kind, np.random.default_rng(key), spaced, size)

    if name == "lost letter":
        whole = under(f"{first} x{second}", seed)
        at, lost = len(first.replace(" ", "")), len(first) + 1
        place = lost if spaced else at
        return Case(
            whole.cipher[:place] + whole.cipher[place + 1 :],
            whole.truth[:at] + whole.truth[at + 1 :],
        )
    other = under(second, seed + (name != "restarted key"))
    if name == "noise at the end":
        other = encipher(second, "random", rng, spaced)
    return Case(
        under(first, seed).cipher + " " * spaced + other.cipher,
        under(first, seed).truth + other.truth,
    )


def mixed(text: list[str], count: int, rng: np.random.Generator) -> list[tuple[str, Case]]:
    """Every kind in turn, from too short to read to long enough; four in fifteen cannot be read."""
    recipes = [  # a kind, the range of its lengths, and that of its sizes
        ("shift", (12, 100), (1, 1)),
        ("vigenere", (30, 300), (2, 12)),
        ("beaufort", (30, 300), (2, 12)),
        ("substitution", (25, 300), (1, 1)),
        ("periodic substitution", (150, 900), (2, 5)),
        ("homophonic", (100, 600), (35, 90)),
        ("random", (15, 400), (1, 1)),
        ("transposition", (30, 400), (4, 12)),
        ("substitution and transposition", (30, 400), (4, 12)),
        ("autokey", (30, 400), (3, 8)),
        *((name, (150, 600), (0, 0)) for name in DAMAGE),
    ]
    cases = []
    for number in range(count):
        name, lengths, (least, most) = recipes[number % len(recipes)]
        kind = {"shift": "vigenere", "periodic substitution": "substitution"}.get(name, name)
        letters = int(np.exp(rng.uniform(*np.log(lengths))))
        if name in DAMAGE:
            cases.append((name, damaged(text, name, letters, rng)))
            continue
        plain = passage(text, letters, rng)
        cases.append(
            (name, encipher(plain, kind, rng, rng.random() < 0.5, rng.integers(least, most + 1)))
        )
    return cases


def famous(data: Path, name: str) -> Case:
    cipher, truth = ((data / "ciphers" / f"{name}.{x}").read_text() for x in ("cipher", "truth"))
    return Case(cipher, truth.strip(), "letters" if name.startswith("kryptos") else "tokens")


def azdecrypt(data: Path, digit: int) -> list[Case]:
    """A tenth of AZdecrypt's benchmark: the ciphers whose plaintext's number ends in `digit`."""
    with open(data / "ciphers" / "azdecrypt1000.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    chosen = (row for row in rows if row["name"].split("_")[0].endswith(str(digit)))
    return [Case(row["cipher"], row["truth"], "tokens") for row in chosen]
