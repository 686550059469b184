"""Transfer learned by likelihood alone: reconstruction (Eq. 9) and back-translation."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.metrics.transfer import NaiveBayes, corpus_bleu
from fm_gan_tf.models.rewriter import Content
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.layers import previous_tokens
from fm_gan_tf.nn.likelihood import cross_entropy
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.style_transfer.data import markers
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.settings import TransferSettings
from fm_gan_tf.style_transfer.transferrer import SALIENCE, Transferrer, build_rewriter
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Drawn, Objective, Player, Tensors

_SENTENCES_OF_A_STYLE = 500


class DevMonitor:
    """Scores transfers of dev text, with no references and not by the final judge."""

    def __init__(self, corpus: Corpus, transfer: Callable[[Rows, int], Rows]) -> None:
        self._transfer, self._classifier = transfer, NaiveBayes(*corpus.train)
        self._sources = [draw(rows, _SENTENCES_OF_A_STYLE) for rows in corpus.dev]

    def measure(self) -> tuple[dict[str, float], list[Rows]]:
        sources = self._sources
        outputs = [self._transfer(sources[style], 1 - style) for style in STYLES]
        accuracy = 50 * sum((self._classifier(outputs[s]) != s).mean() for s in STYLES)
        bleu = corpus_bleu(outputs[0] + outputs[1], [sources[0] + sources[1]])
        # Accuracy counts twice, because merely copying gets full marks for BLEU.
        chosen_by = (accuracy**2 * bleu) ** (1 / 3)
        return {"accuracy": accuracy, "source_bleu": bleu, "selection_score": chosen_by}, outputs

    def __call__(self, step: int, summaries: Log) -> dict[str, float]:
        scores, outputs = self.measure()
        summaries.scalars({f"dev/{name}": value for name, value in scores.items()}, step)
        for style in STYLES:
            pairs = zip(self._sources[style][:8], outputs[style], strict=False)
            lines = (f"{' '.join(before)}  ->  {' '.join(after)}" for before, after in pairs)
            summaries.text(f"transfers/to_style_{1 - style}", lines, step)
        return scores


class Batch(NamedTuple):
    """Rows alternate between the styles."""

    ids: tf.Tensor
    styles: tf.Tensor
    noisy: tf.Tensor  # what reconstruction starts from
    sources: tf.Tensor  # what transfer starts from


class Mle(Objective):
    average: WeightAverage

    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        self.settings, self.seed, self.width = settings, seed, corpus.length + 1
        self._texts, symbols = list(map(corpus.encode, corpus.train)), len(corpus.vocabulary)
        self._salience = tf.constant(markers.salience(self._texts, symbols))
        mean_length = float(np.mean([text.lengths.mean() for text in self._texts]))
        self._divisor = mean_length if settings.likelihood_scale == "token" else 1 / len(STYLES)
        ids = np.concatenate([text.ids for text in self._texts])
        self.average = WeightAverage(
            lambda: [build_rewriter(settings.model, symbols)],
            settings.average_decay,
            lambda parts: parts[0].words.favour_common_words(ids),
        )
        (self.model,), (averaged,) = self.average.live, self.average.averaged
        self.state = {SALIENCE: tf.Variable(self._salience, False)}
        text = (corpus.vocabulary, corpus.length)
        transferrer = Transferrer(averaged, self._salience, settings.model.marker_threshold, *text)
        self._monitor = DevMonitor(corpus, transferrer.transfer)
        generator = Player.of(
            self.average.weights, settings.optimizer, learning_rate=self.learning_rate
        )
        self.players = {"generator": generator}
        self.updates = [Drawn(self._draw_with_transfers, self._update)]

    def learning_rate(self, clock: Clock) -> Any:
        return self.settings.optimizer.learning_rate

    def batches(self, first: int) -> tf.data.Dataset:
        """[batch, 2, time]: as many sentences of each style, however unequal the piles."""
        size = self.settings.optimizer.batch_size
        each = (
            batches.uniform(self._texts[style], size, self.width, 2 * self.seed + style, first)
            for style in STYLES
        )
        return tf.data.Dataset.zip(*each).map(lambda *both: tf.stack(both, 1))

    def draw(self, pairs: tf.Tensor, rng: Rng) -> Batch:
        ids = markers.with_unknown_words(tf.reshape(pairs, [-1, self.width]), rng)
        styles = tf.tile(STYLES, pairs.shape[:1])
        rates = (self.settings.marker_noise, self.settings.word_noise)
        noisy = markers.hide(ids, markers.strength(ids, styles, self._salience), *rates, rng)
        clean = rng.named("clean").uniform([ids.shape[0], 1]) < self.settings.clean_share
        return Batch(ids, styles, noisy, tf.where(clean, ids, noisy))

    def _draw_with_transfers(self, pairs: tf.Tensor, rng: Rng) -> tuple[Batch, Any]:
        batch = self.draw(pairs, rng)
        if not self.settings.back_translation_weight:
            return batch, None
        memory = self.model.begin(self.model.encode(batch.sources, batch.styles, 1 - batch.styles))
        unused = tf.zeros(batch.ids.shape)
        return batch, sampler.sample(self.model.step, memory, unused, sampler.Decoding(0.0))

    def _update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch, transfers = drawn
        return self.likelihood_losses(batch, transfers, rng)[0], {}

    def reconstruction(self, batch: Batch, content: Content) -> tuple[tf.Tensor, tf.Tensor]:
        """The nats of writing the batch from `content`, and the decoder's states."""
        states, logits = self.model.decode(previous_tokens(batch.ids), content)
        nats = cross_entropy(logits, batch.ids, batch.ids != PAD)
        return tf.reduce_mean(tf.reduce_sum(nats, -1)) / self._divisor, states

    def likelihood_losses(
        self, batch: Batch, transfers: Any, rng: Rng
    ) -> tuple[Tensors, tf.Tensor]:
        """Also the decoder's states on real text, which Professor Forcing compares with."""
        nats, states = self.reconstruction(
            batch, self.model.encode(batch.noisy, *[batch.styles] * 2)
        )
        losses = {"generator/reconstruction": nats}
        if weight := self.settings.back_translation_weight:
            content = self.model.encode(transfers, 1 - batch.styles, batch.styles)
            back, _ = self.reconstruction(batch, content)
            losses["generator/back_translation"] = weight * self.ramp(rng) * back
        return losses, states

    def ramp(self, rng: Rng, start: int = 0) -> tf.Tensor:
        """Early transfers are noise, so what is learned from them counts little."""
        step = tf.cast(rng.draw // len(self.updates) + 1 - start, tf.float32)
        return tf.minimum(step / self.settings.ramp_steps, 1.0) ** 2

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        scores = self._monitor(step, summaries)
        # Garbled text has the other style half the time, so pretraining's scores would mislead.
        if step > max(self.later_phases, default=0):
            self.average.keep_if_best(-scores["selection_score"], step)
        return {name: scores[name] for name in ("accuracy", "source_bleu")}
