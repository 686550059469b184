"""Loads the two piles of sentences that a config names."""

import dataclasses
import itertools

from fm_gan_tf.data import demo
from fm_gan_tf.data.corpora import CORPORA, find_files
from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.rows import (
    TextLimits,
    check_distinct,
    hold_out,
    note_overlap,
    tokenised,
    unseen,
)
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.style_transfer.data.corpus import RESERVED, SPLITS, STYLES, ByStyle, Corpus
from fm_gan_tf.style_transfer.data.rewrites import RewriteReader
from fm_gan_tf.style_transfer.settings import NamedData, OwnText, Source

_DEMO_SIZES = {"train": 1000, "dev": 100, "test": 100}


def _demo() -> dict[str, list[str]]:
    lines = {}
    for seed, ((split, size), style) in enumerate(itertools.product(_DEMO_SIZES.items(), STYLES)):
        lines[f"{split}_{style}"] = demo.sentences(size, style, seed)
        if split == "test":
            lines[f"reference0_{style}"] = demo.sentences(size, 1 - style, seed)
    return lines


def _unpaired(lines: dict[str, list[str]]) -> dict[str, list[str]]:
    """From text that pairs each sentence with its rewrite, in lower case as papers score it.

    The styles take turns at the lines, so training sees no pair. Test pairs give the references.
    """
    piles = {}
    for split, name in zip(SPLITS, ("train", "valid", "test"), strict=True):
        sides = [[line.lower() for line in lines[f"{name}_{s}"]] for s in STYLES]
        if len(sides[0]) != len(sides[1]):
            raise UserError(f"--data_dir: {name}.0 and {name}.1 must match line for line.")
        pairs = [pair for pair in zip(*sides, strict=True) if all(map(str.strip, pair))]
        if len(pairs) < 2:
            raise UserError(f"--data_dir: {name}.0 and {name}.1 need at least two lines.")
        for s in STYLES:
            piles[f"{split}_{s}"] = [pair[s] for pair in (pairs if name == "test" else pairs[s::2])]
    return piles | {f"reference0_{s}": piles[f"test_{1 - s}"] for s in STYLES}


def load_text(source: Source) -> Corpus:
    data = source.data
    return _own(data, source) if isinstance(data, OwnText) else _named(data, source)


def _named(data: NamedData, source: Source) -> Corpus:
    demo_set, split = data.dataset == "demo", Tokenizer()
    lines = _demo() if demo_set else load_corpus(data.dataset, data.data_dir, source.reader)
    if data.dataset == "shakespeare":
        lines = _unpaired(lines)
    splits = [[tokenised(lines[f"{name}_{s}"], split) for s in STYLES] for name in SPLITS]
    corpus = _corpus(source.limits, splits, Tokenizer("words"), f"--dataset={data.dataset}")
    rewrites = RewriteReader(corpus)
    references = [
        [
            rewrites.rows(lines.get(f"{name}_{s}", []), corpus.test[s], f"--data_dir: {name}.{s}")
            for s in STYLES
        ]
        for name in sorted({key[:-2] for key in lines if key.startswith("reference")})
    ]
    if data.data_dir and not references:
        references = _lone_references(data, source.reader, rewrites)
    return dataclasses.replace(corpus, references=references)


def _lone_references(data: NamedData, reader: TextReader, rewrites: RewriteReader) -> list[ByStyle]:
    """Li et al.'s folders hold reference.0 and .1. Training can do without them."""
    folder = find_files(data.data_dir or "", data.dataset, [*CORPORA[data.dataset].files.values()])
    paths = [folder / f"reference.{style}" for style in STYLES]
    if not all(path.exists() for path in paths):
        return []
    try:
        return [
            [
                rewrites.rows(reader.raw_lines(str(path), "data_dir"), test, f"--data_dir: {path}")
                for path, test in zip(paths, rewrites.corpus.test, strict=True)
            ]
        ]
    except UserError as error:
        note(f"Warning: the references are left out. {error}")
        return []


def _own(files: OwnText, source: Source) -> Corpus:
    tokenizer, piles = Tokenizer(files.tokenizer, files.lowercase), []
    for flag in ("style0_file", "style1_file"):
        if not (path := getattr(files, flag)):
            raise UserError(f"--{flag} is needed too.")
        rows = tokenised(source.reader.sentences(path, flag), tokenizer)
        check_distinct(rows, 3, f"--{flag}: {path}")
        source.limits.check_lengths(rows, f"--{flag}: {path}")
        rest, test = hold_out(rows, 0.05, 500)
        piles.append((*hold_out(rest, 0.05, 1000), test))
    splits = [list(both) for both in zip(*piles, strict=True)]
    for held, style in itertools.product(splits[1:], STYLES):  # a line may be in both files
        held[style] = unseen(held[style], splits[0][1 - style]) or held[style]
    sizes = [sum(map(len, split)) for split in splits[1:]]
    note("Held out with a fixed seed: {:,} sentences for dev, {:,} for test.".format(*sizes))
    return _corpus(source.limits, splits, tokenizer, "The text")


def _corpus(limits: TextLimits, splits: list[ByStyle], tokenizer: Tokenizer, source: str) -> Corpus:
    train, dev, test = splits
    limits.check_lengths([row for split in splits for row in split[0] + split[1]], source)
    note_overlap(test[0] + test[1], train[0] + train[1])
    vocabulary = limits.vocabulary(train[0] + train[1], RESERVED, source)
    uncased = all(word == word.lower() for word in vocabulary.tokens)
    return Corpus(train, dev, test, [], vocabulary, Tokenizer(tokenizer.rule, uncased))
