"""Reproduces the table of docs/results.md on translation. It needs --data, for the dictionaries.

The settings were tuned on French with the program's own split. Here the two halves change places.
"""

import html
import random
from pathlib import Path

import fm_gan_tf
from run_scripts.experiments import arguments, print_table

# Each score that the table shows, with its format.
SCORES = {
    "precision_500": ".1%",
    "precision": ".1%",
    "bleu": ".1f",
    "word_by_word_bleu": ".1f",
    "copy_bleu": ".1f",
    "word_match": ".2f",
    "solved": "",
    "seconds": ".0f",
}


def lines(path: Path) -> list[str]:
    return list(map(html.unescape, path.read_text().splitlines()))


def row(name: str, **settings: object) -> list[str]:
    folder = options.runs / f"translate-{name}"
    if not (folder / "metrics.json").exists():
        fm_gan_tf.train("decipher", method="translate", output_dir=folder, **settings)
    scores = fm_gan_tf.Run(folder).metrics
    cells = [name]
    for score, style in SCORES.items():
        cells.append(format(scores[score], style) if score in scores else "")
    return cells


def texts(language: str) -> dict[str, object]:
    folder = options.data / "multi30k"
    dictionary = folder / f"dictionary.{language}"
    return {
        "plain_text": lines(folder / "train.en")[::2],
        "cipher_text": lines(folder / f"train.{language}")[1::2],
        "test_plain_text": lines(folder / "test.en"),
        "test_cipher_text": lines(folder / f"test.{language}"),
        "dictionary_file": dictionary if dictionary.exists() else None,
        "tokenizer": "whitespace",
    }


def languages() -> list[list[str]]:
    ways = {"hidden": False, "shared": True}
    return [
        row(f"{language}-{way}", shared_spelling=spelled, **texts(language))
        for language in ("fr", "de", "cs")
        for way, spelled in ways.items()
    ]


def failures() -> list[list[str]]:
    """Pairs of texts that cannot match, to try the verdict."""
    french = texts("fr") | {"shared_spelling": False, "vocab_size": 500}
    rng = random.Random(0)
    shuffled = []
    for line in french["cipher_text"]:
        words = line.split()
        shuffled.append(" ".join(rng.sample(words, len(words))))
    changes = {
        "other-subject": {"plain_text": lines(options.data / "news" / "train.txt")},
        "few-lines": {"cipher_text": french["cipher_text"][:300]},
        "shuffled-words": {"cipher_text": shuffled},
    }
    return [row(name, **french | change) for name, change in changes.items()]


if __name__ == "__main__":
    parts = {"languages": languages, "failures": failures}
    options = arguments(__doc__, parts)
    for part in options.parts:
        print_table([["Run", *SCORES], *parts[part]()])
