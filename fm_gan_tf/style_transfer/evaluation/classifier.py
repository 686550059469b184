"""The judge of style: a CNN (Kim 2014) trained on real text alone."""

import dataclasses

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.rows import Rows, digest
from fm_gan_tf.data.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.stages import train_once
from fm_gan_tf.runs.starting import Unsaved
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle, Corpus
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.settings import LoopSettings, OptimizerSettings
from fm_gan_tf.training.weights import named_weights

_SIZE = 48
_FILTERS = 48
_DROPOUT = 0.4
_WORDS = 20_000
_AVERAGE_DECAY = 0.995
# Its text is hashed into the name of a trained judge's folder, so a change trains a new judge.
_ADAM = OptimizerSettings(batch_size=96, learning_rate=4e-3, weight_decay=0.05)
_SENTENCES_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class StyleClassifier:
    model: Classifier
    vocabulary: Vocabulary

    def styles(self, rows: Rows) -> np.ndarray:
        logits = []
        for first in range(0, len(rows), _SENTENCES_AT_ONCE):
            text = self.vocabulary.encode(rows[first : first + _SENTENCES_AT_ONCE], UNKNOWN)
            logits.append(self.model(text.ending_with(END).padded(text.lengths.max() + 1)))
        return (np.concatenate(logits) > 0).astype(int)

    def accuracy(self, text: ByStyle) -> float:
        return float(np.concatenate([self.styles(text[s]) == s for s in STYLES]).mean())


class _Training(Objective):
    average: WeightAverage

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self._corpus = corpus
        self._vocabulary = vocabulary
        self.average = WeightAverage(lambda: [_build(vocabulary)], _AVERAGE_DECAY, name="live")
        self._model = self.average.live[0]
        self.players = {"classifier": Player.of(self.average.weights, _ADAM)}
        self.updates = [self._update]

    def batches(self, first: int) -> tf.data.Dataset:
        """The sentences of style 0, and then as many of style 1."""
        width = self._corpus.length + 1
        of_each_style = []
        for style, rows in enumerate(self._corpus.train):
            text = self._vocabulary.encode(rows, UNKNOWN).ending_with(END)
            of_each_style.append(batches.uniform(text, _ADAM.batch_size, width, style, first))
        return tf.data.Dataset.zip(*of_each_style).map(lambda *both: tf.concat(both, 0))

    def _update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        kept = rng.dropout_mask([ids.shape[0], self._model.cnn.output_size], _DROPOUT)
        signs = tf.repeat([1.0, -1.0], _ADAM.batch_size)
        odds_of_the_wrong_style = signs * self._model(ids, kept)
        return {"classifier": tf.reduce_mean(tf.nn.softplus(odds_of_the_wrong_style))}, {}

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        averaged = StyleClassifier(self.average.averaged[0], self._vocabulary)
        accuracy = averaged.accuracy(self._corpus.dev)
        self.average.keep_if_best(-accuracy, step)
        return {"dev_accuracy": accuracy}


def _build(vocabulary: Vocabulary) -> Classifier:
    return Classifier(len(vocabulary), _SIZE, _FILTERS)


def trained_classifier(corpus: Corpus, steps: int, parent: str) -> tuple[StyleClassifier, str]:
    """The one kept under `parent` for this text, trained now if need be, and its name."""
    settings = LoopSettings(train_steps=steps, eval_every=250, jit_compile=False)
    name = "classifier-" + digest([[corpus.text_hash, str(steps), str(_ADAM)]])[:12]
    vocabulary = Vocabulary.from_text(corpus.train[0] + corpus.train[1], SPECIAL, _WORDS)
    config = TrainConfig(
        task="judge", method="cnn", output_dir=f"{parent}/{name}", settings=settings
    )
    run = train_once(config, Unsaved(corpus.text_hash), lambda: _Training(corpus, vocabulary))
    model = _build(vocabulary)
    Checkpoint.latest(run).restore(named_weights(kept=[model]))
    return StyleClassifier(model, vocabulary), name
