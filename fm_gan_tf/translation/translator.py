"""Translates lines by a learned dictionary and a trigram model of the target language."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.translation.texts import MODEL_FILE

_BEAM, _LINES_AT_ONCE, _CHOICES_IN_A_SWAP = 6, 500, 3


class Weights(NamedTuple):
    """The terms of a translation's score, tuned on French validation text."""

    fluency: float = 0.8  # times its log probability; the dictionary's has weight 1
    rarity: float = 0.3  # times each word's own nats, or only common words would be written
    drop: float = -3.0
    swap: float = -1.5


class _Beam(NamedTuple):
    """Each is [lines, hypotheses, ...]."""

    scores: np.ndarray
    context: np.ndarray  # the last two words
    output: np.ndarray  # for each place so far: its word, PAD if dropped, or minus the one to copy


@dataclasses.dataclass(frozen=True)
class Translator:
    alphabets: Alphabets
    choices: np.ndarray  # [source ids, n]: the best translations
    chances: np.ndarray
    trigrams: TrigramModel
    weights: Weights = Weights()  # noqa: RUF009

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        stored, alphabets = (
            Checkpoint.latest(run),
            Alphabets.from_json(run.read_json(VOCABULARY_FILE)),
        )
        model = TrigramModel(**run.read_arrays(MODEL_FILE))
        return cls(alphabets, stored["choices"], stored["chances"], model)

    @property
    def model(self) -> None:
        raise UserError("A translate run has no network. Its dictionary is in dictionary.tsv.")

    def word_by_word(self, rows: Rows) -> Rows:
        index, words = self.alphabets.cipher.index, self.alphabets.plain.tokens
        return [
            [words[self.choices[index[x], 0]] if x in index else x for x in row] for row in rows
        ]

    def _extended(
        self, beam: _Beam, ids: np.ndarray, place: int, most: int, may_drop: bool
    ) -> _Beam:
        """Every hypothesis, followed by each translation of the word at `place`."""
        words, (lines, width) = self.choices[ids[:, place], :most], beam.scores.shape
        gains = np.log(self.chances[ids[:, place], :most] + 1e-30)
        gains -= self.weights.rarity * np.log(self.trigrams.words[words])
        shape = (lines, width, words.shape[1])
        first, second, word = np.broadcast_arrays(
            beam.context[..., :1], beam.context[..., 1:], words[:, None]
        )
        logs = self.trigrams.logs(Trigrams(first.ravel(), second.ravel(), word.ravel(), ids))
        scores = (
            beam.scores[..., None] + gains[:, None] + self.weights.fluency * logs.reshape(shape)
        )
        written = np.where(word == UNKNOWN, -1 - place, word)[..., None]
        output = np.concatenate([np.repeat(beam.output[:, :, None], shape[2], 2), written], -1)
        flat = (lines, width * shape[2], -1)
        longer = _Beam(
            scores.reshape(flat[:2]),
            np.stack([second, word], -1).reshape(flat),
            output.reshape(flat),
        )
        if not may_drop:
            return longer
        # A rare word says more, so it costs more to drop.
        cost = self.weights.drop * np.where(ids[:, place] == UNKNOWN, 99, np.log10(ids[:, place]))
        output = np.pad(beam.output, [(0, 0), (0, 0), (0, 1)], constant_values=PAD)
        return _joined(longer, _Beam(beam.scores + cost[:, None], beam.context, output))

    def _search(self, ids: np.ndarray) -> np.ndarray:
        """Beam search over lines of one length. A step takes a word, or two in reverse."""
        lines, length = ids.shape
        beams = [
            _Beam(np.zeros((lines, 1)), np.full((lines, 1, 2), END), np.zeros((lines, 1, 0), int))
        ]
        for place in range(length):
            found = self._extended(beams[-1], ids, place, self.choices.shape[1], True)
            if place:
                swapped = beams[-2]._replace(scores=beams[-2].scores + self.weights.swap)
                for each in (place, place - 1):
                    swapped = self._extended(swapped, ids, each, _CHOICES_IN_A_SWAP, False)
                found = _joined(found, swapped)
            best = np.argsort(-found.scores, 1)[:, :_BEAM]
            beams = [beams[-1], _Beam(*(x[np.arange(lines)[:, None], best] for x in found))]
        scores, context, output = beams[-1]
        ends = Trigrams(
            context[..., 0].ravel(), context[..., 1].ravel(), np.full(scores.size, END), ids
        )
        scores = scores + self.weights.fluency * self.trigrams.logs(ends).reshape(scores.shape)
        return output[np.arange(lines), scores.argmax(1)]

    def translate(self, rows: Rows) -> Rows:
        """A word that the dictionary lacks is copied."""
        text, words = self.alphabets.cipher.encode(rows, UNKNOWN), self.alphabets.plain.tokens
        groups = (np.flatnonzero(text.lengths == n) for n in np.unique(text.lengths))
        outputs: Rows = [[] for _ in rows]
        for batch in progress(
            [x[n : n + _LINES_AT_ONCE] for x in groups for n in range(0, len(x), _LINES_AT_ONCE)],
            "batches",
        ):
            found = self._search(text.take(batch).padded(text.lengths[batch[0]]))
            for line, output in zip(batch, found.tolist(), strict=True):
                outputs[line] = [words[x] if x > 0 else rows[line][-1 - x] for x in output if x]
        return outputs

    def predict(
        self, lines: Iterable[str], detokenize: bool = False, direction: str = "decipher"
    ) -> list[str]:
        if isinstance(lines, str):
            raise TypeError("predict takes a list of lines, not one string.")
        if direction != "decipher":
            raise UserError("A translate run goes one way. Train another, with the files swapped.")
        tokenizer, known = self.alphabets.tokenizer, self.alphabets.cipher.index
        rows = [tokenizer.spelled(line, known) for line in lines]
        if unknown := sum(word not in known for row in rows for word in row):
            note(f"Unknown words, carried over unchanged: {unknown:,}.")
        return list(map(tokenizer.join if detokenize else " ".join, self.translate(rows)))


def _joined(first: _Beam, second: _Beam) -> _Beam:
    return _Beam(*(np.concatenate(pair, 1) for pair in zip(first, second, strict=True)))
