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
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.text_scores import Scores, TextScorer


class Embedder:
    """Embeds rows by --embedding_model. Several scores need the same ones, so it keeps them."""

    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        self._encoder = SentenceEncoder(name)
        self._tokenizer = tokenizer
        self._vectors: dict[str, np.ndarray] = {}

    def __call__(self, rows: Rows) -> np.ndarray:
        lines = readable(rows, self._tokenizer)
        new = [line for line in lines if line not in self._vectors]
        if new:
            self._vectors.update(zip(new, self._encoder(new), strict=True))
        return np.stack([self._vectors[line] for line in lines])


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
        self._references = list(references) if judges.embedding_model or judges.fmd else []
        self._embed = None
        if judges.embedding_model:
            if len(self._references) < 2:
                raise UserError("--embedding_model needs a --reference_file of two lines or more.")
            self._embed = Embedder(judges.embedding_model, tokenizer)
            self.names["embedding_model"] = judges.embedding_model
        self.features = None
        if judges.fmd:
            if not self._references:
                raise UserError("--fmd needs --reference_file.")
            self.features = Features(self._references, self._embed)
            self.names["fmd_features"] = judges.embedding_model or "words"
        self.lm = None
        if judges.lm.lm_scores:
            make_scorer = import_code("fm_gan_tf.language_modeling.scoring:LmScorer")
            self.lm = make_scorer(corpus(), judges.lm)
            self.names["scoring_model"] = self.lm.identity

    def add_to(self, scores: Scores, samples: Rows) -> Scores:
        self.add_distances(scores, samples)
        if self.lm:
            if len(samples) < 2:
                raise UserError("--lm_scores needs at least two samples.")
            self.lm.add_to(scores, samples)
        return scores

    def add_distances(self, scores: Scores, samples: Rows) -> None:
        """Those between the samples and the references."""
        if self._embed:
            if len(samples) < 2:
                raise UserError("--embedding_model needs at least two samples.")
            embedded = self._embed(samples)
            real = self._embed(self._references)
            scores.overall["frechet_distance"] = frechet_distance(embedded, real)
            scores.overall["mauve"] = mauve(embedded, real)
        if self.features:
            fmd = import_code("fm_gan_tf.metrics.fmd")
            scores.overall |= fmd.of_samples(samples, self.features).named("fmd")
            shorter = min(len(samples), len(self._references))
            scores.overall["fmd_block_size"] = fmd.block_size(shorter)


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
