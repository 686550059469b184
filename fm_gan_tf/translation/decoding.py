"""Chooses among each word's translations by beam search, under a trigram model of the target.

A step writes a translation of the next word, drops that word, or writes the next two in reverse.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.language_modeling.trigram_model import TrigramModel

DROPPED = -1

_BEAM = 6
_CHOICES_IN_A_SWAP = 3
_TINY = 1e-30

# The terms of a translation's score, tuned on French validation text. The log of each chosen
# word's weight in the dictionary counts once.
_FLUENCY_WEIGHT = 0.8  # of the log probability under the trigram model
_RARITY_WEIGHT = 0.3  # of each word's own nats; without it, only common words would be written
_DROP_COST = 3.0  # times a word's importance
_SWAP_COST = 1.5


class Candidates(NamedTuple):
    """What may be written for each word of some lines of one length: [lines, places, ...]."""

    ids: np.ndarray  # of its translations, in the trigram model
    chances: np.ndarray
    importance: np.ndarray  # infinite for a word that is never dropped
    is_fixed: np.ndarray  # whether it keeps its place


class _Beam(NamedTuple):
    """Each is [lines, hypotheses, ...]."""

    scores: np.ndarray
    context: np.ndarray  # the last two words
    output: np.ndarray  # for each word so far: place * choices + its choice, or DROPPED


def _joined(first: _Beam, second: _Beam) -> _Beam:
    return _Beam(*(np.concatenate(pair, 1) for pair in zip(first, second, strict=True)))


def _pruned(beam: _Beam) -> _Beam:
    lines = np.arange(len(beam.scores))[:, None]
    best = np.argsort(-beam.scores, 1)[:, :_BEAM]
    return _Beam(*(part[lines, best] for part in beam))


@dataclasses.dataclass(frozen=True)
class Decoder:
    trigrams: TrigramModel
    candidates: Candidates

    def _written(self, beam: _Beam, place: int, most: int) -> _Beam:
        """Every hypothesis, followed by each of the `most` best translations of a word."""
        words = self.candidates.ids[:, place, :most]
        gains = np.log(self.candidates.chances[:, place, :most] + _TINY)
        gains -= _RARITY_WEIGHT * np.log(self.trigrams.words[words])

        # From here on, arrays are [lines, hypotheses, translations].
        first, second, word = np.broadcast_arrays(
            beam.context[..., :1], beam.context[..., 1:], words[:, None]
        )
        fluency = self.trigrams.log_chances(first, second, word)
        scores = beam.scores[..., None] + gains[:, None] + _FLUENCY_WEIGHT * fluency
        choices = self.candidates.ids.shape[-1]
        written = np.broadcast_to(place * choices + np.arange(most), word.shape)
        earlier = np.repeat(beam.output[:, :, None], most, 2)
        output = np.concatenate([earlier, written[..., None]], -1)

        lines, hypotheses = beam.scores.shape
        shape = (lines, hypotheses * most)
        context = np.stack([second, word], -1)
        return _Beam(scores.reshape(shape), context.reshape(*shape, 2), output.reshape(*shape, -1))

    def _dropped(self, beam: _Beam, place: int) -> _Beam:
        cost = _DROP_COST * self.candidates.importance[:, place, None]
        output = np.pad(beam.output, [(0, 0), (0, 0), (0, 1)], constant_values=DROPPED)
        return _Beam(beam.scores - cost, beam.context, output)

    def _swapped(self, beam: _Beam, place: int) -> _Beam:
        """The word at `place`, and then the one before it."""
        is_fixed = self.candidates.is_fixed[:, place - 1 : place + 1].any(1, keepdims=True)
        beam = beam._replace(scores=beam.scores - np.where(is_fixed, np.inf, _SWAP_COST))
        beam = self._written(beam, place, _CHOICES_IN_A_SWAP)
        return self._written(beam, place - 1, _CHOICES_IN_A_SWAP)

    def search(self) -> np.ndarray:
        """The `output` of each line's best hypothesis."""
        lines, length, choices = self.candidates.ids.shape
        beam = _Beam(
            scores=np.zeros((lines, 1)),
            context=np.full((lines, 1, 2), END),
            output=np.zeros((lines, 1, 0), int),
        )
        one_word_back = None
        for place in range(length):
            longer = _joined(self._written(beam, place, choices), self._dropped(beam, place))
            if one_word_back is not None:
                longer = _joined(longer, self._swapped(one_word_back, place))
            one_word_back = beam
            beam = _pruned(longer)

        ends = np.full(beam.scores.shape, END)
        fluency = self.trigrams.log_chances(beam.context[..., 0], beam.context[..., 1], ends)
        best = (beam.scores + _FLUENCY_WEIGHT * fluency).argmax(1)
        return beam.output[np.arange(lines), best]
