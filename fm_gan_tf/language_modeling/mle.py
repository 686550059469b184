"""Training a generator: what every method shares, and the MLE baseline of Caccia et al. (2018)."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator, build_model
from fm_gan_tf.language_modeling.settings import GeneratorSettings, GeneratorShape, Sampling
from fm_gan_tf.metrics.text_scores import TextScorer
from fm_gan_tf.models.encoder import Encoder
from fm_gan_tf.models.language_model import Dropout
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, Tensors

_SAMPLES = 1000  # for every method, since Self-BLEU rises with their number
_SHOWN = ("bleu_4", "self_bleu_4", "copied_or_nearly", "mean_length")


def has_collapsed(samples: Rows, real: Rows) -> bool:
    """Whether under a quarter as many sentences are distinct as in as much real text."""
    count = min(len(samples), len(real))
    distinct, expected = (len(set(map(tuple, rows[:count]))) for rows in (samples, real))
    return 4 * distinct < expected


class SampleMonitor:
    """Scores against validation text, never the test text."""

    def __init__(self, corpus: Corpus, generator: Generator, temperature: float) -> None:
        self._generator, self._real = generator, corpus.real_samples(_SAMPLES)
        self._scorer = TextScorer(corpus.validation, corpus.train)
        self._sampling = Sampling(_SAMPLES, sample_seed=1, temperature=temperature)

    def __call__(self, step: int, summaries: Log) -> dict[str, float]:
        samples = self._generator.sample(self._sampling)
        summary = self._scorer(samples).summary()
        scores = {name: summary[name] for name in _SHOWN}
        scores["entropy"] = self._generator.entropy()
        scores["collapsed"] = float(has_collapsed(samples, self._real))
        summaries.scalars({f"validation/{name}": value for name, value in scores.items()}, step)
        summaries.text("samples", map(" ".join, samples[:10]), step)
        return scores


class LanguageObjective(Objective):
    average: WeightAverage

    def __init__(
        self, corpus: Corpus, settings: GeneratorSettings, shape: GeneratorShape, seed: int
    ) -> None:
        self.corpus, self.training, self.shape, self.seed = corpus, settings, shape, seed
        self.text = corpus.encode(corpus.train)
        self.average = WeightAverage(
            self._build,
            settings.average_decay,
            lambda parts: parts[0].words.favour_common_words(self.text.ids),
        )
        self.model = self.average.live[0]
        length = corpus.facts["sample_length"]
        self.averaged = Generator(self.average.averaged[0], corpus.vocabulary, length)
        self._monitor = SampleMonitor(corpus, self.averaged, shape.own_temperature)

    def _build(self) -> list[Any]:
        """The generator, and its encoder if it has z."""
        model = build_model(self.shape, len(self.corpus.vocabulary), self.corpus.ends)
        return [model, Encoder(model.size, model.latent_size)] if model.latent_size else [model]

    def dropout(self, rng: Rng) -> Dropout:
        settings = self.training
        return Dropout(rng, settings.dropout, settings.recurrent_dropout, settings.word_dropout)

    def likelihood_terms(self, ids: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """Surprisal and KL divergence, each for a token of an average sentence."""
        latent, divergence = None, tf.zeros([1])
        if self.model.latent_size:
            latent, divergence = self.average.live[1].infer(self.model, ids, rng)
        nats = surprisal(self.model.teacher_forced(ids, latent, self.dropout(rng)), ids)
        # By the corpus's mean length: the batch's own would favour buckets of short sentences.
        length = self.text.lengths.mean()
        return tf.reduce_mean(tf.reduce_sum(nats, -1)) / length, tf.reduce_mean(divergence) / length


class Mle(LanguageObjective):
    def __init__(self, corpus: Corpus, settings: GeneratorSettings, seed: int) -> None:
        super().__init__(corpus, settings, GeneratorShape.pick(settings.values), seed)
        self.updates = [self.update]
        self.players = {"generator": Player.of(self.average.weights, settings)}

    def batches(self, first: int) -> tf.data.Dataset:
        size = self.training.batch_size
        return batches.bucketed(self.text, size, self.seed, first, self.static_shapes)

    def update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        return {"generator": self.likelihood_terms(ids, rng)[0]}, {}

    def validation_loss(self) -> float:
        return self.averaged.likelihood(self.corpus.validation).per_known_token()

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        loss = self.validation_loss()
        self.average.keep_if_best(loss, step)
        summaries.scalars({"validation/nll": loss}, step)
        self._monitor(step, summaries)
        return {"validation_nll": loss}

    def finished(self) -> bool:
        return self.average.evaluations_since_best >= self.training.patience
