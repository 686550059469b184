"""Chooses the words of a sentence that are hidden, for the model to write anew."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, framed
from fm_gan_tf.models.infiller import BEGIN, END
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill.pieces import NOT, Pieces

Spans = tuple[tuple[int, int], ...]  # Each has the words from its first place up to its second.


def saliences(ids: list[int], style: int, tables: Tables) -> np.ndarray:
    """What each word adds to its sentence's log odds of `style`, alone and with its neighbours."""
    rows = [ids]
    for place in range(len(ids)):
        rows.append([*ids[:place], UNKNOWN, *ids[place + 1 :]])
    text = Trigrams.of(Sentences.of(map(framed, rows)))
    odds = tables.style.scale_toward(style) * tables.style(text)
    return odds[0] - odds[1:]


def widened(hidden: np.ndarray, left: int, right: int, editable: np.ndarray) -> np.ndarray:
    """Hides so many more words on each side of every gap, but stops at one that must stay."""
    hidden = hidden & editable
    for _ in range(left):
        hidden[:-1] |= hidden[1:] & editable[:-1]
    for _ in range(right):
        hidden[1:] |= hidden[:-1] & editable[1:]
    return hidden


def spans_of(hidden: np.ndarray, words: Sequence[str], editable: np.ndarray) -> Spans:
    """The runs of hidden words. `do` and `n't` share a token, so both are hidden or neither is."""
    hidden = hidden.copy()
    for place, word in enumerate(words):
        if word == NOT and place:
            pair = slice(place - 1, place + 1)
            hidden[pair] = hidden[pair].any() and editable[pair].all()
    edges = np.flatnonzero(np.diff(hidden, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))


class Template(NamedTuple):
    """A sentence with gaps, in BART's tokens."""

    source: list[int]  # For the encoder: <s>, the sentence with <mask> in each gap, and </s>.
    target: list[int]  # For the decoder: </s>, the whole sentence, and </s>.
    # Which tokens of `target` are the model's to choose: those in a gap, and the one that ends it.
    chosen: list[bool]

    @classmethod
    def of(cls, words: Sequence[str], spans: Spans, pieces: Pieces) -> Self:
        tokens = [*pieces.of_words(words), [END]]
        source = [BEGIN]
        target = [END]
        chosen = [False]
        starts = {start for start, _ in spans}
        ends = {end for _, end in spans}
        hidden = set(itertools.chain(*(range(*span) for span in spans)))
        for place, of_word in enumerate(tokens):
            target += of_word
            if place in starts:
                source.append(pieces.gap)
            if place in hidden:
                chosen += [True] * len(of_word)
            else:
                source += of_word
                chosen += [place in ends] + [False] * (len(of_word) - 1)
        return cls(source, target, chosen)
