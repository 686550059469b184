"""The two texts, and the answers that only evaluation sees."""

import collections
import dataclasses
import html
import itertools
from typing import Any, NamedTuple, Self

import numpy as np

from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import Sentences, fingerprint
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer, is_unspaced
from fm_gan_tf.data.unpaired import Unpaired
from fm_gan_tf.data.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.messages import UserError
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.translation import names, word_lists
from fm_gan_tf.translation.languages import Languages
from fm_gan_tf.translation.settings import Multi30k, TranslateConfig, TwoTexts
from fm_gan_tf.translation.splitting import Splitter

MODEL_FILE = "trigrams.npz"
ANSWERS_FILE = "answers.json"
_FEWEST_WORDS = 10
_RARE = 5  # A word that occurs fewer times has too few neighbours to be learned by.


class AnswerKey(NamedTuple):
    sources: Rows  # test sentences, with their tokens as they were typed
    references: Rows  # their translations, line for line
    dictionary: list[list[str]]  # pairs of a source word and one of its translations


@dataclasses.dataclass(frozen=True)
class Texts:
    """A run keeps the target language's trigram counts, and none of the training text."""

    languages: Languages
    training: Unpaired | None
    answers: AnswerKey
    fingerprint: str
    rare_share: float = 0.0  # Of the source's training text, while that is here.

    @property
    def raw_hash(self) -> str:
        return self.fingerprint

    @property
    def facts(self) -> dict[str, Any]:
        return {}

    @classmethod
    def load(cls, run: RunFolder) -> Self:
        answers = AnswerKey(**run.read_json(ANSWERS_FILE))
        return cls(Languages.of_run(run), None, answers, run.config["data_hash"])

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.languages.to_json())
        run.write_json(ANSWERS_FILE, self.answers._asdict())
        if self.training:
            model = TrigramModel.fit(framed(self.training.plain), len(self.languages.target))
            run.write_arrays(MODEL_FILE, vars(model))


def framed(text: Sentences) -> Sentences:
    """Each sentence with two END tokens before it, as its first word's context, and one after."""
    text = text.ending_with(END)
    return Sentences(np.insert(text.ids, np.repeat(text.starts, 2), END), text.lengths + 2)


class _Side(NamedTuple):
    """One language's training text, with its tokens as they were typed."""

    rows: Rows
    splitter: Splitter


def _languages(source: _Side, target: _Side, vocab_size: int) -> tuple[Languages, Unpaired]:
    source_rows = source.splitter.fold_rows(source.rows)
    target_rows = target.splitter.fold_rows(target.rows)
    source_words = Vocabulary.from_text(source_rows, SPECIAL, vocab_size)
    target_words = Vocabulary.from_text(target_rows, SPECIAL, vocab_size)
    if min(len(source_words.index), len(target_words.index)) < _FEWEST_WORDS:
        raise UserError(f"Each text needs at least {_FEWEST_WORDS} different words.")
    openers = names.find_openers(source.rows, source.splitter.fold, source_words)
    languages = Languages(source_words, target_words, source.splitter, target.splitter, openers)
    training = Unpaired(
        plain=target_words.encode(target_rows, UNKNOWN),
        cipher=source_words.encode(source_rows, UNKNOWN),
    )
    return languages, training


def _rare_share(side: _Side) -> float:
    counts = collections.Counter(itertools.chain(*side.splitter.fold_rows(side.rows)))
    return sum(count for count in counts.values() if count < _RARE) / counts.total()


def _multi30k(named: Multi30k, reader: TextReader) -> tuple[_Side, _Side, Rows, Rows]:
    """The source and the target, and the test sentences of each. All come tokenised."""
    splits = load_corpus("multi30k", named.data_dir, reader)

    def rows_of(lines: list[str]) -> Rows:
        return [html.unescape(line).split() for line in lines]

    # The files match line for line, so each language trains on every other line.
    splitter = Splitter(Tokenizer("words", lowercase=True))
    source = _Side(rows_of(splits[f"train_{named.language}"][::2]), splitter)
    target = _Side(rows_of(splits["train_en"][1::2]), splitter)
    return source, target, rows_of(splits[f"test_{named.language}"]), rows_of(splits["test_en"])


def _own(files: TwoTexts, reader: TextReader) -> list[_Side]:
    """The source and the target. Each is split in its own way."""
    assert files.plain_file and files.cipher_file
    target = reader.training_text(files.plain_file, "plain_file")
    source = reader.training_text(files.cipher_file, "cipher_file")
    may_be_unspaced = files.tokenizer != "whitespace"
    unspaced = [may_be_unspaced and is_unspaced(lines) for lines in (source, target)]
    rule = files.tokenizer
    if rule == "characters" and any(unspaced):
        rule = "words"  # The characters were asked for on account of the text without spaces.
    sides = []
    for lines, has_no_spaces in zip((source, target), unspaced, strict=True):
        splitter = Splitter(Tokenizer(rule, files.lowercase), has_no_spaces)
        sides.append(_Side(list(map(splitter.split, lines)), splitter))
    return sides


def _own_test(files: TwoTexts, reader: TextReader, languages: Languages) -> tuple[Rows, Rows]:
    """The sources are split as `predict` splits them, and so are their translations."""
    if not (files.test_plain_file and files.test_cipher_file):
        return [], []
    references, sources = reader.aligned(
        {"test_plain_file": files.test_plain_file, "test_cipher_file": files.test_cipher_file}
    )
    return list(map(languages.split_source, sources)), list(map(languages.split_target, references))


def read(config: TranslateConfig) -> Texts:
    reader = config.reader
    vocab_size = config.settings.vocab_size
    if isinstance(config.source, TwoTexts):
        source, target = _own(config.source, reader)
        languages, training = _languages(source, target, vocab_size)
        sources, references = _own_test(config.source, reader, languages)
    else:
        source, target, sources, references = _multi30k(config.source, reader)
        languages, training = _languages(source, target, vocab_size)

    pairs = []
    path = config.answers.dictionary_file
    if path:
        rows = reader.cells(path, "dictionary_file")
        pairs = word_lists.read_pairs(rows, languages, f"--dictionary_file: {path}")
    tokens = languages.target.tokens + languages.source.tokens
    digest = fingerprint([training.plain, training.cipher], tokens)
    answers = AnswerKey(sources, references, pairs)
    return Texts(languages, training, answers, digest, _rare_share(source))
