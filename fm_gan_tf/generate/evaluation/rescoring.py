"""Scores the samples of every system in a comparison alike: as many, and by the same references."""

import dataclasses
from collections.abc import Mapping

from fm_gan_tf.data.rows import Rows, TextLimits, draw
from fm_gan_tf.data.spelling import straighten_quotes
from fm_gan_tf.generate.evaluation.config import Judges
from fm_gan_tf.generate.evaluation.scoring import ModelScorer
from fm_gan_tf.generate.evaluation.systems import System
from fm_gan_tf.generate.evaluation.texts import TextFiles
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics.text_scores import Scores, TextScorer


class Rescorer:
    """The real text is that of the flags, or else that of the first run."""

    def __init__(self, systems: Mapping[str, System], files: TextFiles, judges: Judges) -> None:
        self._files = files
        corpora = [system.corpus for system in systems.values() if system.corpus]
        self._first = corpora[0] if corpora else None
        self.references = list(files.real("reference_file") or ())
        self._training = list(files.real("train_file") or ())
        if self._first:
            self.references = self.references or files.retokenised(self._first.test)
            self._training = self._training or files.retokenised(self._first.train)
        if not self.references and any(system.samples for system in systems.values()):
            raise UserError("--reference_file is needed when no input is a run.")
        self._count = _common_count(systems)
        self._scorer = TextScorer(self.references, self._training or None)
        tokenizer = files.split.tokenizer
        self.models = ModelScorer(judges, self.references, tokenizer, self._scoring_corpus)

    def samples(self, system: System, point: int) -> Rows:
        """Those that are scored."""
        return self._files.retokenised(draw(system.samples[point], self._count))

    def __call__(self, name: str, system: System) -> list[Scores]:
        """For each point of the system."""
        if not system.samples:
            note(f"{name} is drawn as given; its references and models may be others.")
            return [Scores({}, given) for given in system.given]
        scorer = self._scorer_for(name, system)
        has_other_references = self._has_other_references(system)
        if has_other_references:
            note(f"{name}'s own references differ from those that all are scored by here.")
        points = []
        for point, given in enumerate(system.given):
            samples = self.samples(system, point)
            scores = scorer(samples)
            scores.overall |= given
            if has_other_references:
                scores.overall.pop("nll_test", None)
            points.append(self.models.add_to(scores, samples))
        return points

    def real_text(self) -> Scores | None:
        """Training sentences, scored as if a generator had written them."""
        rows = draw(self._training, self._count)
        if len(rows) < 2:
            return None
        scores = TextScorer(self.references)(rows)
        # LM scores are left out, since their model has learned these very sentences.
        self.models.add_distances(scores, rows)
        return scores

    def _has_other_references(self, system: System) -> bool:
        if system.corpus is None:
            return False
        return self._files.retokenised(system.corpus.test) != self.references

    def _scorer_for(self, name: str, system: System) -> TextScorer:
        """A run can only have copied its own training text."""
        own = system.corpus
        if own is None or self._first is None or own.fingerprint == self._first.fingerprint:
            return self._scorer
        note(f"{name} was trained on other text than the first run.")
        if self._files.settings.train_file:
            return self._scorer
        return TextScorer(self.references, self._files.retokenised(own.train))

    def _scoring_corpus(self) -> Corpus:
        if self._files.settings.train_file or self._first is None:
            return self._files.corpus()
        words = " ".join(self._first.vocabulary.tokens)
        if straighten_quotes(words) != words:  # The samples will have straight quotes only.
            train = self._files.retokenised(self._first.train + self._first.validation)
            return Corpus.split(train, self.references, TextLimits(), "--inputs")
        return dataclasses.replace(self._first, test=self.references)


def _common_count(systems: Mapping[str, System]) -> int:
    """Self-BLEU and the distances depend on the number of samples, so all systems get the same."""
    counts = {name: len(system.samples[0]) for name, system in systems.items() if system.samples}
    for name, count in counts.items():
        if count < 2:
            raise UserError(f"--inputs: {name} needs at least two samples, for Self-BLEU.")
    fewest = min(counts.values(), default=0)
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        note(f"The sample counts differ ({listed}), so {fewest:,} of each are drawn and scored.")
    return fewest
