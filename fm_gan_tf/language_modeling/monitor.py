"""Watches a generator's samples while it trains."""

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.metrics.text_scores import TextScorer
from fm_gan_tf.training.log import Log

_SAMPLES = 1000  # The same for every method, since Self-BLEU rises with their number.
_SHOWN = ("bleu_4", "self_bleu_4", "copied_or_nearly", "mean_length")


def has_collapsed(samples: Rows, real: Rows) -> bool:
    """Whether under a quarter as many sentences are distinct as in as much real text."""
    count = min(len(samples), len(real))
    distinct = len({tuple(row) for row in samples[:count]})
    expected = len({tuple(row) for row in real[:count]})
    return 4 * distinct < expected


class SampleMonitor:
    """Scores against validation text, never the test text."""

    def __init__(self, corpus: Corpus, generator: Generator, temperature: float) -> None:
        self._generator = generator
        self._real = corpus.real_samples(_SAMPLES)
        self._scorer = TextScorer(corpus.validation, corpus.train)
        self._sampling = Sampling(_SAMPLES, sample_seed=1, temperature=temperature)

    def __call__(self, step: int, log: Log) -> dict[str, float]:
        samples = self._generator.sample(self._sampling)
        summary = self._scorer(samples).summary()
        scores = {name: summary[name] for name in _SHOWN}
        scores["entropy"] = self._generator.entropy()
        scores["collapsed"] = float(has_collapsed(samples, self._real))
        log.scalars({f"validation/{name}": value for name, value in scores.items()}, step)
        log.text("samples", map(" ".join, samples[:10]), step)
        return scores
