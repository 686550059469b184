"""Shows held-out progress in TensorBoard. Nothing that it computes reaches training."""

import numpy as np

from fm_gan_tf.metrics import decipherment
from fm_gan_tf.tasks.decipher.data.problem import Side
from fm_gan_tf.tasks.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.tasks.decipher.evaluation.key_display import Readings
from fm_gan_tf.tasks.decipher.networks.base import Generators
from fm_gan_tf.training.summaries import Summaries

_ORIGINAL_LENGTH = 100  # CipherGAN averages its ground-truth loss over padding too


class HeldOutMonitor:
    def __init__(self, evaluation: Evaluation, plain_counts: np.ndarray, period: int) -> None:
        self._evaluation, self._plain_counts, self._period = evaluation, plain_counts, period

    def __call__(self, generators: Generators, step: int, summaries: Summaries) -> dict[str, float]:
        held_out = self._evaluation.held_out
        guess = generators.translate(Side.PLAIN, held_out.cipher)
        scores = self._evaluation.score(guess)
        summaries.scalars({f"held_out/{name}": value for name, value in scores.items()}, step)
        summaries.text("deciphered", self._evaluation.samples(guess, 8), step)
        readings = Readings.count(held_out.cipher, guess, self._period)
        summaries.image("key", readings.heat_map(self._plain_counts), step)
        if held_out.plain is not None:
            summaries.scalars(self._original_tags(generators), step)
        return dict([next(iter(scores.items()))])

    def _original_tags(self, generators: Generators) -> dict[str, float]:
        tags = {}
        for side in Side:
            source, truth = (getattr(self._evaluation.held_out, s) for s in (side.other, side))
            source = source.with_ids(np.maximum(source.ids, 0))
            missed = 2 * (1 - generators.probabilities(side, source, truth)).sum()
            cells = len(truth) * _ORIGINAL_LENGTH * len(self._evaluation.alphabets.cipher)
            accuracy = decipherment.accuracy(generators.translate(side, source), truth)
            tags[f"cycle_gan/transforms/{side.letter}_groundtruth_loss"] = missed / cells
            tags[f"cycle_gan/transforms/{side.letter}_groundtruth_acc"] = accuracy
        return tags
