"""The rewrites that the model proposes: it hides part of a sentence, and writes that anew."""

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.style_transfer.edits.edit import Edit, trimmed
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.tables import Tables, editable_words
from fm_gan_tf.style_transfer.infill import gaps
from fm_gan_tf.style_transfer.infill.filling import Filler, Fills
from fm_gan_tf.style_transfer.infill.pieces import Pieces

Edits = tuple[Edit, ...]

# Each masking hides the words with this share of the sentence's greatest salience, and then so
# many more words to the left and to the right.
_MASKINGS = ((0.6, 1, 0), (0.6, 0, 1), (0.3, 0, 0), (0.3, 1, 1))


class Proposer:
    def __init__(
        self, tables: Tables, pieces: Pieces, filler: Filler, tokenizer: Tokenizer
    ) -> None:
        self._tables = tables
        self._pieces = pieces
        self._filler = filler
        self._tokenizer = tokenizer
        self._editable = editable_words(tables.vocabulary)

    def __call__(self, rows: Rows, sentences: list[Sentence], style: int) -> list[list[Edits]]:
        """For each sentence, ways toward `style`, as edits of its ids."""
        maskings = []
        sources = []
        for number, (row, sentence) in enumerate(zip(rows, sentences, strict=True)):
            for spans in self._maskings(row, sentence, 1 - style):
                maskings.append((number, spans))
                sources.append(gaps.Template.of(row, spans, self._pieces).source)
        proposals: list[list[Edits]] = [[] for _ in rows]
        for (number, spans), ways in zip(maskings, self._filler(sources, style), strict=True):
            for fills in ways:
                edits = self._edits(sentences[number].ids, spans, fills)
                if edits:
                    proposals[number].append(edits)
        return proposals

    def _maskings(self, row: list[str], sentence: Sentence, style: int) -> list[gaps.Spans]:
        editable = self._editable[sentence.ids] & ~np.array(sentence.fixed)
        salience = gaps.saliences(sentence.ids, style, self._tables)
        maskings = []
        for share, left, right in _MASKINGS:
            hidden = gaps.widened(salience >= share * salience.max(), left, right, editable)
            spans = gaps.spans_of(hidden, row, editable)
            if spans and spans not in maskings:
                maskings.append(spans)
        return maskings

    def _edits(self, ids: list[int], spans: gaps.Spans, fills: Fills) -> Edits:
        """No edits, if a gap got anything but whole words that may be added."""
        known = self._tables.vocabulary.index
        edits = []
        for (start, end), tokens in zip(spans, fills, strict=True):
            text = self._pieces.text(tokens)
            if text[:1].isalnum():  # It goes on with the word before the gap.
                return ()
            words = [known.get(word, UNKNOWN) for word in self._tokenizer.spelled(text, known)]
            if not self._editable[words].all():
                return ()
            edit = trimmed(ids, start, end, tuple(words))
            if edit.words or edit.start < edit.end:
                edits.append(edit)
        return tuple(edits)
