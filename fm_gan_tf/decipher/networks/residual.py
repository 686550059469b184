"""--generator=ciphergan: CipherGAN's residual networks over tokens and their positions."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Self

import keras
import numpy as np
import scipy.special
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.unpaired import Alphabets, Side
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.reading import Reader
from fm_gan_tf.decipher.networks.sizes import ResidualSizes
from fm_gan_tf.messages import UserError, progress
from fm_gan_tf.models.ciphergan import CipherGanGenerator
from fm_gan_tf.training.weights import named_weights

_SENTENCES_AT_ONCE = 16  # Their activations then stay in the processor's cache.


def new_embedding(symbols: int, size: int, name: str = "input_emb") -> keras.layers.Embedding:
    normal = keras.initializers.RandomNormal(stddev=1.0)
    embedding = keras.layers.Embedding(symbols, size, normal, name=name)
    embedding.build((None, None))
    return embedding


@dataclasses.dataclass(frozen=True)
class Cuts:
    """How to read a line that is too long: in pieces that start where the key does.

    Training never sees this.
    """

    period: int | None
    longest_line: int | None = None  # The longest that is read well. Few training lines are longer.
    typical_line: int | None = None  # Pieces are about this long, where reading is best.

    @classmethod
    def of_facts(cls, facts: Mapping[str, int]) -> Self:
        return cls(facts["period"], facts.get("longest_line"), facts.get("typical_line"))

    def pieces(self, text: Sentences, longest: int) -> Sentences:
        if text.lengths.max(initial=0) <= longest:
            return text
        if self.period is None or self.period > longest:
            raise UserError(
                f"A line has more tokens than the networks' {longest} positions. Reading it in "
                f"pieces needs a --period of at most {longest}."
            )
        periods = max(min(longest, self.typical_line or longest) // self.period, 1)
        piece = np.where(text.lengths > longest, periods * self.period, longest)
        starts = np.flatnonzero(text.positions % piece[text.owners] == 0)
        return Sentences(text.ids, np.diff(starts, append=len(text.ids)))

    def for_best_reading(self, text: Sentences) -> Sentences:
        """Scores leave this out, so that they are those of the network as CipherGAN runs it."""
        if not (self.period and self.longest_line):
            return text
        return self.pieces(text, max(self.longest_line, self.period))


class ResidualGenerators(Generators):
    """Their symbols are ids."""

    padding = PAD
    embedding: keras.layers.Embedding

    def __init__(
        self, sizes: ResidualSizes, alphabets: Alphabets, cuts: Cuts | None = None
    ) -> None:
        self._length = sizes.network_length
        self._alphabets = alphabets
        self.cuts = cuts or Cuts(None)
        self.hidden_size = sizes.hidden_size
        # One embedding serves both sides.
        ids = max(len(alphabets.plain), len(alphabets.cipher))
        self.symbols = sizes.embedding_rows
        if self.symbols < ids:
            self.symbols = ids + ids % 2  # CipherGAN pads an odd vocabulary to even.
        self.embedding = new_embedding(self.symbols, self.hidden_size)
        self.models = {}
        layers = []
        for side, name in ((Side.PLAIN, "G"), (Side.CIPHER, "F")):
            self.models[side] = CipherGanGenerator(
                self.embedding,
                length=sizes.network_length,
                timing_type=sizes.timing_type,
                filters=sizes.generator_filters,
                residual_blocks=sizes.residual_blocks,
                name=name,
            )
            layers += self.models[side].own_layers
        self.weights = named_weights(transforms=layers)
        self.all_weights = {**self.weights, **named_weights(embedding=[self.embedding])}

    def __call__(self, into: Side, sentences: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(self.models[into].logits(sentences))

    def blocks_act(self) -> bool:
        """False while every residual block is the identity, and can be skipped."""
        for model in self.models.values():
            for _, outer in model.blocks:
                if np.any(outer.scale) or np.any(outer.offset):
                    return True
        return False

    def _token_logits(self, into: Side, text: Sentences) -> Iterator[np.ndarray]:
        """[tokens, symbols], for one stretch of the text after another."""
        reader = Reader(self.models[into], runs_blocks=self.blocks_act())
        pieces = self.cuts.pieces(text, self._length)
        for start in progress(range(0, len(pieces), _SENTENCES_AT_ONCE), "batches"):
            yield reader.logits(pieces.take(slice(start, start + _SENTENCES_AT_ONCE)))

    def _likeliest(self, into: Side, logits: np.ndarray) -> np.ndarray:
        """The embedding may have more rows than the vocabulary."""
        return logits[:, : len(getattr(self._alphabets, into))].argmax(axis=1)

    def translate(self, into: Side, text: Sentences) -> Sentences:
        parts = [self._likeliest(into, logits) for logits in self._token_logits(into, text)]
        return text.with_ids(np.concatenate([text.ids[:0], *parts]))

    def read(self, into: Side, text: Sentences, targets: Sentences) -> tuple[Sentences, np.ndarray]:
        best = np.zeros_like(text.ids)
        chances = np.zeros(len(text.ids))
        done = 0
        for logits in self._token_logits(into, text):
            span = slice(done, done + len(logits))
            done = span.stop
            best[span] = self._likeliest(into, logits)
            probabilities = scipy.special.softmax(logits, axis=1)
            chances[span] = probabilities[np.arange(len(logits)), targets.ids[span]]
        return text.with_ids(best), chances * (targets.ids > 0)
