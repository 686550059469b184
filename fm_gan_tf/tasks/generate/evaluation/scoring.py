"""--mode=score: any system's text, with no run. Only --lm_scores imports TensorFlow."""

import json
from collections.abc import Iterator

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics.text_scores import TextScorer
from fm_gan_tf.tasks.generate.config import ScoreConfig, ScoringConfig
from fm_gan_tf.tasks.generate.evaluation.model_scores import ModelScorer


class TextFiles:
    """Reads samples and real text by one rule."""

    def __init__(self, config: ScoringConfig) -> None:
        self.settings, self._reader = config.references, config.reader
        self.tokenizer = Tokenizer(self.settings.tokenizer, self.settings.lowercase)

    def samples(self, path: str, flag: str) -> Iterator[list[str]]:
        """A blank line is a sample that says nothing."""
        lines = self._reader.lines(path, flag)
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


def score(config: ScoreConfig) -> None:
    files = TextFiles(config)
    scorer = TextScorer(files.real("reference_file"), files.real("train_file"))
    if not files.settings.reference_file:
        note("With no --reference_file, BLEU is left out.")
    samples = files.samples(config.file.input_file, "input_file")
    models = ModelScorer(config.judges, files.real("reference_file") or (), files.corpus)
    if models.names:
        rows = list(samples)
        scores = models.add_to(scorer(rows), rows)
    else:  # the tokens of a large file need not all be held
        scores = scorer(samples)
    if scores.overall["num_samples"] < 2:
        note("With a single sample, Self-BLEU is left out.")
    print(json.dumps(scores.summary() | models.names, indent=1))
