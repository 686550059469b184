"""The two texts, and the answers that only evaluation sees."""

import dataclasses
import html
import re
from typing import Any, Self

import numpy as np

from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.rows import Rows, tokenised
from fm_gan_tf.data.sentences import Sentences, fingerprint
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.unpaired import Alphabets, Unpaired
from fm_gan_tf.data.vocabulary import END, FIRST_WORD, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.messages import UserError
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.translation.settings import TranslateConfig, TwoTexts

MODEL_FILE, ANSWERS_FILE = "trigrams.npz", "answers.json"
_FEWEST_WORDS = 10


@dataclasses.dataclass(frozen=True)
class Texts:
    """A run keeps the target language's trigram counts, and none of the training text."""

    alphabets: Alphabets
    training: Unpaired | None
    answers: dict[str, Any]  # `sources` and `references`, line for line, and `dictionary`
    fingerprint: str

    @property
    def raw_hash(self) -> str:
        return self.fingerprint

    @property
    def facts(self) -> dict[str, Any]:
        return {}

    @classmethod
    def load(cls, run: RunFolder) -> Self:
        alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
        return cls(alphabets, None, run.read_json(ANSWERS_FILE), run.config["data_hash"])

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.alphabets.to_json())
        run.write_json(ANSWERS_FILE, self.answers)
        if self.training:
            text = self.training.plain.ending_with(END)
            windows = Sentences(
                np.insert(text.ids, np.repeat(text.starts, 2), END), text.lengths + 2
            )
            run.write_arrays(MODEL_FILE, vars(TrigramModel.fit(windows, len(self.alphabets.plain))))


def _multi30k(config: TranslateConfig, language: str, data_dir: str | None) -> list[Rows]:
    """The files match line for line, so each language trains on every other line."""
    splits = load_corpus("multi30k", data_dir, config.reader)
    parts = [splits["train_en"][1::2], splits[f"train_{language}"][::2]]
    parts += [splits["test_en"], splits[f"test_{language}"]]
    return [[html.unescape(line).split() for line in lines] for lines in parts]


def _own(config: TranslateConfig, files: TwoTexts, tokenizer: Tokenizer) -> list[Rows]:
    for pair in (("plain_file", "cipher_file"), ("test_plain_file", "test_cipher_file")):
        if len({bool(getattr(files, flag)) for flag in pair}) > 1:
            raise UserError("--{} and --{} are needed together.".format(*pair))
    reader, paths = config.reader, vars(files)
    texts = [
        tokenised(reader.sentences(paths[x], x), tokenizer) for x in ("plain_file", "cipher_file")
    ]
    for flag in ("test_plain_file", "test_cipher_file"):
        texts.append(list(map(tokenizer, reader.lines(paths[flag], flag) if paths[flag] else [])))
    if len(texts[2]) != len(texts[3]):
        raise UserError("--test_plain_file and --test_cipher_file must match line for line.")
    return texts


def _dictionary(config: TranslateConfig, alphabets: Alphabets) -> list[list[str]]:
    """Pairs of a source word and its translation, whichever way round the file has them."""
    if not (path := config.answers.dictionary_file):
        return []
    lines = config.reader.raw_lines(path, "dictionary_file")
    rows = (
        re.split(r"[\s,;]+", x.lower().strip() if alphabets.tokenizer.lowercase else x.strip())
        for x in lines
    )
    pairs = [[word.strip('"') for word in row] for row in rows if len(row) == 2]
    source, target = alphabets.cipher.index, alphabets.plain.index
    ways = (pairs, [pair[::-1] for pair in pairs])
    pairs = max(ways, key=lambda way: sum(a in source and b in target for a, b in way))
    if not (pairs := [pair for pair in pairs if pair[0] in source]):
        raise UserError(
            f"--dictionary_file: no line of {path} is a word of the text and its translation."
        )
    return pairs


def read(config: TranslateConfig) -> Texts:
    if isinstance(source := config.source, TwoTexts):
        tokenizer = Tokenizer(source.tokenizer, source.lowercase)
        plain, cipher, references, sources = _own(config, source, tokenizer)
    else:
        tokenizer = Tokenizer("words", lowercase=True)
        plain, cipher, references, sources = _multi30k(config, source.language, source.data_dir)
    size = config.settings.vocab_size
    target, origin = (Vocabulary.from_text(rows, SPECIAL, size) for rows in (plain, cipher))
    if min(len(target), len(origin)) < FIRST_WORD + _FEWEST_WORDS:
        raise UserError(f"Each text needs at least {_FEWEST_WORDS} different words.")
    alphabets = Alphabets(target, origin, tokenizer)
    training = Unpaired(target.encode(plain, UNKNOWN), origin.encode(cipher, UNKNOWN))
    answers = {
        "sources": sources,
        "references": references,
        "dictionary": _dictionary(config, alphabets),
    }
    digest = fingerprint([training.plain, training.cipher], target.tokens + origin.tokens)
    return Texts(alphabets, training, answers, digest)
