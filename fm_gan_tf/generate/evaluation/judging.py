"""Scores a run's samples by every measure that applies to it."""

from collections.abc import Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.generate import oracle
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.metrics.text_scores import Scores, TextScorer, quality_and_diversity
from fm_gan_tf.runs.run_folder import RunFolder


class Judge:
    def __init__(self, run: RunFolder) -> None:
        self.generator = Generator.of_run(run)
        self.corpus = Corpus.load(run)
        self._text_scorer = TextScorer(self.corpus.test, self.corpus.train)
        self._oracle = None
        if run.has(oracle.FILE):
            self._oracle = oracle.make_generator(run.read_arrays(oracle.FILE))

    def __call__(self, samples: Rows) -> Scores:
        scores = self._text_scorer(samples)
        if self._oracle:
            (scores.by_sentence["nll_oracle"],) = self._oracle.likelihood(samples).by_sentence()
        return scores

    def real(self, count: int) -> tuple[Rows, Scores]:
        """Real text, scored as if a generator had written it. Copying does not apply."""
        rows = self.corpus.real_samples(count)
        scores = self(rows)
        del scores.by_sentence["copied"]
        del scores.by_sentence["copied_or_nearly"]
        if self._oracle:
            (scores.overall["nll_test"],) = self._oracle.likelihood(self.corpus.test).per_token()
        return rows, scores

    def validation_scores(self, samples: Rows, by_likelihood: bool) -> dict[str, float]:
        """What a search chooses by. A GAN would be at its best by likelihood if it never moved."""
        scores = {}
        validation = self.corpus.validation
        if by_likelihood:
            (scores["validation_nll"],) = self.generator.likelihood(validation).per_token()
        if len(samples) > 1:
            summary = TextScorer(validation)(samples).summary()
            scores["validation_quality_and_diversity"] = quality_and_diversity(summary)
        return scores

    def test_likelihoods(self, temperatures: Sequence[float]) -> dict[float, dict[str, float]]:
        """Greedy decoding gives the test text no likelihood, and with z it is intractable."""
        usable = [temperature for temperature in temperatures if temperature > 0]
        if not usable or self.generator.model.latent_size:
            return {}
        likelihood = self.generator.likelihood(self.corpus.test, usable)
        unknown = int(likelihood.unknown.sum())
        found = {}
        for temperature, nll in zip(usable, likelihood.per_token(), strict=True):
            found[temperature] = {"nll_test": nll, "num_unknown_test_tokens": unknown}
        return found
