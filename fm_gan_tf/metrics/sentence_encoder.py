"""Scores text by a pretrained sentence encoder, which the `judges` extra provides."""

import os
from collections.abc import Sequence

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics.embedding_scores import frechet_distance, mauve
from fm_gan_tf.metrics.text_scores import Scores


class SentenceEncoder:
    """`name` is a folder, or a model of the Hugging Face hub. No code of the model's is run."""

    def __init__(self, name: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise UserError(
                "--embedding_model needs the judges extra. In the repository, run "
                "pip install '.[judges]'."
            ) from None
        note(f"Loading {name}")
        try:
            # A GPU's memory, and its cuDNN library, are TensorFlow's.
            self._model = SentenceTransformer(os.path.expanduser(name), device="cpu")
        except Exception as error:  # the hub's client and each kind of model have their own
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"--embedding_model: {name} could not be loaded. {reason}") from None

    def __call__(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
        """[sentences, d], each of length 1."""
        lines, places = np.unique(
            np.array([" ".join(r) for r in rows], object), return_inverse=True
        )
        return self._model.encode(list(lines), batch_size=128, normalize_embeddings=True)[places]


class EmbeddingScorer:
    """Scores sets of samples against the same references."""

    def __init__(self, name: str, references: Rows) -> None:
        if len(references) < 2:
            raise UserError("--embedding_model needs at least two references (--reference_file).")
        self._encode = SentenceEncoder(name)
        self._references = self._encode(references)

    def add_to(self, scores: Scores, samples: Rows) -> None:
        embedded = self._encode(samples)
        scores.overall["frechet_distance"] = frechet_distance(embedded, self._references)
        scores.overall["mauve"] = mauve(embedded, self._references)
