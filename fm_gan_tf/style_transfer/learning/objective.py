"""What every recipe has: a rewriter, its batches, and the choice of its best weights."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.settings import Settings
from fm_gan_tf.style_transfer.data import markers
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.learning.monitor import DevMonitor
from fm_gan_tf.style_transfer.settings import ModelSettings
from fm_gan_tf.style_transfer.transferrer import SALIENCE, Transferrer, build_rewriter
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective


class RewriterObjective(Objective):
    """A recipe's subclass adds the players and the updates."""

    average: WeightAverage

    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        shape = ModelSettings.pick(settings.values)
        symbols = len(corpus.vocabulary)
        self.seed = seed
        self.batch_size: int = settings.values["batch_size"]
        self.width = corpus.length + 1
        self.texts = [corpus.encode(rows) for rows in corpus.train]
        self.salience = tf.constant(markers.salience(self.texts, symbols))
        self.state = {SALIENCE: tf.Variable(self.salience, trainable=False)}

        every_id = np.concatenate([text.ids for text in self.texts])
        self.average = WeightAverage(
            lambda: [build_rewriter(shape, symbols)],
            settings.values["average_decay"],
            initialise=lambda parts: parts[0].words.favour_common_words(every_id),
        )
        self.model = self.average.live[0]
        averaged = Transferrer(
            self.average.averaged[0],
            self.salience,
            shape.marker_threshold,
            corpus.vocabulary,
            corpus.length,
        )
        self._monitor = DevMonitor(corpus, averaged.transfer)

    def batches(self, first: int) -> tf.data.Dataset:
        """[batch, 2, time]: a sentence of each style."""
        of_each_style = []
        for style in STYLES:
            seed = 2 * self.seed + style
            text = self.texts[style]
            of_each_style.append(batches.uniform(text, self.batch_size, self.width, seed, first))
        return tf.data.Dataset.zip(*of_each_style).map(lambda *both: tf.stack(both, 1))

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        scores = self._monitor(step, log)
        # Garbled text has the other style half the time, so pretraining's scores would mislead.
        if self.phase == max(self.later_phases, default=0):
            self.average.keep_if_best(-scores["selection_score"], step)
        return {"accuracy": scores["accuracy"], "source_bleu": scores["source_bleu"]}
