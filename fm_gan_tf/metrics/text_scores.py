"""Every measure of generated text that needs no model."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics import bleu
from fm_gan_tf.metrics.copying import TrainingIndex
from fm_gan_tf.metrics.ngrams import Numbering, count_orders

Rows = Iterable[Sequence[str]]
_LONGEST_DISTINCT = 4
# About the slope of an MLE model's curve, so that cooling alone earns little.
_PRICE_OF_SELF_BLEU = 0.65


@dataclasses.dataclass
class Scores:
    by_sentence: dict[str, np.ndarray]  # The bootstrap resamples these.
    overall: dict[str, float]

    def summary(self) -> dict[str, float]:
        means = {name: float(values.mean()) for name, values in self.by_sentence.items()}
        return means | self.overall


def quality_and_diversity(scores: Mapping[str, float]) -> float:
    """One number to choose weights or settings by. Higher is better."""
    return scores["bleu_4"] - _PRICE_OF_SELF_BLEU * scores["self_bleu_4"]


class TextScorer:
    """Scores sets of samples against the same references and training text."""

    def __init__(self, references: Rows | None, training: Rows | None = None) -> None:
        self._number = Numbering()
        self._references = None if references is None else self._number(references)
        self._training = None if training is None else TrainingIndex(self._number(training))

    def __call__(self, rows: Rows) -> Scores:
        samples = self._number(rows)
        by_sentence = bleu.sentence_scores(samples, self._references)
        by_sentence["mean_length"] = samples.lengths
        if self._training:
            by_sentence |= self._training.copies(samples)
        overall: dict[str, float] = {}
        for n, order in enumerate(count_orders(samples, Sentences.of([]), _LONGEST_DISTINCT), 1):
            overall[f"distinct_{n}"] = order.kinds / max(int(order.samples.counts.sum()), 1)
        overall["num_samples"] = len(samples)
        overall["num_empty_samples"] = int((samples.lengths == 0).sum())
        overall["num_references"] = len(self._references or ())
        return Scores(by_sentence, overall)
