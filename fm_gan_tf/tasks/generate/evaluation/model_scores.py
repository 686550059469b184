"""The scores that need a model: --lm_scores and --embedding_model."""

from collections.abc import Callable, Iterable

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError, quiet_imports
from fm_gan_tf.metrics.sentence_encoder import EmbeddingScorer
from fm_gan_tf.metrics.text_scores import Scores
from fm_gan_tf.tasks.generate.config import Judges


class ModelScorer:
    """Loads only the models that were asked for. `corpus` is called only for LM scores."""

    def __init__(
        self, judges: Judges, references: Iterable[list[str]], corpus: Callable[[], Corpus]
    ) -> None:
        self.embedding = self.lm = None
        self.names: dict[str, str] = {}  # scores can be compared only where these agree
        if name := judges.embedding.embedding_model:
            self.embedding = EmbeddingScorer(name, list(references))
            self.names["embedding_model"] = name
        if judges.lm.lm_scores:
            with quiet_imports():
                from fm_gan_tf.language_modeling.scoring import LmScorer

            self.lm = LmScorer(corpus(), judges.lm)
            self.names["scoring_model"] = self.lm.identity

    def add_to(self, scores: Scores, samples: Rows) -> Scores:
        if self.names and len(samples) < 2:
            raise UserError("--lm_scores and --embedding_model need at least two samples.")
        for scorer in (self.embedding, self.lm):
            if scorer:
                scorer.add_to(scores, samples)
        return scores
