"""A pretrained BART that learns to fill a sentence's gaps in either style.

It learns four things at once: to restore the hidden words of a real sentence, given its style; to
predict real text; to tell the two styles apart; and to tell real text from spoilt
text. The first proposes rewrites, and the others choose among them. No critic is FMD.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.models.infiller import Adapters, Infiller
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import global_mean
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill.examples import NO_SENTENCE, SPOILT, Batch, Examples
from fm_gan_tf.style_transfer.infill.pieces import Pieces
from fm_gan_tf.style_transfer.infill.stored import OUTPUTS
from fm_gan_tf.style_transfer.learning.schedules import ramp
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings

_WARM_UP_STEPS = 30
_FALLING_SHARE = 0.5  # The learning rate falls to 0 over this last part of the budget.
_DEV_BATCHES = 8
_PATIENCE = 2  # Evaluations with no gain, after which a small text has nothing more to teach.


class Settings(TrainingSettings):
    # The model
    pretrained_model: str = "facebook/bart-base"
    hidden_size: int = 256
    edit_search: bool = True

    # The budget and the optimizer
    train_steps: int = 1000
    eval_every: int = 100
    checkpoint_every: int = 100
    batch_size: int = 8  # Rows, each of which holds about ten sentences.
    learning_rate: float = 1.5e-3
    beta1: float = 0.9
    beta2: float = 0.99
    weight_decay: float = 0.0
    clip_norm: float = 1.0
    average_decay: float = 0.95


class Training(Objective):
    average: WeightAverage

    def __init__(
        self, corpus: Corpus, tables: Tables, bart: tuple[Any, Any], settings: Settings, seed: int
    ) -> None:
        backbone, tokenizer = bart
        pieces = Pieces(tokenizer)
        outputs = pieces.commonest(corpus.train[0] + corpus.train[1])
        self.state = {OUTPUTS: tf.Variable(outputs, trainable=False)}
        self.average = WeightAverage(
            lambda: [Adapters(backbone, settings.hidden_size)], settings.average_decay
        )
        self._model = Infiller(backbone, self.average.live[0], outputs, pieces.gap)
        averaged = Infiller(backbone, self.average.averaged[0], outputs, pieces.gap)
        self._dev_losses = tf.function(
            lambda batch: _losses(averaged, batch), jit_compile=settings.jit_compile
        )
        self._seed = seed
        self._examples = Examples(corpus.train, tables, pieces, settings.batch_size)
        self._dev_examples = Examples(corpus.dev, tables, pieces, settings.batch_size)

        def rate(clock: Clock) -> tf.Tensor:
            falling = tf.minimum((1 - clock.progress) / _FALLING_SHARE, 1.0)
            return settings.learning_rate * ramp(clock, _WARM_UP_STEPS) * falling

        self.players = {"generator": Player.of(self.average.weights, settings, learning_rate=rate)}
        self.updates = [self._update]

    def batches(self, first: int) -> tf.data.Dataset:
        return self._examples.dataset(self._seed, first)

    def _update(self, batch: Batch, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        losses = _losses(self._model, batch)
        return {"generator": sum(losses.values())}, {
            f"loss/{name}": x for name, x in losses.items()
        }

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        batches = [self._dev_examples.batch(0, number) for number in range(_DEV_BATCHES)]
        of_batches = [self._dev_losses(batch) for batch in batches]
        losses = {name: float(np.mean([x[name] for x in of_batches])) for name in of_batches[0]}
        log.scalars({f"dev/loss/{name}": loss for name, loss in losses.items()}, step)
        self.average.keep_if_best(sum(losses.values()), step)
        return losses

    def finished(self) -> bool:
        return self.average.evaluations_since_best >= _PATIENCE


def _losses(model: Infiller, batch: Batch) -> Tensors:
    restored = model.restore(batch.sources, batch.restored, batch.styles)
    predicted = model.predict(batch.predicted)
    style_odds, spoilt_odds = model.judge(batch.judged)
    is_sentence = batch.kinds != NO_SENTENCE
    is_spoilt = batch.kinds == SPOILT
    return {
        "filling": _mean(-restored, batch.chosen),
        "predicting": _mean(-predicted, batch.predicted.positions > 0),
        "style": _mean(_logistic(style_odds, batch.kinds == STYLES[1]), is_sentence & ~is_spoilt),
        "spoilt": _mean(_logistic(spoilt_odds, is_spoilt), is_sentence),
    }


def _logistic(odds: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    return tf.nn.softplus(tf.where(truth, -odds, odds))


def _mean(values: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    weights = tf.cast(counted, tf.float32)
    return global_mean(tf.reduce_sum(values * weights), tf.reduce_sum(weights))
