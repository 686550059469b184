"""Shows held-out progress in TensorBoard. Nothing that it computes reaches training."""

import numpy as np

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.config import tag_of
from fm_gan_tf.decipher.data.sources import CipherData
from fm_gan_tf.decipher.evaluation import pictures
from fm_gan_tf.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.decipher.evaluation.pictures import Readings
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.training.log import Log

_ORIGINAL_LENGTH = 100  # CipherGAN averages its ground-truth loss over padding too


class HeldOutMonitor:
    """`published` is the paper's accuracy, if it has one for this cipher."""

    def __init__(
        self, evaluation: Evaluation, data: CipherData, published: float | None = None
    ) -> None:
        self._evaluation, self._period = evaluation, data.statistics.period
        self._plain_counts = data.statistics.counts_by_id(Side.PLAIN).sum(0)
        self._levels = {
            name: evaluation.score(substitute(evaluation.held_out.cipher, key))
            for name, key in evaluation.baselines.items()
        } | ({"paper_published": {"accuracy": published}} if published else {})

    def __call__(self, generators: Generators, step: int, summaries: Log) -> dict[str, float]:
        held_out = self._evaluation.held_out
        if held_out.plain is None:
            guess = generators.translate(Side.PLAIN, held_out.cipher)
        else:
            guess = self._score_generator(generators, Side.PLAIN, step, summaries)
            self._score_generator(generators, Side.CIPHER, step, summaries)
        if (
            isinstance(generators, ResidualGenerators)
            and generators.models[Side.PLAIN].timing.weights
        ):
            vectors = generators.models[Side.PLAIN].position_vectors().numpy()
            summaries.image("timing_phases", pictures.timing_similarity(vectors), step)
        scores = self.show(guess, step, summaries)
        return dict([next(iter(scores.items()))])

    def show(self, guess: Sentences, step: int, summaries: Log) -> dict[str, float]:
        """Logs a reading of the held-out text beside the baselines', and returns its scores."""
        truth, scores = self._evaluation.held_out.plain, self._evaluation.score(guess)
        summaries.scalars({tag_of(name): x for name, x in scores.items()}, step)
        for baseline, level in self._levels.items():
            tags = {tag_of(name): x for name, x in level.items()}
            summaries.beside(f"baselines/{baseline}").scalars(tags, step)
        summaries.text("deciphered", self._evaluation.samples(guess, 8), step)
        summaries.image("key", self.heat_map(guess), step)
        if truth is not None:
            picture = pictures.accuracy_by_position(guess, truth)
            summaries.image("accuracy_by_position", picture, step)
        return scores

    def heat_map(self, guess: Sentences) -> bytes:
        held_out = self._evaluation.held_out
        readings = Readings.count(held_out.cipher, guess, self._period, held_out.plain)
        return readings.heat_map(self._plain_counts)

    def _score_generator(
        self, generators: Generators, into: Side, step: int, summaries: Log
    ) -> Sentences:
        source, truth = (getattr(self._evaluation.held_out, side) for side in (into.other, into))
        guess, chances = generators.read(into, source.with_ids(np.maximum(source.ids, 0)), truth)
        cells = len(truth) * _ORIGINAL_LENGTH * len(self._evaluation.alphabets.cipher)
        accuracy, tag = decipherment.accuracy(guess, truth), f"cycle_gan/transforms/{into.letter}"
        tags = {
            f"{tag}_groundtruth_acc": accuracy,
            f"{tag}_groundtruth_loss": 2 * (1 - chances).sum() / cells,
        }
        summaries.scalars(
            tags | ({"accuracy/encipher": accuracy} if into is Side.CIPHER else {}), step
        )
        return guess
