"""Translates lines by a run's dictionary. Names, numbers and unknown words are carried over."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.translation.decoding import DROPPED, Candidates, Decoder
from fm_gan_tf.translation.dictionary import CHOICES, Dictionary, Entry
from fm_gan_tf.translation.names import sentence_starts
from fm_gan_tf.translation.settings import check_direction
from fm_gan_tf.translation.texts import MODEL_FILE

_LINES_AT_ONCE = 500
# The trigram model knows nothing of what follows a name, and would drop the verb in `Pierre
# sourit`. So that word is this many times as important.
_AFTER_A_NAME = 2


class _Choices(NamedTuple):
    """What may be written for one token. The fields after `words` are those of `Candidates`."""

    words: list[str]
    ids: list[int]
    chances: list[float]
    importance: float
    is_fixed: bool
    is_unknown: bool = False


@dataclasses.dataclass(frozen=True)
class Translator:
    dictionary: Dictionary
    trigrams: TrigramModel
    # It is called for each text, since the user may edit the dictionary while a run is open.
    read_edits: Callable[[], Mapping[str, Entry]] = dict

    @classmethod
    def of_run(cls, run: RunFolder, with_edits: bool = True) -> Self:
        dictionary = Dictionary.of_run(run)
        trigrams = TrigramModel(**run.read_arrays(MODEL_FILE))
        if with_edits:
            return cls(dictionary, trigrams, functools.partial(dictionary.edits_in, run))
        return cls(dictionary, trigrams)

    @property
    def model(self) -> None:
        raise UserError("A translate run has no network. Its dictionary is in dictionary.tsv.")

    def predict(
        self, lines: Iterable[str], detokenize: bool = False, direction: str = "decipher"
    ) -> list[str]:
        check_direction(direction)
        languages = self.dictionary.languages
        join = languages.target_splitter.join if detokenize else " ".join
        # An item may hold line breaks. Each of its lines is translated by itself.
        items = [item.split("\n") for item in lines]
        rows = [languages.split_source(line) for item in items for line in item]
        choices = self._look_up(rows)
        unknown = sum(token.is_unknown for row in choices for token in row)
        if unknown:
            note(f"Unknown words, carried over unchanged: {unknown:,}.")
        translated = iter(self._by_sentence(rows, choices))
        return ["\n".join(join(next(translated)) for _ in item) for item in items]

    def translate(self, rows: Rows) -> Rows:
        """`rows` holds tokens as they were typed."""
        return self._by_sentence(rows, self._look_up(rows))

    def word_by_word(self, rows: Rows) -> Rows:
        return [[token.words[0] for token in row] for row in self._look_up(rows)]

    def _look_up(self, rows: Rows) -> list[list[_Choices]]:
        choices_of = functools.cache(functools.partial(self._choices_of, self.read_edits()))
        looked_up = []
        for row in rows:
            is_name = self.dictionary.languages.find_names(row)
            choices = list(map(choices_of, row, is_name))
            for place in range(1, len(row)):
                if is_name[place - 1]:
                    importance = _AFTER_A_NAME * choices[place].importance
                    choices[place] = choices[place]._replace(importance=importance)
            looked_up.append(choices)
        return looked_up

    def _choices_of(self, edits: Mapping[str, Entry], token: str, is_name: bool) -> _Choices:
        languages = self.dictionary.languages
        word = languages.source_splitter.fold(token)
        if languages.is_number(token):
            return self._choices({token: 1.0}, is_fixed=True)
        if edits.get(token):  # A row that is spelled just so may translate even a name.
            return self._choices(edits[token])
        if is_name:
            return self._choices({token: 1.0}, is_fixed=True)
        if edits.get(word):
            return self._choices(edits[word])
        if word in edits or word not in languages.source.index:
            return self._choices({token: 1.0})._replace(ids=[UNKNOWN] * CHOICES, is_unknown=True)
        # Words are numbered from the commonest. A rare one says more, so it costs more to drop.
        return self._choices(self.dictionary[word], math.log10(languages.source.index[word]))

    def _choices(
        self, entry: Entry, importance: float = math.inf, is_fixed: bool = False
    ) -> _Choices:
        words = sorted(entry, key=entry.__getitem__, reverse=True)[:CHOICES]
        chances = [entry[word] for word in words]
        # The search wants as many choices for every token, so the best is repeated with no weight.
        missing = CHOICES - len(words)
        words += [words[0]] * missing
        chances += [0.0] * missing
        ids = [self.dictionary.languages.target.index.get(word, UNKNOWN) for word in words]
        return _Choices(words, ids, chances, importance, is_fixed)

    def _by_sentence(self, rows: Rows, choices: list[list[_Choices]]) -> Rows:
        """A model of single sentences would drop a full stop in a line, and the word after it."""
        sentences = []
        line_of_sentence = []
        for line, row in enumerate(rows):
            for start, end in itertools.pairwise([*sentence_starts(row), len(row)]):
                sentences.append(choices[line][start:end])
                line_of_sentence.append(line)
        outputs: Rows = [[] for _ in rows]
        for line, words in zip(line_of_sentence, self._choose(sentences), strict=True):
            outputs[line] += words
        return outputs

    def _choose(self, rows: list[list[_Choices]]) -> Rows:
        outputs: Rows = [[] for _ in rows]
        for batch in progress(list(_batches(rows)), "batches"):
            candidates = _candidates([rows[line] for line in batch])
            found = Decoder(self.trigrams, candidates).search()
            for line, output in zip(batch, found.tolist(), strict=True):
                for written in output:
                    if written != DROPPED:
                        place, choice = divmod(written, CHOICES)
                        outputs[line].append(rows[line][place].words[choice])
        return outputs


def _batches(rows: list[list[_Choices]]) -> Iterator[list[int]]:
    """The numbers of the lines that are not blank. Those of a batch have one length."""
    by_length = collections.defaultdict(list)
    for line, row in enumerate(rows):
        if row:
            by_length[len(row)].append(line)
    for lines in by_length.values():
        for start in range(0, len(lines), _LINES_AT_ONCE):
            yield lines[start : start + _LINES_AT_ONCE]


def _candidates(rows: list[list[_Choices]]) -> Candidates:
    def gather(field: str, dtype: type) -> np.ndarray:
        return np.array([[getattr(token, field) for token in row] for row in rows], dtype)

    return Candidates(
        ids=gather("ids", np.int64),
        chances=gather("chances", np.float32),
        importance=gather("importance", np.float64),
        is_fixed=gather("is_fixed", bool),
    )
