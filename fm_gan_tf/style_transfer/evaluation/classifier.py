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

_SIZE, _FILTERS, _DROPOUT, _WORDS = 48, 48, 0.4, 20_000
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
        self._corpus, self._vocabulary = corpus, vocabulary
        self.average = WeightAverage(lambda: [_build(vocabulary)], 0.995, name="live")
        (self._model,), self.updates = self.average.live, [self._update]
        self.players = {"classifier": Player.of(self.average.weights, _ADAM)}

    def batches(self, first: int) -> tf.data.Dataset:
        shape = (_ADAM.batch_size, self._corpus.length + 1)
        texts = (self._vocabulary.encode(r, UNKNOWN) for r in self._corpus.train)
        each = (batches.uniform(t.ending_with(END), *shape, s, first) for s, t in enumerate(texts))
        return tf.data.Dataset.zip(*each).map(lambda *both: tf.concat(both, 0))

    def _update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        kept = rng.dropout_mask([ids.shape[0], self._model.cnn.output_size], _DROPOUT)
        signs = tf.repeat([1.0, -1.0], _ADAM.batch_size)
        return {"classifier": tf.reduce_mean(tf.nn.softplus(signs * self._model(ids, kept)))}, {}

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
