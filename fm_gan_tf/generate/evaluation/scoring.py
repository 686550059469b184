"""--mode=score: any system's text, with no run. BLEU alone does not import TensorFlow."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.generate.evaluation.config import Judges, ReferenceSettings, ScoreFile
from fm_gan_tf.generate.evaluation.texts import TextFiles, readable
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.metrics.embedding_scores import frechet_distance, mauve
from fm_gan_tf.metrics.encoders import SentenceEncoder
from fm_gan_tf.metrics.text_scores import Scores, TextScorer


class EmbeddingScorer:
    """Scores sets of samples against the same references."""

    def __init__(self, name: str, references: Rows, tokenizer: Tokenizer) -> None:
        if len(references) < 2:
            raise UserError("--embedding_model needs at least two references (--reference_file).")
        self._encoder = SentenceEncoder(name)
        self._tokenizer = tokenizer
        self._references = self.embed(references)

    def embed(self, rows: Rows) -> np.ndarray:
        return self._encoder(readable(rows, self._tokenizer))

    def add_to(self, scores: Scores, samples: Rows) -> None:
        embedded = self.embed(samples)
        scores.overall["frechet_distance"] = frechet_distance(embedded, self._references)
        scores.overall["mauve"] = mauve(embedded, self._references)


class ModelScorer:
    """Loads only the models that were asked for. `corpus` is called only for LM scores."""

    def __init__(
        self,
        judges: Judges,
        references: Iterable[list[str]],
        tokenizer: Tokenizer,
        corpus: Callable[[], Corpus],
    ) -> None:
        self.names: dict[str, str] = {}  # Scores can be compared only where these agree.
        self.embedding = None
        if judges.embedding_model:
            self.embedding = EmbeddingScorer(judges.embedding_model, list(references), tokenizer)
            self.names["embedding_model"] = judges.embedding_model
        self.lm = None
        if judges.lm.lm_scores:
            make_scorer = import_code("fm_gan_tf.language_modeling.scoring:LmScorer")
            self.lm = make_scorer(corpus(), judges.lm)
            self.names["scoring_model"] = self.lm.identity

    def add_to(self, scores: Scores, samples: Rows) -> Scores:
        if self.names and len(samples) < 2:
            raise UserError("--lm_scores and --embedding_model need at least two samples.")
        for scorer in (self.embedding, self.lm):
            if scorer:
                scorer.add_to(scores, samples)
        return scores


def score(
    file: ScoreFile, references: ReferenceSettings, reader: TextReader, judges: Judges
) -> dict[str, Any]:
    files = TextFiles(references, reader)
    lines = reader.sentences(file.input_file, "input_file")
    files.agree([lines])
    scorer = TextScorer(files.real("reference_file"), files.real("train_file"))
    if not references.reference_file:
        note("With no --reference_file, BLEU is left out.")
    real = files.real("reference_file") or ()
    models = ModelScorer(judges, real, files.split.tokenizer, files.corpus)
    if models.names:
        rows = [files.split(line) for line in lines]
        scores = models.add_to(scorer(rows), rows)
    else:  # The tokens of a large file need not all be held.
        scores = scorer(map(files.split, lines))
    if len(lines) < 2:
        note("With a single sample, Self-BLEU is left out.")
    return scores.summary() | files.split.names | models.names
