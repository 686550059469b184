"""Whether a decipherment reads like the plaintext, judged without its truth."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fm_gan_tf.data.sentences import Sentences

SAMPLE_TOKENS = 200_000  # more plaintext than this changes little
_ORDER = 3
_DISCOUNT = 0.9
FLUENT, MOST_RARE = 0.8, 0.1  # the least fluency and the greatest rare share of a solved cipher
_RARE = 8  # a symbol seen fewer times than this in its phase has too few neighbours to be read by


def _ngrams(text: Sentences, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each order, the code of every token's context, and that of the two together."""
    contexts = np.zeros(len(text.ids), np.int64)
    for back in range(1, _ORDER + 1):
        yield contexts, contexts * size + text.ids
        contexts = contexts * size + np.where(text.positions < back, 0, np.roll(text.ids, back))


def _occurrences(codes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, codes, "right") - np.searchsorted(ordered, codes)


@dataclasses.dataclass(frozen=True)
class Fluency:
    value: float  # 0 for the plaintext's tokens in random order, and 1 for real plaintext
    spread: float  # its standard deviation among real texts of this length

    def shows_solution(self, rare_share: float) -> bool:
        """Fluency alone is not enough: a key can always make its rare symbols read well."""
        return self.value - self.spread >= FLUENT and rare_share <= MOST_RARE


def rare_share(cipher: Sentences, period: int) -> float:
    """The share of the tokens whose symbol is rare in its phase of the key."""
    counts = np.bincount(cipher.ids * period + cipher.positions % period)
    return float(counts[counts < _RARE].sum() / counts.sum())


class FluencyJudge:
    """A trigram model of four fifths of the plaintext. The rest shows how real text scores."""

    def __init__(self, plain: Sentences, vocabulary_size: int) -> None:
        # Lines are cut up, so that a text on one line can be divided too.
        pieces = np.cumsum(plain.positions % 100 == 0) - 1
        plain, self._size = Sentences(plain.ids, np.bincount(pieces)), vocabulary_size
        kept = np.arange(len(plain)) % 5 < 4
        self._real = plain.take(~kept)
        self._tables = [
            (np.sort(contexts), np.sort(grams), np.unique(grams) // vocabulary_size)
            for contexts, grams in _ngrams(plain.take(kept), vocabulary_size)
        ]

    def _gains(self, text: Sentences, length: int) -> np.ndarray:
        """For each stretch of `length` tokens, the nats a token that the model saves over the
        stretch's own token frequencies. So a reading gains nothing by using only common tokens."""
        chances = np.full(len(text.ids), 1 / self._size)
        for (contexts, grams), table in zip(_ngrams(text, self._size), self._tables, strict=True):
            totals, counts, kinds = map(_occurrences, (contexts, grams, contexts), table)
            smoothed = np.maximum(counts - _DISCOUNT, 0) + _DISCOUNT * kinds * chances
            chances = np.where(totals > 0, smoothed / np.maximum(totals, 1), chances)
        stretches = np.arange(len(text.ids) // length * length) // length
        codes = stretches * self._size + text.ids[: len(stretches)]
        own = _occurrences(codes, np.sort(codes)) / length
        return np.log(chances[: len(own)] / own).reshape(-1, length).mean(1)

    def __call__(self, reading: Sentences) -> Fluency:
        real = self._real
        length = min(len(reading.ids), len(real.ids) // 4)
        if not length:
            return Fluency(0.0, 0.0)
        shuffled = real.with_ids(np.random.default_rng(0).permutation(real.ids))
        own, low, high = (self._gains(text, length) for text in (reading, shuffled, real))
        scale = high.mean() - low.mean()
        if scale < 0.05:  # the order of this plaintext's tokens says nothing
            return Fluency(0.0, 0.0)
        spread = high.std() / np.sqrt(len(own))
        return Fluency(float((own.mean() - low.mean()) / scale), float(spread / scale))
