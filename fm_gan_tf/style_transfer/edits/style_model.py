"""How strongly text has a style: logistic regression on its words, pairs and triples."""

import dataclasses
from typing import Self

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, pack
from fm_gan_tf.smoothing import places

# The smaller a feature's value, the more its weight is penalised, so style is put down to single
# words where it can be.
_FEATURE_VALUES = {"word": 1.0, "pair": 0.5, "pair with a word between": 0.4, "triple": 0.4}
_PENALTY = 1.0
_ITERATIONS = 60
_USUAL_CURVATURE = 0.05  # Of the logistic loss, at a training sentence.
_USUAL_MARGIN = 5.0


def _features(text: Trigrams) -> np.ndarray:
    """A row of keys for each kind in `_FEATURE_VALUES`."""
    first, second, word, _ = text
    return np.stack([word, pack(second, word), -pack(first, word), pack(first, second, word)])


@dataclasses.dataclass(frozen=True)
class StyleModel:
    """It has no constant term, so text that it knows nothing of has no style."""

    keys: np.ndarray
    weights: np.ndarray  # One for each key, and a last 0 for any other.
    margin: np.ndarray  # The mean log odds that it gives a training sentence's own style.

    @classmethod
    def fit(cls, windows: Sentences, styles: np.ndarray) -> Self:
        """The two styles count equally, whatever the sizes of their piles."""
        text = Trigrams.of(windows)
        keys, columns, counts = np.unique(_features(text), return_inverse=True, return_counts=True)
        columns = columns.ravel()
        values = np.repeat(list(_FEATURE_VALUES.values()), len(text.rows))
        rows = np.tile(text.rows, len(_FEATURE_VALUES))
        value_of_key = np.zeros(len(keys))
        value_of_key[columns] = values
        kept = (counts > 1) & (keys != UNKNOWN)
        matrix = scipy.sparse.csr_array((values, (rows, columns)))[:, kept]
        signs = 2 * styles - 1
        shares = len(styles) / (2 * np.bincount(styles))[styles]
        # Each weight is solved for in units of its curvature, which takes far fewer iterations.
        units = (_PENALTY + _USUAL_CURVATURE * counts[kept] * value_of_key[kept] ** 2) ** -0.5

        def loss_and_slope(solved: np.ndarray) -> tuple[float, np.ndarray]:
            weights = units * solved
            margins = signs * (matrix @ weights)
            errors = shares * signs * scipy.special.expit(-margins)
            loss = shares @ np.logaddexp(0, -margins) + _PENALTY * weights @ weights / 2
            return loss, units * (_PENALTY * weights - matrix.T @ errors)

        found = scipy.optimize.minimize(
            loss_and_slope,
            np.zeros_like(units),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _ITERATIONS},
        )
        weights = found.x * units
        margin = np.mean(signs * (matrix @ weights))
        of_keys = np.append(weights * value_of_key[kept], 0).astype(np.float32)
        return cls(keys[kept], of_keys, np.array(margin))

    @property
    def boost(self) -> float:
        """Small piles and subtle styles give low odds. This raises them to what is usual."""
        return _USUAL_MARGIN / float(np.clip(self.margin, 1, _USUAL_MARGIN))

    def scale_toward(self, style: int) -> float:
        """Turns log odds of style 1 into boosted log odds of `style`."""
        return self.boost * (2 * style - 1)

    def __call__(self, text: Trigrams) -> np.ndarray:
        """What each row adds to the log odds of style 1."""
        weights = [self.weights[places(self.keys, keys)] for keys in _features(text)]
        return text.sums(np.sum(weights, 0))

    def word_weights(self, symbols: int) -> np.ndarray:
        return self.weights[places(self.keys, np.arange(symbols))]
