"""--mode=score: any system's text, with no run. Only --lm_scores imports TensorFlow."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fm_gan_tf.data.agreement import Agreement
from fm_gan_tf.data.rows import Rows, TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.generate.evaluation.config import Judges, ReferenceSettings, ScoreFile
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.metrics.embedding_scores import EmbeddingScorer
from fm_gan_tf.metrics.text_scores import Scores, TextScorer


class ModelScorer:
    """Loads only the models that were asked for. `corpus` is called only for LM scores."""

    def __init__(
        self, judges: Judges, references: Iterable[list[str]], corpus: Callable[[], Corpus]
    ) -> None:
        self.embedding = self.lm = None
        self.names: dict[str, str] = {}  # scores can be compared only where these agree
        if name := judges.embedding_model:
            self.embedding = EmbeddingScorer(name, list(references))
            self.names["embedding_model"] = name
        if judges.lm.lm_scores:
            self.lm = import_code("fm_gan_tf.language_modeling.scoring:LmScorer")(
                corpus(), judges.lm
            )
            self.names["scoring_model"] = self.lm.identity

    def add_to(self, scores: Scores, samples: Rows) -> Scores:
        if self.names and len(samples) < 2:
            raise UserError("--lm_scores and --embedding_model need at least two samples.")
        for scorer in (self.embedding, self.lm):
            if scorer:
                scorer.add_to(scores, samples)
        return scores


class TextFiles:
    """Reads samples and real text, and splits them all by one rule once `agree` has seen them."""

    split: Agreement

    def __init__(self, settings: ReferenceSettings, reader: TextReader) -> None:
        self.settings, self.reader = settings, reader
        paths = {flag: getattr(settings, flag) for flag in ("reference_file", "train_file")}
        self._real = {flag: reader.sentences(path, flag) for flag, path in paths.items() if path}

    def samples(self, path: str, flag: str) -> list[str]:
        """A blank line among them is a sample that says nothing."""
        lines = self.reader.sentences(path, flag)
        if blank := sum(not line.strip() for line in lines):
            note(f"Blank lines in {path}, each scored as an empty sample: {blank:,}.")
        return lines

    def agree(self, others: Iterable[list[str]], rule: str | None = None) -> None:
        texts, settings = [*self._real.values(), *others], self.settings
        self.split = Agreement.of(texts, settings.tokenizer or rule, settings.lowercase)

    def real(self, flag: str) -> Iterator[list[str]] | None:
        return filter(None, map(self.split, self._real[flag])) if flag in self._real else None

    def retokenised(self, rows: Rows) -> Rows:
        """Text that was split at spaces, split by that rule."""
        return [self.split(" ".join(row)) for row in rows]

    def corpus(self) -> Corpus:
        train, test = self.real("train_file"), self.real("reference_file")
        if train is None or test is None:
            raise UserError("--lm_scores needs --train_file and --reference_file.")
        return Corpus.split(list(train), list(test), TextLimits(), "--train_file")


def score(
    file: ScoreFile, references: ReferenceSettings, reader: TextReader, judges: Judges
) -> dict[str, Any]:
    files = TextFiles(references, reader)
    files.agree([lines := files.samples(file.input_file, "input_file")])
    scorer = TextScorer(files.real("reference_file"), files.real("train_file"))
    if not files.settings.reference_file:
        note("With no --reference_file, BLEU is left out.")
    samples = map(files.split, lines)
    models = ModelScorer(judges, files.real("reference_file") or (), files.corpus)
    if models.names:
        rows = list(samples)
        scores = models.add_to(scorer(rows), rows)
    else:  # the tokens of a large file need not all be held
        scores = scorer(samples)
    if scores.overall["num_samples"] < 2:
        note("With a single sample, Self-BLEU is left out.")
    return scores.summary() | files.split.names | models.names
