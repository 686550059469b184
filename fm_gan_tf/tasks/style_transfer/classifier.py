"""The judge of style: a CNN (Kim 2014) trained on real text alone."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.rows import Rows, digest
from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.style_transfer.corpus import STYLES, ByStyle, Corpus
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint, named_weights
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.selection import Selection
from fm_gan_tf.training.settings import DeviceSettings, LoopSettings, RunSettings
from fm_gan_tf.training.starting import start_run
from fm_gan_tf.training.strategy import make_strategy
from fm_gan_tf.training.summaries import Summaries

_SIZE, _FILTERS, _DROPOUT, _WORDS = 48, 48, 0.4, 20_000
_RECIPE = {"batch_size": 96, "learning_rate": 4e-3, "eval_every": 250, "jit_compile": False}
_SENTENCES_AT_ONCE = 256


class Classifier(keras.Model):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(name="classifier")
        self.vocabulary, self.cnn = vocabulary, TextCnn(_SIZE, _FILTERS, "relu", name="cnn")
        normal = keras.initializers.RandomNormal(stddev=0.1)
        self.embedding = self.add_weight((len(vocabulary), _SIZE), normal, name="embedding")
        self.kernel = self.add_weight((self.cnn.output_size,), normal, name="kernel")
        self.bias = self.add_weight((), "zeros", name="bias")
        self.built = True

    def call(self, ids: tf.Tensor, kept: tf.Tensor | None = None) -> tf.Tensor:
        """The logit of style 1. `kept` is a dropout mask."""
        features = self.cnn(tf.gather(self.embedding.value, ids), tf.cast(ids != PAD, tf.float32))
        features = features if kept is None else features * kept
        return tf.reduce_sum(features * self.kernel, -1) + self.bias

    def styles(self, rows: Rows) -> np.ndarray:
        logits = []
        for first in range(0, len(rows), _SENTENCES_AT_ONCE):
            text = self.vocabulary.encode(rows[first : first + _SENTENCES_AT_ONCE], UNKNOWN)
            logits.append(self(text.ending_with(END).padded(text.lengths.max() + 1)))
        return (np.concatenate(logits) > 0).astype(int)

    def accuracy(self, text: ByStyle) -> float:
        return float(np.concatenate([self.styles(text[s]) == s for s in STYLES]).mean())


class _Training(Objective):
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, settings: LoopSettings) -> None:
        self._corpus, self._settings = corpus, settings
        models = {name: Classifier(vocabulary) for name in ("live", "average", "kept")}
        self._model, self._average = models["live"], models["average"]
        live, average, kept = (named_weights(**{name: [m]}) for name, m in models.items())
        self._selection = Selection(live, average, kept, 0.995)
        self.state, self.updates = self._selection.state, [self._update]
        self.players = {"classifier": Player.of(live, settings, settings.learning_rate, 0.05)}

    def batches(self, first: int) -> tf.data.Dataset:
        shape = (self._settings.batch_size, self._corpus.length + 1)
        texts = (self._model.vocabulary.encode(r, UNKNOWN) for r in self._corpus.train)
        each = (batches.uniform(t.ending_with(END), *shape, s, first) for s, t in enumerate(texts))
        return tf.data.Dataset.zip(*each).map(lambda *both: tf.concat(both, 0))

    def _update(self, ids: tf.Tensor, noise: Noise) -> tuple[Tensors, Tensors]:
        kept = noise.dropout_mask([ids.shape[0], self._model.cnn.output_size], _DROPOUT)
        signs = tf.repeat([1.0, -1.0], self._settings.batch_size)
        return {"classifier": tf.reduce_mean(tf.nn.softplus(signs * self._model(ids, kept)))}, {}

    def after_updates(self, step: tf.Tensor) -> None:
        self._selection.follow(step)

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        accuracy = self._average.accuracy(self._corpus.dev)
        self._selection.offer(-accuracy, step)
        return {"dev_accuracy": accuracy}

    def before_checkpoint(self) -> None:
        self._selection.settle()


def trained_classifier(corpus: Corpus, steps: int, parent: str) -> tuple[Classifier, str]:
    """The one kept under `parent` for this text, trained now if need be, and its name."""
    options = Options(_RECIPE | {"train_steps": steps})
    options.take(RunSettings)
    settings = options.take(LoopSettings)
    name = "classifier-" + digest([[corpus.text_hash, str(dataclasses.asdict(settings))]])[:12]
    vocabulary = Vocabulary.from_text(corpus.train[0] + corpus.train[1], SPECIAL, _WORDS)
    folder, strategy = f"{parent}/{name}", make_strategy(DeviceSettings("one_device"), 1)
    with start_run(folder, options, "judge", "cnn", corpus.text_hash, {}, wait=True) as run:
        if not loop.has_finished(run, settings):
            loop.train(lambda: _Training(corpus, vocabulary, settings), run, settings, strategy)
    classifier = Classifier(vocabulary)
    Checkpoint.latest(run).restore(named_weights(kept=[classifier]))
    return classifier, name
