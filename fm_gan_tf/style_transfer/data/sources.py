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
# Of each of a user's files, this share is held out as test text, and of the rest as dev text.
_HELD_OUT_SHARE = 0.05
_MOST_TEST_SENTENCES = 500
_MOST_DEV_SENTENCES = 1000
_LEAST_DISTINCT_LINES = 3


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
        for style in STYLES:
            own_pairs = pairs if name == "test" else pairs[style::2]
            piles[f"{split}_{style}"] = [pair[style] for pair in own_pairs]
    return piles | {f"reference0_{s}": piles[f"test_{1 - s}"] for s in STYLES}


def load_text(source: Source) -> Corpus:
    data = source.data
    return _own(data, source) if isinstance(data, OwnText) else _named(data, source)


def _named(data: NamedData, source: Source) -> Corpus:
    if data.dataset == "demo":
        lines = _demo()
    else:
        lines = load_corpus(data.dataset, data.data_dir, source.reader)
    if data.dataset == "shakespeare":
        lines = _unpaired(lines)
    splits = []
    for split in SPLITS:
        splits.append([tokenised(lines[f"{split}_{style}"], Tokenizer()) for style in STYLES])
    corpus = _corpus(source.limits, splits, Tokenizer("words"), f"--dataset={data.dataset}")
    rewrites = RewriteReader(corpus)
    references = []
    for name in sorted({key[:-2] for key in lines if key.startswith("reference")}):
        reference = []
        for style, test in enumerate(corpus.test):
            written = lines.get(f"{name}_{style}", [])
            reference.append(rewrites.rows(written, test, f"--data_dir: {name}.{style}"))
        references.append(reference)
    if data.data_dir and not references:
        references = _lone_references(data, source.reader, rewrites)
    return dataclasses.replace(corpus, references=references)


def _lone_references(data: NamedData, reader: TextReader, rewrites: RewriteReader) -> list[ByStyle]:
    """Li et al.'s folders hold reference.0 and .1. Training can do without them."""
    folder = find_files(data.data_dir or "", data.dataset, [*CORPORA[data.dataset].files.values()])
    paths = [folder / f"reference.{style}" for style in STYLES]
    if not all(path.exists() for path in paths):
        return []
    reference = []
    try:
        for path, test in zip(paths, rewrites.corpus.test, strict=True):
            lines = reader.raw_lines(str(path), "data_dir")
            reference.append(rewrites.rows(lines, test, f"--data_dir: {path}"))
    except UserError as error:
        note(f"Warning: the references are left out. {error}")
        return []
    return [reference]


def _own(files: OwnText, source: Source) -> Corpus:
    tokenizer = Tokenizer(files.tokenizer, files.lowercase)
    train: ByStyle = []
    dev: ByStyle = []
    test: ByStyle = []
    for flag in ("style0_file", "style1_file"):
        path = getattr(files, flag)
        if not path:
            raise UserError(f"--{flag} is needed too.")
        rows = tokenised(source.reader.training_text(path, flag), tokenizer)
        check_distinct(rows, _LEAST_DISTINCT_LINES, f"--{flag}: {path}")
        source.limits.check_lengths(rows, f"--{flag}: {path}")
        rows, test_rows = hold_out(rows, _HELD_OUT_SHARE, _MOST_TEST_SENTENCES)
        rows, dev_rows = hold_out(rows, _HELD_OUT_SHARE, _MOST_DEV_SENTENCES)
        train.append(rows)
        dev.append(dev_rows)
        test.append(test_rows)
    # A line may be in both files, and so be trained on in the other style.
    for held, style in itertools.product((dev, test), STYLES):
        held[style] = unseen(held[style], train[1 - style]) or held[style]
    note(
        f"Held out with a fixed seed: {len(dev[0]) + len(dev[1]):,} sentences for dev, "
        f"{len(test[0]) + len(test[1]):,} for test."
    )
    return _corpus(source.limits, [train, dev, test], tokenizer, "The text")


def _corpus(limits: TextLimits, splits: list[ByStyle], tokenizer: Tokenizer, source: str) -> Corpus:
    train, dev, test = splits
    limits.check_lengths([row for split in splits for row in split[0] + split[1]], source)
    note_overlap(test[0] + test[1], train[0] + train[1])
    vocabulary = limits.vocabulary(train[0] + train[1], RESERVED, source)
    uncased = all(word == word.lower() for word in vocabulary.tokens)
    return Corpus(train, dev, test, [], vocabulary, Tokenizer(tokenizer.rule, uncased))
