"""--mode=score: any system's text, with no run. Only --lm_scores imports TensorFlow."""

import json
from collections.abc import Iterator
from typing import Any

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import UserError, note, quiet_imports
from fm_gan_tf.metrics.text_scores import TextScorer
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.evaluation_settings import (
    LmScoreSettings,
    ReferenceSettings,
    ScoreFile,
)


class TextFiles:
    """Reads samples and real text by one rule."""

    def __init__(self, options: Options) -> None:
        self.settings, self._reader = options.take(ReferenceSettings), options.take(TextReader)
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


def take_lm_settings(options: Options) -> LmScoreSettings:
    settings = options.take(LmScoreSettings)
    if not settings.lm_scores:
        names = [name for name in LmScoreSettings.declarations() if name != "lm_scores"]
        options.refuse(names, "no --lm_scores")
    return settings


def lm_scorer(corpus: Corpus, settings: LmScoreSettings) -> Any:
    with quiet_imports():
        from fm_gan_tf.tasks.generate.lm_scores import LmScorer

    return LmScorer(corpus, settings)


def score(options: Options) -> None:
    path, files = options.take(ScoreFile).input_file, TextFiles(options)
    lm_settings = take_lm_settings(options)
    options.refuse_rest("--mode=score")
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
