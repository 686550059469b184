"""Whether a decipherment reads like the plaintext, judged without its truth."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fm_gan_tf.data.sentences import Sentences

SAMPLE_TOKENS = 200_000  # more plaintext than this changes little
PLAIN_COUNTS = ("trigrams_learned", "trigrams_real")
_ORDER = 3
_DISCOUNT = 0.9
FLUENT, MOST_RARE = 0.8, 0.1  # the least fluency and the greatest rare share of a solved cipher
_RARE = 8  # a symbol seen fewer times than this in its phase has too few neighbours to be read by


def trigrams(text: Sentences, period: int = 1) -> np.ndarray:
    """[tokens, 4]: each token, the two before it, and its phase. The rows are sorted, so they hold
    only how often each occurs."""
    back = [np.where(text.positions < n, 0, np.roll(text.ids, n)) for n in range(_ORDER)]
    rows = np.stack([*back, text.positions % period], -1)
    return rows[np.lexsort(rows.T)]


def read_by(key: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The `trigrams` of a ciphertext, deciphered."""
    return key[(rows[:, -1:] - np.arange(_ORDER)) % len(key), rows[:, :-1]] * (rows[:, :-1] > 0)


def _ngrams(rows: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each order, the code of every token's context, and that of the two together."""
    contexts = np.zeros(len(rows), np.int64)
    for back in range(1, _ORDER + 1):
        yield contexts, contexts * size + rows[:, 0]
        contexts = contexts * size + rows[:, back % _ORDER]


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


def counts_to_judge_by(plain: Sentences, cipher: Sentences, period: int) -> dict[str, np.ndarray]:
    """The `trigrams` of four fifths of the plaintext, of the rest, and of the ciphertext."""
    # Lines are cut up, so that a text on one line can be divided too.
    pieces = Sentences(plain.ids, np.bincount(np.cumsum(plain.positions % 100 == 0) - 1))
    kept = np.arange(len(pieces)) % 5 < 4
    parts = (trigrams(pieces.take(part)) for part in (kept, ~kept))
    return dict(zip(PLAIN_COUNTS, parts, strict=True), trigrams_cipher=trigrams(cipher, period))


class FluencyJudge:
    """A trigram model of the `learned` plaintext. `real` shows how other real text scores."""

    def __init__(self, learned: np.ndarray, real: np.ndarray, vocabulary_size: int) -> None:
        self._real, self._size = real, vocabulary_size
        self._tables = [
            (np.sort(contexts), np.sort(grams), np.unique(grams) // vocabulary_size)
            for contexts, grams in _ngrams(learned, vocabulary_size)
        ]

    def _gains(self, rows: np.ndarray, length: int) -> np.ndarray:
        """For each stretch of `length` tokens, the nats a token that the model saves over the
        stretch's own token frequencies. So a reading gains nothing by using only common tokens."""
        rows = np.random.default_rng(0).permutation(rows)
        chances = np.full(len(rows), 1 / self._size)
        for (contexts, grams), table in zip(_ngrams(rows, self._size), self._tables, strict=True):
            totals, counts, kinds = map(_occurrences, (contexts, grams, contexts), table)
            smoothed = np.maximum(counts - _DISCOUNT, 0) + _DISCOUNT * kinds * chances
            chances = np.where(totals > 0, smoothed / np.maximum(totals, 1), chances)
        stretches = np.arange(len(rows) // length * length) // length
        codes = stretches * self._size + rows[: len(stretches), 0]
        own = _occurrences(codes, np.sort(codes)) / length
        return np.log(chances[: len(own)] / own).reshape(-1, length).mean(1)

    def __call__(self, reading: np.ndarray) -> Fluency:
        real = self._real
        length = min(len(reading), len(real) // 4)
        if not length:
            return Fluency(0.0, 0.0)
        shuffled = np.random.default_rng(0).choice(real[:, 0], real.shape) * (real > 0)
        own, low, high = (self._gains(text, length) for text in (reading, shuffled, real))
        scale = high.mean() - low.mean()
        if scale < 0.05:  # the order of this plaintext's tokens says nothing
            return Fluency(0.0, 0.0)
        spread = high.std() / np.sqrt(len(own))
        return Fluency(float((own.mean() - low.mean()) / scale), float(spread / scale))
