"""--critic=ciphergan: CipherGAN's discriminators, on whole sentences."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.networks.base import Batches, Critics, Generators, RoundTrip
from fm_gan_tf.decipher.networks.sizes import ConvolutionSizes
from fm_gan_tf.models.ciphergan import CipherGanTrunk, Convolution
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.training.weights import named_weights


class SentenceBatches(Batches[tf.Tensor]):
    """Its text is distributions over symbols, [batch, length, symbols]."""

    def __init__(
        self,
        generators: Generators,
        text: Unpaired,
        length: int,
        hard_samples: bool,
        keep_padding: bool,
    ) -> None:
        self._generators = generators
        self._text = text
        self._length = length
        self._hard_samples = hard_samples
        self._keep_padding = keep_padding
        self.snapshot_shape = (length, generators.symbols)

    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset:
        matrices = {}
        for side in Side:
            text = self._generators.encode(side, getattr(self._text, side))
            matrices[side.value] = tf.constant(text.padded(self._length, self._generators.padding))

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            rng = Rng(seed, number)
            return {
                side: tf.gather(rows, rng.named(side).integers([size], len(rows)))
                for side, rows in matrices.items()
            }

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def _generate(self, into: Side, text: tf.Tensor, real: tf.Tensor, rng: Rng) -> tf.Tensor:
        output = self._generators(into, text)
        symbols = self._generators.symbols
        if self._hard_samples:
            shape = output.shape[:-1]
            rows = tf.reshape(tf.range(shape.num_elements()), shape)
            ids = sample_rows(tf.reshape(output, [-1, symbols]), rows, rng.uniform(shape))
            output = straight_through(tf.one_hot(ids, symbols), output)
        if self._keep_padding:
            is_padding = real[..., self._generators.padding, None] > 0
            output = tf.where(is_padding, real, output)
        return output

    def round_trip(self, batch: Any, rng: Rng) -> dict[Side, RoundTrip[tf.Tensor]]:
        real = {side: tf.one_hot(batch[side], self._generators.symbols) for side in Side}
        fake = {}
        for side in Side:
            source = real[side.other]
            fake[side] = self._generate(side, source, source, rng.named(side))
        back = rng.named("back")
        cycled = {}
        for side in Side:
            cycled[side] = self._generate(side, fake[side.other], real[side], back.named(side))
        return {side: RoundTrip(real[side], fake[side], cycled[side]) for side in Side}

    def cycle_errors(self, trip: RoundTrip[tf.Tensor]) -> tf.Tensor:
        return trip.real - trip.cycled

    def snapshot(self, text: tf.Tensor) -> tf.Tensor:
        return tf.stop_gradient(text)

    def recall(self, snapshot: tf.Tensor) -> tf.Tensor:
        return snapshot


class ConvolutionalCritics(Critics[tf.Tensor]):
    """As in CipherGAN, they train the embedding, and share it with generators that have one."""

    def __init__(self, embedding: keras.layers.Embedding, sizes: ConvolutionSizes) -> None:
        self._embedding = embedding
        trunks = {}
        for side in Side:
            trunks[side] = CipherGanTrunk(
                length=sizes.network_length,
                hidden=embedding.output_dim,
                timing_type=sizes.timing_type,
                filters=sizes.critic_filters,
                depth=sizes.critic_layers,
                width=sizes.critic_width,
                dropout=sizes.dropout,
                name=f"discriminator_{side.letter}",
            )
        heads = {}
        for side, trunk in trunks.items():
            shape = (sizes.critic_width, trunk.output_width, 1)
            name = f"{trunk.name}-c{sizes.critic_layers + 1}"
            heads[side] = Convolution(shape, stride=1, epsilon=None, name=name)
        self.extractors = trunks
        self.heads = heads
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
