"""--generator=ciphergan: CipherGAN's residual networks over tokens and their positions."""

import dataclasses
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.unpaired import Alphabets, Side
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.settings import ResidualSettings
from fm_gan_tf.messages import UserError, progress
from fm_gan_tf.models.ciphergan import CipherGanGenerator
from fm_gan_tf.training.weights import named_weights

_SENTENCES_AT_ONCE = 128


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
    longest_line: int | None = None  # that is read well; few training lines reach further
    typical_line: int | None = None  # pieces are about this long, where reading is best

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
        self, settings: ResidualSettings, alphabets: Alphabets, cuts: Cuts | None = None
    ) -> None:
        self._settings, self._alphabets, self.cuts = settings, alphabets, cuts or Cuts(None)
        # One embedding serves both sides. CipherGAN pads an odd vocabulary to even.
        ids, rows = max(len(alphabets.plain), len(alphabets.cipher)), settings.embedding_rows
        self.symbols, self.hidden_size = (
            rows if rows >= ids else ids + ids % 2,
            settings.hidden_size,
        )
        self.embedding = new_embedding(self.symbols, self.hidden_size)
        inputs = (self.embedding, settings.network_length, settings.timing_type)
        layers = (settings.generator_filters, settings.residual_blocks)
        self.models = {
            side: CipherGanGenerator(*inputs, *layers, name=name)
            for side, name in ((Side.PLAIN, "G"), (Side.CIPHER, "F"))
        }
        own = (layer for model in self.models.values() for layer in model.own_layers)
        self.weights = named_weights(transforms=own)
        self.all_weights = {**self.weights, **named_weights(embedding=[self.embedding])}
        self._distributions = tf.function(self._distributions_at, reduce_retracing=True)

    def __call__(self, into: Side, sentences: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(self.models[into].logits(sentences))

    def blocks_act(self) -> bool:
        """False while every residual block is the identity, and can be skipped."""
        outer = (block[-1] for model in self.models.values() for block in model.blocks)
        return any(np.any(layer.scale) or np.any(layer.offset) for layer in outer)

    def _distributions_at(
        self, into: Side, ids: tf.Tensor, places: tf.Tensor, deep: bool
    ) -> tf.Tensor:
        return tf.nn.softmax(tf.gather_nd(self.models[into].logits_of_ids(ids, deep), places))

    def _token_distributions(self, into: Side, text: Sentences) -> Iterator[np.ndarray]:
        """[tokens, symbols], for one stretch of the text after another."""
        pieces, deep = self.cuts.pieces(text, self._settings.network_length), self.blocks_act()
        for start in progress(range(0, len(pieces), _SENTENCES_AT_ONCE), "batches"):
            part = pieces.take(slice(start, start + _SENTENCES_AT_ONCE))
            ids = part.padded(self._settings.network_length)
            places = np.stack([part.owners, part.positions], 1)
            yield self._distributions(into, tf.constant(ids), tf.constant(places), deep).numpy()

    def translate(self, into: Side, text: Sentences) -> Sentences:
        return self.read(into, text, text)[0]

    def read(self, into: Side, text: Sentences, targets: Sentences) -> tuple[Sentences, np.ndarray]:
        best, chances, done = np.zeros_like(text.ids), np.zeros(len(text.ids)), 0
        for part in self._token_distributions(into, text):
            span = slice(done, done := done + len(part))
            best[span] = part[:, : len(getattr(self._alphabets, into))].argmax(axis=1)
            chances[span] = part[np.arange(len(part)), targets.ids[span]]
        return text.with_ids(best), chances * (targets.ids > 0)
