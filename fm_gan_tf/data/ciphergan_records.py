"""The files of the original CipherGAN: its vocabulary and its TFRecords."""

import re
import tempfile
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
from etils import epath
from google.protobuf.message import DecodeError

from fm_gan_tf import privacy, storage
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError


def separate_vocabulary(plain: Vocabulary) -> Vocabulary:
    """The cipher's vocabulary with separate domains: the same words, at ids past the plain."""
    return Vocabulary(plain.tokens + plain.tokens[1:], reserved=len(plain))


def format_vocabulary(plain: Vocabulary, separate_domains: bool) -> str:
    lines = []
    for i, token in enumerate(plain.tokens):
        lines.append(f"{i}. {token}\n")
        if separate_domains and i > 0:
            lines.append(f"{i + len(plain) - 1}. {token}\n")
    return "".join(lines)


def read_vocabularies(path: epath.Path, reader: TextReader) -> tuple[Vocabulary, Vocabulary]:
    """The plain and the cipher vocabulary; they differ only with separate domains."""
    entries = []
    for number, line in enumerate(reader.raw_lines(str(path), "vocab_filename"), 1):
        match = re.fullmatch(r"\s*(\d+)\.\s+(.*?)\s*", line)
        if match:
            entries.append((int(match[1]), normalise(match[2])))
        elif line.strip():
            raise UserError(f"{path}, line {number}: expected an entry like '2. the'.")
    if sorted(i for i, _ in entries) != list(range(len(entries))):
        raise UserError(f"{path}: the ids must run from 0, each one once.")
    tokens = tuple(token for _, token in sorted(entries))
    half = (len(tokens) + 1) // 2
    if tokens[1:half] == tokens[half:]:
        plain = Vocabulary(tokens[:half])
        return plain, separate_vocabulary(plain)
    return Vocabulary(tokens), Vocabulary(tokens)


def format_records(
    plain: Sentences, cipher: Sentences, shards: int, with_set: bool, seed: int
) -> list[bytes]:
    """Shuffles the pairs and deals them to the shards."""
    pairs = list(zip(plain, cipher, strict=True))
    order = np.random.default_rng(seed).permutation(len(pairs))

    def shard(indices: np.ndarray) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            with tf.io.TFRecordWriter(f"{folder}/records") as writer:
                for index in indices:
                    example = tf.train.Example()
                    features = example.features.feature
                    features["X"].int64_list.value.extend(pairs[index][0])
                    features["Y"].int64_list.value.extend(pairs[index][1])
                    if with_set:
                        features["set"].int64_list.value.append(int(index) % 2)
                    writer.write(example.SerializeToString())
            return storage.contents(folder)["records"]

    return [shard(order[first::shards]) for first in range(shards)]


def _examples(path: epath.Path) -> Iterator[dict[str, list[int]]]:
    try:
        for batch in tf.data.TFRecordDataset(str(path), buffer_size=1 << 18).batch(4096):
            for record in batch.numpy():
                features = tf.train.Example.FromString(record).features.feature
                yield {name: list(features[name].int64_list.value) for name in ("X", "Y", "set")}
    except (tf.errors.OpError, DecodeError):
        raise UserError(f"{path} is truncated, damaged or not a file of TFRecords.") from None


def _check_ids(ids: list[int], name: str, vocabulary: Vocabulary, where: str) -> None:
    if not ids:
        raise UserError(f"{where} has no {name}.")
    if min(ids) < vocabulary.reserved or max(ids) >= len(vocabulary):
        raise UserError(
            f"{where} has an id outside {vocabulary.reserved} to {len(vocabulary) - 1}. Does "
            "--vocab_filename belong to these records?"
        )


def read_records(
    paths: list[epath.Path], plain: Vocabulary, cipher: Vocabulary, unpaired: bool
) -> tuple[Sentences, Sentences]:
    """Plain and cipher sentences.

    Every record holds a pair. With `unpaired`, only the half that `set` names leaves here.
    """
    rows: dict[str, list[list[int]]] = {"X": [], "Y": []}
    vocabularies = {"X": plain, "Y": cipher}
    for path in paths:
        privacy.protect(path, "data_dir")
        for number, example in enumerate(_examples(path), 1):
            where = f"{path}, record {number},"
            if unpaired and example["set"] not in ([0], [1]):
                raise UserError(f"{where} has no `set` of 0 or 1; is it from a training file?")
            if not unpaired and len(example["X"]) != len(example["Y"]):
                raise UserError(f"{where} has an X and a Y of different lengths.")
            names = ["X", "Y"]
            if unpaired:
                names = [names[example["set"][0]]]
            for name in names:
                _check_ids(example[name], name, vocabularies[name], where)
                rows[name].append(example[name])
    if not rows["X"] or not rows["Y"]:
        raise UserError(f"{', '.join(map(str, paths))}: too few records.")
    return Sentences.of(rows["X"]), Sentences.of(rows["Y"])
