"""--mode=score: any system's text, with no run. Only --lm_scores imports TensorFlow."""

import json
from collections.abc import Iterator
from typing import Any

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.settings import LmScoreSettings
from fm_gan_tf.messages import UserError, note, quiet_imports
from fm_gan_tf.metrics.text_scores import TextScorer
from fm_gan_tf.tasks.generate.config import ScoreConfig, ScoringConfig


class TextFiles:
    """Reads samples and real text by one rule."""

    def __init__(self, config: ScoringConfig) -> None:
        self.settings, self._reader = config.references, config.reader
        self.tokenizer = Tokenizer(self.settings.tokenizer, self.settings.lowercase)

    def samples(self, path: str, flag: str) -> Iterator[list[str]]:
        """A blank line is a sample that says nothing."""
        lines = self._reader.lines(path, flag)
        if len(lines) < 2:
            raise UserError(f"--{flag}: {path} has one line; Self-BLEU needs at least two.")
        if blank := sum(not line.strip() for line in lines):
            note(f"Blank lines in {path}, each scored as an empty sample: {blank:,}.")
        return map(self.tokenizer, lines)

    def real(self, flag: str) -> Iterator[list[str]] | None:
        path = getattr(self.settings, flag)
        return filter(None, map(self.tokenizer, self._reader.lines(path, flag))) if path else None

    def retokenised(self, rows: Rows) -> Rows:
        """A run's text, split by the same rule as the files."""
        return (
            rows if self.tokenizer == Tokenizer() else [self.tokenizer(" ".join(r)) for r in rows]
        )

    def corpus(self) -> Corpus:
        train, test = self.real("train_file"), self.real("reference_file")
        if train is None or test is None:
            raise UserError("--lm_scores needs --train_file and --reference_file.")
        return Corpus.split(list(train), list(test), TextLimits(), "--train_file")


def lm_scorer(corpus: Corpus, settings: LmScoreSettings) -> Any:
    with quiet_imports():
        from fm_gan_tf.language_modeling.scoring import LmScorer

    return LmScorer(corpus, settings)


def score(config: ScoreConfig) -> None:
    path, files, lm_settings = config.file.input_file, TextFiles(config), config.lm
    scorer = TextScorer(files.real("reference_file"), files.real("train_file"))
    if not files.settings.reference_file:
        note("With no --reference_file, BLEU is left out.")
    if lm_settings.lm_scores:
        samples = list(files.samples(path, "input_file"))
        scores, models = scorer(samples), lm_scorer(files.corpus(), lm_settings)
        models.add_to(scores, samples)
        print(json.dumps({**scores.summary(), "scoring_model": models.identity}, indent=1))
    else:
        print(json.dumps(scorer(files.samples(path, "input_file")).summary(), indent=1))
