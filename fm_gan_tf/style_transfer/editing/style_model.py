"""How strongly text has a style: logistic regression on its words, pairs and triples."""

import dataclasses
from typing import Self

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, pack, places

# A word, a pair, a pair with a word between, and a triple. The smaller a feature's value, the
# more its weight is penalised, so style is put down to single words where it can be.
_VALUES = (1.0, 0.5, 0.4, 0.4)
_PENALTY, _ITERATIONS = 1.0, 60
_USUAL_MARGIN = 5.0


def _features(text: Trigrams) -> np.ndarray:
    first, second, word, _ = text
    return np.stack([word, pack(second, word), -pack(first, word), pack(first, second, word)])


@dataclasses.dataclass(frozen=True)
class StyleModel:
    """It has no constant term, so text that it knows nothing of has no style."""

    keys: np.ndarray
    weights: np.ndarray  # one for each key, and a last 0 for any other
    margin: np.ndarray  # the mean log odds that it gives a training sentence's own style

    @classmethod
    def fit(cls, windows: Sentences, styles: np.ndarray) -> Self:
        """The two styles count equally, whatever the sizes of their piles."""
        text = Trigrams.of(windows)
        keys, columns, counts = np.unique(_features(text), return_inverse=True, return_counts=True)
        values, rows = np.repeat(_VALUES, len(text.rows)), np.tile(text.rows, len(_VALUES))
        scales = np.zeros(len(keys))
        scales[columns.ravel()] = values
        kept = (counts > 1) & (keys != UNKNOWN)
        matrix = scipy.sparse.csr_array((values, (rows, columns.ravel())))[:, kept]
        signs, shares = 2 * styles - 1, len(styles) / (2 * np.bincount(styles))[styles]
        # Each weight is solved for in units of its curvature, which takes far fewer iterations.
        units = (_PENALTY + 0.05 * counts[kept] * scales[kept] ** 2) ** -0.5

        def loss(solved: np.ndarray) -> tuple[float, np.ndarray]:
            margins = signs * (matrix @ (weights := units * solved))
            slope = _PENALTY * weights - matrix.T @ (shares * signs * scipy.special.expit(-margins))
            value = shares @ np.logaddexp(0, -margins) + _PENALTY * weights @ weights / 2
            return value, units * slope

        options = {"maxiter": _ITERATIONS}
        found = scipy.optimize.minimize(
            loss, 0 * units, jac=True, method="L-BFGS-B", options=options
        )
        weights = np.append(found.x * units * scales[kept], 0).astype(np.float32)
        return cls(keys[kept], weights, np.array(np.mean(signs * (matrix @ (found.x * units)))))

    @property
    def boost(self) -> float:
        """Small piles and subtle styles give low odds. This raises them to what is usual."""
        return _USUAL_MARGIN / float(np.clip(self.margin, 1, _USUAL_MARGIN))

    def __call__(self, text: Trigrams) -> np.ndarray:
        """What each row adds to the log odds of style 1."""
        weights = [self.weights[places(self.keys, keys)] for keys in _features(text)]
        return text.sums(np.sum(weights, 0))

    def word_weights(self, symbols: int) -> np.ndarray:
        return self.weights[places(self.keys, np.arange(symbols))]
