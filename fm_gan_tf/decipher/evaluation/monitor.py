"""Shows held-out progress in TensorBoard. Nothing that it computes reaches training."""

import numpy as np

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.problem import CipherData
from fm_gan_tf.decipher.evaluation import pictures
from fm_gan_tf.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.decipher.evaluation.pictures import Readings
from fm_gan_tf.decipher.evaluation.titles import tag_of
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.training.log import Log

_ORIGINAL_LENGTH = 100  # CipherGAN averages its ground-truth loss over padding too.


class HeldOutMonitor:
    """`published` is the paper's accuracy, if it has one for this cipher."""

    def __init__(
        self, evaluation: Evaluation, data: CipherData, published: float | None = None
    ) -> None:
        self._evaluation = evaluation
        self._statistics = data.statistics
        self._plain_counts = data.statistics.counts_by_id(Side.PLAIN).sum(0)
        self._levels = {}  # The scores that are drawn beside the run's.
        for name, key in evaluation.baselines.items():
            self._levels[name] = self._curves(substitute(evaluation.held_out.cipher, key))
        if published:
            self._levels["paper_published"] = {tag_of("accuracy"): published}

    def __call__(self, generators: Generators, step: int, summaries: Log) -> dict[str, float]:
        held_out = self._evaluation.held_out
        if held_out.plain is None:
            guess = generators.translate(Side.PLAIN, held_out.cipher)
        else:
            guess = self._score_generator(generators, Side.PLAIN, step, summaries)
            self._score_generator(generators, Side.CIPHER, step, summaries)
        if isinstance(generators, ResidualGenerators):
            model = generators.models[Side.PLAIN]
            if model.timing.weights:
                picture = pictures.timing_similarity(model.position_vectors().numpy())
                summaries.image("timing_phases", picture, step)
        self.show(guess, step, summaries)
        scores = self._evaluation.score(guess)
        headline = next(iter(scores))
        return {headline: scores[headline]}

    def _curves(self, guess: Sentences) -> dict[str, float]:
        """The scores of a reading of the held-out text, by their tags."""
        curves = {tag_of(name): x for name, x in self._evaluation.score(guess).items()}
        readings = Readings.count(self._evaluation.held_out.cipher, guess, self._statistics.period)
        key = readings.key(len(self._evaluation.alphabets.cipher))
        curves["distance/pairs"] = self._statistics.pair_distance(key)
        return curves

    def show(self, guess: Sentences, step: int, summaries: Log) -> None:
        """Logs a reading of the held-out text beside the baselines'."""
        truth = self._evaluation.held_out.plain
        summaries.scalars(self._curves(guess), step)
        for baseline, curves in self._levels.items():
            summaries.beside(f"baselines/{baseline}").scalars(curves, step)
        summaries.text("deciphered", self._evaluation.samples(guess, 8), step)
        summaries.image("key", self.heat_map(guess), step)
        if truth is not None:
            picture = pictures.accuracy_by_position(guess, truth)
            summaries.image("accuracy_by_position", picture, step)

    def heat_map(self, guess: Sentences) -> bytes:
        held_out = self._evaluation.held_out
        readings = Readings.count(held_out.cipher, guess, self._statistics.period, held_out.plain)
        return readings.heat_map(self._plain_counts)

    def _score_generator(
        self, generators: Generators, into: Side, step: int, summaries: Log
    ) -> Sentences:
        """Logs one generator's scores under CipherGAN's tags, and returns what it wrote."""
        source = getattr(self._evaluation.held_out, into.other)
        truth = getattr(self._evaluation.held_out, into)
        guess, chances = generators.read(into, source.with_ids(np.maximum(source.ids, 0)), truth)
        accuracy = decipherment.accuracy(guess, truth)
        # The L1 distance of a distribution from a one-hot is twice the chance of a wrong token.
        cells = len(truth) * _ORIGINAL_LENGTH * len(self._evaluation.alphabets.cipher)
        prefix = f"cycle_gan/transforms/{into.letter}"
        tags = {
            f"{prefix}_groundtruth_acc": accuracy,
            f"{prefix}_groundtruth_loss": 2 * (1 - chances).sum() / cells,
        }
        if into is Side.CIPHER:
            tags["accuracy/encipher"] = accuracy
        summaries.scalars(tags, step)
        return guess
