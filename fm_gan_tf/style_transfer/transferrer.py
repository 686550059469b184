"""A trained network: rewrites sentences in either style."""

import dataclasses
import itertools
from collections.abc import Container, Iterable, Iterator
from typing import Self

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import END, UNKNOWN, Vocabulary
from fm_gan_tf.messages import note, progress
from fm_gan_tf.models.rewriter import Rewriter
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.sampler import beam_search
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.style_transfer.data import markers, pivot, raw_text
from fm_gan_tf.style_transfer.settings import ModelSettings
from fm_gan_tf.training.weights import named_weights

SALIENCE = "salience"  # Its name in a checkpoint.
_HYPOTHESES_AT_ONCE = 256
_ROOM_TO_GROW = 4  # In tokens.


def build_rewriter(settings: ModelSettings, symbols: int) -> Rewriter:
    return Rewriter(
        symbols,
        settings.hidden_size,
        settings.attention,
        settings.encoder_style,
        source_symbols=pivot.SYMBOLS if settings.pivot else 0,
    )


def note_unknown_words(rows: Rows, known: Container[str]) -> None:
    unknown = sum(word not in known for word in itertools.chain(*rows))
    if unknown:
        note(f"Unknown words, carried over unchanged: {unknown:,}.")


@dataclasses.dataclass(repr=False)
class Transferrer:
    model: Rewriter
    salience: tf.Tensor
    marker_threshold: float
    vocabulary: Vocabulary
    length: int  # Of the longest sentence that it was trained on.
    tokenizer: Tokenizer = dataclasses.field(default_factory=Tokenizer)

    def __post_init__(self) -> None:
        self._decode = tf.function(self._decode_batch, autograph=False, reduce_retracing=True)

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        vocabulary = Vocabulary.from_json(run.read_json(VOCABULARY_FILE))
        settings = ModelSettings.pick(run.settings)
        facts = run.config["facts"]
        model = build_rewriter(settings, len(vocabulary))
        checkpoint = Checkpoint.latest(run)
        checkpoint.restore(named_weights(kept=[model]))
        return cls(
            model,
            tf.constant(checkpoint[SALIENCE]),
            settings.marker_threshold,
            vocabulary,
            facts["length"],
            Tokenizer(**facts["tokenizer"]),
        )

    def _decode_batch(self, ids: tf.Tensor, styles: tf.Tensor, beam_size: int) -> tf.Tensor:
        if not self.model.source_symbols:
            strengths = markers.strength(ids, 1 - styles, self.salience)
            ids = markers.hide_strongest(ids, strengths, self.marker_threshold)
        memory = self.model.begin(self.model.encode(ids, 1 - styles, styles))
        shape = (tf.shape(ids)[0], ids.shape[1] + _ROOM_TO_GROW)
        if beam_size > 1:
            return beam_search(self.model.step, memory, shape, beam_size)
        greedy = sampler.Decoding(0.0)
        return sampler.sample(self.model.step, memory, tf.zeros(shape), greedy, drop_finished=True)

    def _sources(self, rows: Rows) -> np.ndarray:
        if self.model.source_symbols:
            return pivot.encode(rows).padded(pivot.width(self.length + 1))
        return self.vocabulary.encode(rows, UNKNOWN).ending_with(END).padded(self.length + 1)

    def _rewrite(self, rows: Rows, style: int, beam_size: int) -> Iterator[list[str]]:
        size = max(_HYPOTHESES_AT_ONCE // beam_size, 1)
        words = self.vocabulary.tokens
        for first in progress(range(0, len(rows), size), "batches"):
            batch = rows[first : first + size]
            styles = np.full(len(batch), style, np.int32)
            decoded = self._decode(self._sources(batch), styles, beam_size).numpy()
            for source, ids in zip(batch, decoded, strict=True):
                output = [None if i == UNKNOWN else words[i] for i in ids[ids > END]]
                yield raw_text.carry_unknown(source, output, self.vocabulary.index) or source

    def transfer(self, rows: Rows, style: int, beam_size: int = 1) -> Rows:
        """A row that is longer than the training sentences is rewritten in pieces."""
        cut = [raw_text.pieces(row, self.length) for row in rows]
        rewritten = self._rewrite(list(itertools.chain(*cut)), style, beam_size)
        transfers = []
        for pieces in cut:
            transfers.append(list(itertools.chain(*itertools.islice(rewritten, len(pieces)))))
        return transfers

    def predict(
        self, lines: Iterable[str], target_style: int, beam_size: int = 1, detokenize: bool = False
    ) -> list[str]:
        """An item in `target_style` for each one given. Unknown words stay as they were typed."""
        keeping_case = Tokenizer(self.tokenizer.rule)
        known = self.vocabulary.index
        items = [item.split("\n") for item in lines]  # The network knows no line breaks.
        rows = []
        for line in itertools.chain(*items):
            row = []
            for token in keeping_case(line):
                row += raw_text.known_spelling(token, known, self.tokenizer.lowercase)
            rows.append(row)
        note_unknown_words(rows, known)
        join = self.tokenizer.join if detokenize else " ".join
        rewritten = map(join, self.transfer(rows, target_style, beam_size))
        return ["\n".join(itertools.islice(rewritten, len(item))) for item in items]
