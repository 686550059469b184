"""How far apart two texts are under a pretrained encoder, which the `judges` extra provides."""

import os
import warnings
from collections.abc import Sequence

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics.text_scores import Scores

# MAUVE's settings, as Pillutla et al. give them.
_VARIANCE_KEPT, _POINTS_PER_CLUSTER, _SCALING, _MIXTURES = 0.9, 10, 5.0, 25
_CLUSTERINGS = 3  # averaged, because one moves MAUVE by about 0.01


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The squared 2-Wasserstein distance between Gaussians fitted to each (Heusel et al. 2017)."""
    left, right = (np.atleast_2d(np.cov(x, rowvar=False)) for x in (first, second))
    values, vectors = np.linalg.eigh(left)
    root = vectors * np.sqrt(values.clip(0))
    shared = np.sqrt(np.linalg.eigvalsh(root.T @ right @ root).clip(0)).sum()
    shift = first.mean(0, np.float64) - second.mean(0, np.float64)
    return max(float(shift @ shift + np.trace(left) + np.trace(right) - 2 * shared), 0.0)


def mauve(first: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1: how alike the two sets fill the clusters of both (Pillutla et al. 2021)."""
    from sklearn import cluster, decomposition, preprocessing

    count, areas = max(round(min(len(first), len(second)) / _POINTS_PER_CLUSTER), 2), []
    with warnings.catch_warnings(action="ignore"):  # about samples that repeat
        points = preprocessing.normalize(np.vstack([first, second]))
        points = decomposition.PCA(_VARIANCE_KEPT).fit_transform(points)
        for seed in range(_CLUSTERINGS):
            labels = cluster.KMeans(count, init="random", n_init=1, random_state=seed).fit(points)
            halves = np.split(labels.labels_, [len(first)])
            areas.append(frontier_area(*(np.bincount(x, minlength=count) / len(x) for x in halves)))
    return float(np.mean(areas))


def frontier_area(p: np.ndarray, q: np.ndarray) -> float:
    """The area under the divergence curve of two histograms (their Eq. 1)."""
    from scipy.special import rel_entr

    shares = np.linspace(1e-6, 1 - 1e-6, _MIXTURES)[:, None]
    mixtures = shares * p + (1 - shares) * q
    x, y = (np.exp(-_SCALING * rel_entr(each, mixtures).sum(-1)) for each in (p, q))
    return float(np.trapezoid([1, *y, 0], [0, *x, 1]))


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
