"""Transfer learned by likelihood alone: reconstruction (Eq. 9) and back-translation."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.language_model import cross_entropy
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.style_transfer import markers
from fm_gan_tf.tasks.style_transfer.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.method_settings import MleSettings
from fm_gan_tf.tasks.style_transfer.model import Rewriter
from fm_gan_tf.tasks.style_transfer.monitor import DevMonitor
from fm_gan_tf.tasks.style_transfer.transferrer import SALIENCE, Transferrer
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Objective, Player, Staged, Tensors
from fm_gan_tf.training.selection import Selection
from fm_gan_tf.training.summaries import Summaries


class Batch(NamedTuple):
    """Rows alternate between the styles."""

    ids: tf.Tensor
    styles: tf.Tensor
    noisy: tf.Tensor  # what reconstruction starts from
    sources: tf.Tensor  # what transfer starts from


class Mle(Objective):
    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        self.settings, self._seed, self._width = settings, seed, corpus.length + 1
        self._texts, symbols = list(map(corpus.encode, corpus.train)), len(corpus.vocabulary)
        self._salience = tf.constant(markers.salience(self._texts, symbols))
        self._mean_length = float(np.mean([text.lengths.mean() for text in self._texts]))
        models = {n: Rewriter(symbols, vars(settings)) for n in ("generator", "average", "kept")}
        self.model = models["generator"]
        counts = np.log(sum(np.bincount(text.ids, minlength=symbols) for text in self._texts) + 1.0)
        self.model.bias.assign(counts - np.median(counts))
        live, average, kept = (named_weights(**{name: [m]}) for name, m in models.items())
        self._selection = Selection(live, average, kept, settings.average_decay)
        self.state = {**self._selection.state, SALIENCE: tf.Variable(self._salience, False)}
        averaged = Transferrer(models["average"], self._salience, corpus.vocabulary, corpus.length)
        self._monitor = DevMonitor(corpus, averaged)
        generator = Player.of(live, settings, settings.learning_rate, settings.weight_decay)
        self.players = {"generator": generator}
        self.updates = [Staged(self._draw_with_transfers, self._update)]

    def batches(self, first: int) -> tf.data.Dataset:
        """[batch, 2, time]: as many sentences of each style, however unequal the piles."""
        size = self.settings.batch_size
        each = (
            batches.uniform(self._texts[style], size, self._width, 2 * self._seed + style, first)
            for style in STYLES
        )
        return tf.data.Dataset.zip(*each).map(lambda *both: tf.stack(both, 1))

    def draw(self, pairs: tf.Tensor, noise: Noise) -> Batch:
        ids = markers.with_unknown_words(tf.reshape(pairs, [-1, self._width]), noise)
        styles = tf.tile(STYLES, pairs.shape[:1])
        rates = (self.settings.marker_noise, self.settings.word_noise)
        noisy = markers.hide(ids, markers.strength(ids, styles, self._salience), *rates, noise)
        clean = noise.named("clean").uniform([ids.shape[0], 1]) < self.settings.clean_share
        return Batch(ids, styles, noisy, tf.where(clean, ids, noisy))

    def _draw_with_transfers(self, pairs: tf.Tensor, noise: Noise) -> tuple[Batch, Any]:
        batch = self.draw(pairs, noise)
        if not self.settings.back_translation_weight:
            return batch, None
        memory = self.model.begin(self.model.encode(batch.sources, batch.styles, 1 - batch.styles))
        unused = tf.zeros(batch.ids.shape)
        return batch, sampler.sample(self.model.step, memory, unused, sampler.Decoding(0.0))

    def _update(self, drawn: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        batch, transfers = drawn
        return self.likelihood_losses(batch, transfers, noise)[0], {}

    def _recover(self, batch: Batch, read: tf.Tensor, styles: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """The nats per token of writing the batch from `read`, and the decoder's states."""
        states, outputs = self.model(batch.ids, self.model.encode(read, styles, batch.styles))
        nats = cross_entropy(self.model.logits(outputs), batch.ids, batch.ids != PAD)
        return tf.reduce_mean(tf.reduce_sum(nats, -1)) / self._mean_length, states

    def likelihood_losses(
        self, batch: Batch, transfers: Any, noise: Noise
    ) -> tuple[Tensors, tf.Tensor]:
        """Also the decoder's states on real text, which Professor Forcing compares with."""
        nats, states = self._recover(batch, batch.noisy, batch.styles)
        losses = {"generator/reconstruction": nats}
        if weight := self.settings.back_translation_weight:
            back, _ = self._recover(batch, transfers, 1 - batch.styles)
            losses["generator/back_translation"] = weight * self.ramp(noise) * back
        return losses, states

    def ramp(self, noise: Noise) -> tf.Tensor:
        """Early transfers are noise, so what is learned from them counts little."""
        step = tf.cast(noise.draw // len(self.updates) + 1, tf.float32)
        return tf.minimum(step / self.settings.ramp_steps, 1.0) ** 2

    def after_updates(self, step: tf.Tensor) -> None:
        self._selection.follow(step)

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        scores = self._monitor(step, summaries)
        self._selection.offer(-scores["selection_score"], step)
        return {name: scores[name] for name in ("accuracy", "source_bleu")}

    def before_checkpoint(self) -> None:
        self._selection.settle()
