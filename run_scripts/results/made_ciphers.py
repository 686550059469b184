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

        lines = [" ".join(words) for words in nltk.corpus.brown.sents()]
    else:
        lines = [re.sub(" ?' ", "'", line) for line in (data / source).read_text().splitlines()]
    cleaned = []
    for line in lines:
        words = re.findall("[a-z]+", line.lower().replace("'", ""))
        if words:
            cleaned.append(" ".join(words))
    return cleaned


def passage(text: list[str], letters: int, rng: np.random.Generator) -> str:
    """That many letters, with their spaces, from the start of a random sentence."""
    start = rng.integers(len(text) - letters)
    return re.match(f"( ?[a-z]){{{letters}}}", " ".join(text[start : start + letters]))[0]


def _homophonic(ids: np.ndarray, symbols: int, rng: np.random.Generator) -> str:
    """Each letter gets one symbol, and the others go to letters by their frequency."""
    used, counts = np.unique(ids, return_counts=True)
    others = rng.choice(used, max(symbols - len(used), 0), p=counts / len(ids))
    key = rng.permutation(np.append(used, others))
    return " ".join(str(rng.choice(np.flatnonzero(key == letter))) for letter in ids)


def encipher(plain: str, kind: str, rng: np.random.Generator, spaced: bool, size: int = 1) -> Case:
    """`size` is the period or, for a homophonic cipher, the number of symbols.

    Random letters and transpositions are beyond the solver, which should say so.
    """
    truth = plain.replace(" ", "")
    ids = np.searchsorted(ALPHABET, list(truth))
    phases = np.arange(len(ids)) % size
    if kind == "homophonic":
        return Case(_homophonic(ids, size, rng), truth, "tokens")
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
    spaced = rng.random() < 0.5
    if "substitution" in name:
        kind = "substitution"
        period = 1
    else:
        kind = "vigenere"
        period = int(rng.integers(3, 9))
    first_key = rng.integers(2**32)
    share = rng.uniform(0.15, 0.85)
    first = passage(text, int(letters * share), rng)
    second = passage(text, int(letters * (1 - share)), rng)

    def under(plain: str, key: int) -> Case:
        return encipher(plain, kind, np.random.default_rng(key), spaced, period)

    if name == "lost letter":
        # An x is enciphered between the parts, and then taken out.
        whole = under(f"{first} x{second}", first_key)
        in_truth = len(first.replace(" ", ""))
        in_cipher = len(first) + 1 if spaced else in_truth
        return Case(
            whole.cipher[:in_cipher] + whole.cipher[in_cipher + 1 :],
            whole.truth[:in_truth] + whole.truth[in_truth + 1 :],
        )
    if name == "noise at the end":
        ending = encipher(second, "random", rng, spaced)
    elif name == "restarted key":
        ending = under(second, first_key)
    else:
        ending = under(second, first_key + 1)
    opening = under(first, first_key)
    gap = " " if spaced else ""
    return Case(opening.cipher + gap + ending.cipher, opening.truth + ending.truth)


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
        spaced = rng.random() < 0.5
        size = rng.integers(least, most + 1)
        cases.append((name, encipher(plain, kind, rng, spaced, size)))
    return cases


def famous(data: Path, name: str) -> Case:
    cipher = (data / "ciphers" / f"{name}.cipher").read_text()
    truth = (data / "ciphers" / f"{name}.truth").read_text()
    return Case(cipher, truth.strip(), "letters" if name.startswith("kryptos") else "tokens")


def azdecrypt(data: Path, digit: int) -> list[Case]:
    """A tenth of AZdecrypt's benchmark: the ciphers whose plaintext's number ends in `digit`."""
    with open(data / "ciphers" / "azdecrypt1000.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    chosen = (row for row in rows if row["name"].split("_")[0].endswith(str(digit)))
    return [Case(row["cipher"], row["truth"], "tokens") for row in chosen]
