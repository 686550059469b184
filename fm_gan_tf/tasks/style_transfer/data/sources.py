"""Loads the two piles of sentences that a config names."""

import itertools

from fm_gan_tf.data import demo
from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.rows import hold_out, tokenised
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.tasks.style_transfer.data.corpus import RESERVED, SPLITS, STYLES, ByStyle, Corpus
from fm_gan_tf.tasks.style_transfer.data.settings import Limits, NamedData, OwnText, Source

_DEMO_SIZES = {"train": 1000, "dev": 100, "test": 100}


def _demo() -> dict[str, list[str]]:
    lines = {}
    for seed, ((split, size), style) in enumerate(itertools.product(_DEMO_SIZES.items(), STYLES)):
        lines[f"{split}_{style}"] = demo.sentences(size, style, seed)
        if split == "test":
            lines[f"reference0_{style}"] = demo.sentences(size, 1 - style, seed)
    return lines


def load_text(source: Source) -> Corpus:
    data = source.data
    return _own(data, source) if isinstance(data, OwnText) else _named(data, source)


def _named(data: NamedData, source: Source) -> Corpus:
    demo_set, split = data.dataset == "demo", Tokenizer()
    lines = _demo() if demo_set else load_corpus(data.dataset, data.data_dir, source.reader)
    splits = [[tokenised(lines[f"{name}_{s}"], split) for s in STYLES] for name in SPLITS]
    references = []
    for name in sorted({key[:-2] for key in lines if key.startswith("reference")}):
        rewrites = [lines.get(f"{name}_{style}", []) for style in STYLES]
        references.append(
            [
                aligned(rewrites[s], len(splits[2][s]), f"--data_dir: {name}.{s}", split)
                for s in STYLES
            ]
        )
    return _corpus(
        source.limits, splits, references, Tokenizer("words"), f"--dataset={data.dataset}"
    )


def _own(files: OwnText, source: Source) -> Corpus:
    tokenizer, piles = Tokenizer(files.tokenizer, files.lowercase), []
    for flag in ("style0_file", "style1_file"):
        if not (path := getattr(files, flag)):
            raise UserError(f"--{flag} is needed too.")
        rows = tokenised(source.reader.lines(path, flag), tokenizer)
        if len(rows) < 3:
            raise UserError(f"--{flag}: {path} has {len(rows)} sentences; 3 are needed.")
        source.limits.check_lengths(rows, f"--{flag}: {path}")
        rest, test = hold_out(rows, 0.05, 500)
        piles.append((*hold_out(rest, 0.05, 1000), test))
    splits = [list(both) for both in zip(*piles, strict=True)]
    sizes = [sum(map(len, split)) for split in splits[1:]]
    note("Held out with a fixed seed: {:,} sentences for dev, {:,} for test.".format(*sizes))
    return _corpus(source.limits, splits, [], tokenizer, "The text")


def _corpus(
    limits: Limits,
    splits: list[ByStyle],
    references: list[ByStyle],
    tokenizer: Tokenizer,
    source: str,
) -> Corpus:
    train, dev, test = splits
    limits.check_lengths([row for split in splits for row in split[0] + split[1]], source)
    vocabulary = limits.vocabulary(train[0] + train[1], RESERVED, source)
    uncased = all(word == word.lower() for word in vocabulary.tokens)
    return Corpus(train, dev, test, references, vocabulary, Tokenizer(tokenizer.rule, uncased))


class Misaligned(UserError):
    """A file has another number of lines than the text that it rewrites."""


def aligned(lines: list[str], count: int, source: str, tokenizer: Tokenizer) -> list[list[str]]:
    """Rows that go line for line with `count` test sentences. Blank lines may follow them."""
    if len(lines) < count or any(map(str.strip, lines[count:])):
        raise Misaligned(f"{source} has {len(lines):,} lines, for {count:,} test sentences.")
    return list(map(tokenizer, lines[:count]))
