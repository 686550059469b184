"""The ciphergan architecture: CipherGAN's networks, on whole sentences."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.messages import UserError
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.tasks.decipher.architecture import Architecture, Views
from fm_gan_tf.tasks.decipher.network_models import Convolution, Generator, Trunk
from fm_gan_tf.tasks.decipher.problem import Alphabets, Side, Unpaired
from fm_gan_tf.tasks.decipher.settings import NetworkSettings
from fm_gan_tf.training.checkpoints import named_weights

_SENTENCES_AT_ONCE = 128


def embedding_rows(settings: NetworkSettings, alphabets: Alphabets) -> int:
    """One embedding serves both sides. CipherGAN pads an odd vocabulary to even."""
    symbols = max(len(alphabets.plain), len(alphabets.cipher))
    return settings.embedding_rows if settings.embedding_rows >= symbols else symbols + symbols % 2


class NetworkArchitecture(Architecture[tf.Tensor]):
    """Its text is distributions over symbols, [batch, length, symbols]."""

    def __init__(self, settings: NetworkSettings, alphabets: Alphabets, period: int | None) -> None:
        self._settings, self._alphabets, self._period = settings, alphabets, period
        self._symbols = embedding_rows(settings, alphabets)
        normal = keras.initializers.RandomNormal(stddev=1.0)
        self.embedding = keras.layers.Embedding(
            self._symbols, settings.hidden_size, normal, name="input_emb"
        )
        self.embedding.build(None)
        self.generators = {
            Side.PLAIN: Generator(settings, self._symbols, "G"),
            Side.CIPHER: Generator(settings, self._symbols, "F"),
        }
        self.trunks = {side: Trunk(settings, f"discriminator_{side.letter}") for side in Side}
        self.heads = {
            side: Convolution(
                (settings.critic_width, trunk.output_width, 1),
                stride=1,
                epsilon=None,
                name=f"{trunk.name}-c{settings.critic_layers + 1}",
            )
            for side, trunk in self.trunks.items()
        }
        self.generator_weights = named_weights(transforms=self.generators.values())
        self.extractor_weights = named_weights(
            embedding=[self.embedding], discriminators=self.trunks.values()
        )
        self.head_weights = named_weights(discriminators=self.heads.values())
        self.distributions = tf.function(self._distributions, reduce_retracing=True)

    @property
    def weights(self) -> dict[str, Any]:
        return {**self.generator_weights, **self.extractor_weights, **self.head_weights}

    @property
    def snapshot_shape(self) -> tuple[int, ...]:
        return (self._settings.network_length, self._symbols)

    def batches(self, text: Unpaired, size: int, seed: int, first: int) -> tf.data.Dataset:
        length = self._settings.network_length
        matrices = {side.value: tf.constant(getattr(text, side).padded(length)) for side in Side}

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            noise = Noise(seed, number)
            return {
                side: tf.gather(rows, noise.named(side).integers([size], len(rows)))
                for side, rows in matrices.items()
            }

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def _generate(self, into: Side, text: tf.Tensor, real: tf.Tensor, noise: Noise) -> tf.Tensor:
        output = self.generators[into](text, self.embedding.embeddings.value)
        if self._settings.hard_samples:
            shape = output.shape[:-1]
            rows = tf.reshape(tf.range(shape.num_elements()), shape)
            ids = sample_rows(tf.reshape(output, [-1, self._symbols]), rows, noise.uniform(shape))
            output = straight_through(tf.one_hot(ids, self._symbols), output)
        if self._settings.keep_padding:
            output = tf.where(real[..., PAD, None] > 0, real, output)
        return output

    def round_trip(self, batch: Any, noise: Noise) -> dict[Side, Views[tf.Tensor]]:
        real = {side: tf.one_hot(batch[side], self._symbols) for side in Side}
        fake = {s: self._generate(s, real[s.other], real[s.other], noise.named(s)) for s in Side}
        back = noise.named("back")
        return {
            s: Views(real[s], fake[s], self._generate(s, fake[s.other], real[s], back.named(s)))
            for s in Side
        }

    def embed(self, side: Side, text: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(text, self.embedding.embeddings, 1)

    def features(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        return tf.reshape(self.trunks[side](embedded, noise=noise), [embedded.shape[0], -1])

    def score(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        return self.heads[side](self.trunks[side](embedded, noise=noise))[..., 0]

    def one_hot_gaps(self, views: Views[tf.Tensor]) -> tf.Tensor:
        return views.real - views.cycled

    def snapshot(self, text: tf.Tensor) -> tf.Tensor:
        return tf.stop_gradient(text)

    def recall(self, snapshot: tf.Tensor) -> tf.Tensor:
        return snapshot

    def _distributions(self, into: Side, ids: tf.Tensor) -> tf.Tensor:
        one_hot = tf.one_hot(ids, self._symbols)
        return self.generators[into](one_hot, self.embedding.embeddings.value)

    def _pieces(self, text: Sentences) -> Sentences:
        """Cuts sentences that are too long for the networks where the key starts again."""
        length = self._settings.network_length
        if text.lengths.max(initial=0) <= length:
            return text
        if self._period is None or self._period > length:
            raise UserError(
                f"A line has more tokens than the networks' {length} positions. Reading it in "
                f"pieces needs a --period of at most {length}."
            )
        piece = np.where(text.lengths > length, length - length % self._period, length)
        starts = np.flatnonzero(text.positions % piece[text.owners] == 0)
        return Sentences(text.ids, np.diff(starts, append=len(text.ids)))

    def _token_distributions(self, into: Side, text: Sentences) -> Iterator[np.ndarray]:
        """[tokens, symbols], for one stretch of the text after another."""
        pieces = self._pieces(text)
        for start in range(0, len(pieces), _SENTENCES_AT_ONCE):
            part = pieces.take(slice(start, start + _SENTENCES_AT_ONCE))
            ids = part.padded(self._settings.network_length)
            yield self.distributions(into, tf.constant(ids)).numpy()[part.owners, part.positions]

    def translate(self, into: Side, text: Sentences) -> Sentences:
        size = len(getattr(self._alphabets, into))
        best = [part[:, :size].argmax(axis=1) for part in self._token_distributions(into, text)]
        return text.with_ids(np.concatenate([np.zeros(0, np.int64), *best]))

    def probabilities(self, into: Side, text: Sentences, targets: Sentences) -> np.ndarray:
        chosen, done = np.zeros(len(text.ids)), 0
        for part in self._token_distributions(into, text):
            span = slice(done, done := done + len(part))
            chosen[span] = part[np.arange(len(part)), targets.ids[span]]
        return chosen * (targets.ids > 0)
