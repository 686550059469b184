"""--critic=ciphergan: CipherGAN's discriminators, on whole sentences."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.networks.base import Batches, Critics, Generators, RoundTrip
from fm_gan_tf.decipher.networks.settings import ConvolutionSettings
from fm_gan_tf.models.ciphergan import CipherGanTrunk, Convolution
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.training.weights import named_weights


class SentenceBatches(Batches[tf.Tensor]):
    """Its text is distributions over symbols, [batch, length, symbols]."""

    def __init__(
        self, generators: Generators, text: Unpaired, settings: ConvolutionSettings
    ) -> None:
        self._generators, self._text, self._settings = generators, text, settings
        self.snapshot_shape = (settings.network_length, generators.symbols)

    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset:
        shape = (self._settings.network_length, self._generators.padding)
        texts = {side: self._generators.encode(side, getattr(self._text, side)) for side in Side}
        matrices = {side.value: tf.constant(text.padded(*shape)) for side, text in texts.items()}

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            rng = Rng(seed, number)
            return {
                side: tf.gather(rows, rng.named(side).integers([size], len(rows)))
                for side, rows in matrices.items()
            }

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def _generate(self, into: Side, text: tf.Tensor, real: tf.Tensor, rng: Rng) -> tf.Tensor:
        output, symbols = self._generators(into, text), self._generators.symbols
        if self._settings.hard_samples:
            shape = output.shape[:-1]
            rows = tf.reshape(tf.range(shape.num_elements()), shape)
            ids = sample_rows(tf.reshape(output, [-1, symbols]), rows, rng.uniform(shape))
            output = straight_through(tf.one_hot(ids, symbols), output)
        if self._settings.keep_padding:
            output = tf.where(real[..., self._generators.padding, None] > 0, real, output)
        return output

    def round_trip(self, batch: Any, rng: Rng) -> dict[Side, RoundTrip[tf.Tensor]]:
        real = {side: tf.one_hot(batch[side], self._generators.symbols) for side in Side}
        fake = {s: self._generate(s, real[s.other], real[s.other], rng.named(s)) for s in Side}
        back = rng.named("back")
        cycled = {s: self._generate(s, fake[s.other], real[s], back.named(s)) for s in Side}
        return {side: RoundTrip(real[side], fake[side], cycled[side]) for side in Side}

    def cycle_errors(self, trip: RoundTrip[tf.Tensor]) -> tf.Tensor:
        return trip.real - trip.cycled

    def snapshot(self, text: tf.Tensor) -> tf.Tensor:
        return tf.stop_gradient(text)

    def recall(self, snapshot: tf.Tensor) -> tf.Tensor:
        return snapshot


class ConvolutionalCritics(Critics[tf.Tensor]):
    """As in CipherGAN, they train the embedding, and share it with generators that have one."""

    def __init__(self, embedding: keras.layers.Embedding, settings: ConvolutionSettings) -> None:
        self._embedding, hidden, width = embedding, embedding.output_dim, settings.critic_width
        rate = settings.dropout
        inputs = (settings.network_length, hidden, settings.timing_type)
        layers = (settings.critic_filters, settings.critic_layers, width)
        self.extractors = {
            side: CipherGanTrunk(*inputs, *layers, rate, name=f"discriminator_{side.letter}")
            for side in Side
        }
        last = settings.critic_layers + 1
        self.heads = {
            side: Convolution((width, trunk.output_width, 1), 1, None, name=f"{trunk.name}-c{last}")
            for side, trunk in self.extractors.items()
        }
        self.weights = named_weights(
            embedding=[self._embedding], discriminators=self.extractors.values()
        )
        self.head_weights = named_weights(discriminators=self.heads.values())

    def embed(self, side: Side, text: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(text, self._embedding.embeddings, 1)

    def symbol_vectors(self, side: Side) -> tf.Tensor:
        return self._embedding.embeddings[:, None]

    def arguments(self, rng: Rng) -> dict[str, Any]:
        return {"rng": rng}
