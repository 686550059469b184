"""Shows held-out progress in TensorBoard. Nothing that it computes reaches training."""

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics import decipherment
from fm_gan_tf.tasks.decipher.data.problem import Side
from fm_gan_tf.tasks.decipher.evaluation import pictures
from fm_gan_tf.tasks.decipher.evaluation.held_out import Evaluation
from fm_gan_tf.tasks.decipher.evaluation.key_display import Readings
from fm_gan_tf.tasks.decipher.networks.base import Generators
from fm_gan_tf.tasks.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.training.summaries import Summaries

_ORIGINAL_LENGTH = 100  # CipherGAN averages its ground-truth loss over padding too


class HeldOutMonitor:
    def __init__(self, evaluation: Evaluation, plain_counts: np.ndarray, period: int) -> None:
        self._evaluation, self._plain_counts, self._period = evaluation, plain_counts, period

    def __call__(self, generators: Generators, step: int, summaries: Summaries) -> dict[str, float]:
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
        scores, _ = self.show(guess, step, summaries)
        return dict([next(iter(scores.items()))])

    def show(
        self, guess: Sentences, step: int, summaries: Summaries
    ) -> tuple[dict[str, float], bytes]:
        """Logs a decipherment of the held-out text. Returns its scores and the key's heat map."""
        held_out, scores = self._evaluation.held_out, self._evaluation.score(guess)
        summaries.scalars({f"held_out/{name}": value for name, value in scores.items()}, step)
        summaries.text("deciphered", self._evaluation.samples(guess, 8), step)
        readings = Readings.count(held_out.cipher, guess, self._period, held_out.plain)
        summaries.image("key", heat_map := readings.heat_map(self._plain_counts), step)
        if held_out.plain is not None:
            # TensorBoard sorts by name, so this is what it shows first.
            summaries.scalars({"accuracy/decipher": scores["accuracy"]}, step)
            picture = pictures.accuracy_by_position(guess, held_out.plain)
            summaries.image("accuracy_by_position", picture, step)
        return scores, heat_map

    def _score_generator(
        self, generators: Generators, into: Side, step: int, summaries: Summaries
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
