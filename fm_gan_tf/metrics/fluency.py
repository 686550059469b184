"""Whether a decipherment reads like the plaintext, judged without its truth."""

import dataclasses

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.smoothing import NgramTable

SAMPLE_TOKENS = 200_000  # more plaintext than this changes little
PLAIN_COUNTS = ("trigrams_learned", "trigrams_real")
FLUENT = 0.8  # the least fluency of a solved cipher
MOST_RARE = 0.1  # the greatest `rare_share` of a solved cipher
_ORDER = 3
_DISCOUNT = 0.9
_RARE = 8  # a symbol seen fewer times than this in its phase has too few neighbours to be read by
_PIECE_TOKENS = 100
_FEWEST_STRETCHES = 4  # of real text, to measure how much its fluency varies
_LEAST_SCALE = 0.05  # nats a token, between real and shuffled text


def trigrams(text: Sentences, period: int = 1) -> np.ndarray:
    """[tokens, 4]: each token, the two before it (0 before the start), and its phase.

    The rows are sorted, so they hold only how often each occurs.
    """
    columns = [np.where(text.positions < n, 0, np.roll(text.ids, n)) for n in range(_ORDER)]
    rows = np.stack([*columns, text.positions % period], -1)
    return rows[np.lexsort(rows.T)]


def read_by(key: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The `trigrams` of a ciphertext, deciphered."""
    symbols = rows[:, :-1]
    phases = (rows[:, -1:] - np.arange(_ORDER)) % len(key)
    return np.where(symbols > 0, key[phases, symbols], 0)


def _contexts(rows: np.ndarray, base: int) -> list[np.ndarray]:
    """For each order, from the lowest, the code of every token's context."""
    contexts = [np.zeros(len(rows), np.int64)]
    for back in range(1, _ORDER):
        contexts.append(contexts[-1] * base + rows[:, back])
    return contexts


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
    piece_of_token = np.cumsum(plain.positions % _PIECE_TOKENS == 0) - 1
    pieces = Sentences(plain.ids, np.bincount(piece_of_token))
    held_out = np.arange(len(pieces)) % 5 == 4
    learned_name, real_name = PLAIN_COUNTS
    return {
        learned_name: trigrams(pieces.take(~held_out)),
        real_name: trigrams(pieces.take(held_out)),
        "trigrams_cipher": trigrams(cipher, period),
    }


class FluencyJudge:
    """A trigram model of the `learned` plaintext. `real` shows how other real text scores."""

    def __init__(self, learned: np.ndarray, real: np.ndarray, vocabulary_size: int) -> None:
        self._real = real
        self._size = vocabulary_size
        self._tables = [
            NgramTable.count(contexts * vocabulary_size + learned[:, 0], vocabulary_size, _DISCOUNT)
            for contexts in _contexts(learned, vocabulary_size)
        ]

    def _chances(self, rows: np.ndarray) -> np.ndarray:
        chances = np.full(len(rows), 1 / self._size)
        for table, contexts in zip(self._tables, _contexts(rows, self._size), strict=True):
            chances = table.chances(contexts, rows[:, 0], lower=chances)
        return chances

    def _gains(self, rows: np.ndarray, length: int) -> np.ndarray:
        """The nats a token that the model saves, in each stretch of `length` tokens.

        The saving is over the stretch's own token frequencies, so a reading gains nothing by using
        only common tokens.
        """
        stretches = len(rows) // length
        rows = np.random.default_rng(0).permutation(rows)[: stretches * length]
        codes = np.arange(len(rows)) // length * self._size + rows[:, 0]
        _, kind_of, counts = np.unique(codes, return_inverse=True, return_counts=True)
        frequencies = counts[kind_of] / length
        return np.log(self._chances(rows) / frequencies).reshape(stretches, length).mean(1)

    def __call__(self, reading: np.ndarray) -> Fluency:
        real = self._real
        length = min(len(reading), len(real) // _FEWEST_STRETCHES)
        if not length:
            return Fluency(0.0, 0.0)
        drawn = np.random.default_rng(0).choice(real[:, 0], real.shape)
        shuffled = np.where(real > 0, drawn, 0)
        own = self._gains(reading, length)
        low = self._gains(shuffled, length)
        high = self._gains(real, length)
        scale = high.mean() - low.mean()
        if scale < _LEAST_SCALE:  # The order of this plaintext's tokens says nothing.
            return Fluency(0.0, 0.0)
        spread = high.std() / np.sqrt(len(own))
        return Fluency(float((own.mean() - low.mean()) / scale), float(spread / scale))
