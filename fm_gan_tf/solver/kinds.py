"""The kinds of cipher: what a key of each is, what it costs to state, and how to search for it."""

import abc
import functools
import itertools
import math
from typing import Any

import numpy as np
import scipy.sparse
from scipy.special import gammaln, xlogy

from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import BREAK, Cipher
from fm_gan_tf.solver.kernels import ORDER
from fm_gan_tf.solver.language import Language


class Kind(abc.ABC):
    """A key is an array of letter ids, with an entry for each symbol in each phase.

    One more entry, the last, is the word break. So `key[self.entries]` is a reading.
    """

    def __init__(self, cipher: Cipher, language: Language, period: int = 1) -> None:
        self.cipher, self.language, self.period = cipher, language, period
        self.length, self.size = len(cipher.symbols), language.size
        symbols, self.width = self._symbols()
        entries = np.full(len(cipher.ids) + ORDER - 1, period * self.width, np.uint32)
        self.phases = phases = self._clock() % period
        entries[ORDER - 1 :][cipher.ids != BREAK] = phases * self.width + symbols
        self.entries = entries
        self.counts = np.bincount(phases * self.width + symbols, minlength=period * self.width)

    def _symbols(self) -> tuple[np.ndarray, int]:
        """Each symbol's entry within its phase, and the entries that a phase has."""
        return self.cipher.symbols, self.size

    def _clock(self) -> np.ndarray:
        """How far the key has moved at each symbol."""
        return np.arange(self.length)

    def spell(self, key: np.ndarray) -> np.ndarray:
        """The character that each entry of the key stands for."""
        return np.array([*self.language.alphabet, " "])[key]

    def name_of(self, entry: int) -> str:
        """What a user calls that part of the key."""
        return self.cipher.names[entry % self.width]

    @property
    @abc.abstractmethod
    def name(self) -> str: ...

    @abc.abstractmethod
    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        """The key that one search from a random start ends at. Its time grows with `effort`."""

    def retry(
        self, key: np.ndarray, effort: int, rng: np.random.Generator, stop: np.ndarray
    ) -> np.ndarray:
        """An attempt that may build on `key`, the best so far. By default it starts afresh."""
        return self.attempt(effort, rng, stop)

    @abc.abstractmethod
    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        """The keys that a small change to this entry gives, a row each."""

    @abc.abstractmethod
    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """For each row, the nats that it takes to get from the reading to the cipher."""

    def describe(self, key: np.ndarray) -> Any:
        """The key as a user would write it. By default, each symbol's letter."""
        phases = [
            {
                name: self.language.alphabet[key[phase * self.width + symbol]]
                for symbol, name in enumerate(self.cipher.names)
                if self.counts[phase * self.width + symbol]
            }
            for phase in range(self.period)
        ]
        return phases if self.period > 1 else phases[0]

    def attempts(self, effort: int, usual: int) -> int:
        """How many to make in a round; 0 when more effort would be wasted."""
        return usual

    def prepare(self) -> None:
        """Builds the tables that attempts share, before threads race to."""
        _ = self._model

    def on(self, cipher: Cipher) -> "Kind":
        """The same kind, for another text with the same symbols."""
        return type(self)(cipher, self.language, self.period)

    @functools.cached_property
    def windows(self) -> kernels.Windows:
        grams = np.lib.stride_tricks.sliding_window_view(self.entries, ORDER)
        positions, places = np.indices(grams.shape).reshape(2, -1)
        powers = self.language.base ** np.arange(ORDER)[::-1]
        # The matrix adds up the powers of an entry that comes twice in one n-gram.
        matrix = scipy.sparse.csr_array((powers[places], (grams.ravel(), positions)))
        single = matrix.data[:, None] == powers
        places = np.where(single.any(1), single.argmax(1), ORDER)
        order = np.lexsort((places, matrix.tocoo().row))
        arrays = (matrix.indptr, matrix.indices[order], matrix.data[order], places[order])
        return kernels.Windows(self.entries, *(x.astype(np.uint32) for x in arrays))

    @property
    def _model(self) -> tuple[kernels.Windows, np.ndarray, int]:
        return self.windows, self.language.costs(self.cipher.spaced), self.language.base

    def _as_key(self, letters: np.ndarray) -> np.ndarray:
        return np.append(letters, self.size).astype(np.uint8)


class Substitution(Kind):
    """Each phase has its own one-to-one key."""

    @property
    def name(self) -> str:
        return "periodic_substitution" if self.period > 1 else "substitution"

    def attempts(self, effort: int, usual: int) -> int:
        """A short text has many false readings, and an attempt on it is quick."""
        return usual * max(1, 200 // max(self.length, 50)) if effort <= 8 or self.period > 1 else 0

    @functools.cached_property
    def _pairs(self) -> np.ndarray:
        pairs = np.array(list(itertools.combinations(range(self.size), 2)))
        pairs = np.concatenate([pairs + phase * self.size for phase in range(self.period)])
        return pairs[self.counts[pairs].any(1)].astype(np.uint32)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        # From letters matched to symbols by rough frequency.
        fits = np.log(self.counts + 0.5) + rng.normal(0, 0.5, len(self.counts))
        ranks = fits.reshape(self.period, -1).argsort(1).argsort(1)
        key = self._as_key(self.language.log_frequencies.argsort()[ranks])
        scale = math.sqrt(self.length / self.period / self.size)
        temperatures = scale * np.linspace(2.1, 1.3, 25 * effort)
        kernels.anneal_swaps(
            key, *self._model, rng.permutation(self._pairs), temperatures, rng, stop
        )
        return key

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        keys, rows = np.tile(key, (self.size, 1)), np.arange(self.size)
        others = entry - entry % self.size + rows
        keys[rows, entry], keys[rows, others] = key[others], key[entry]
        return keys

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        unused = np.sum(self.counts.reshape(self.period, -1) == 0, 1)
        return np.full(len(keys), np.sum(gammaln(self.size + 1) - gammaln(unused + 1)))


class Homophonic(Kind):
    """Any number of symbols may mean one letter."""

    name = "homophonic"

    def _symbols(self) -> tuple[np.ndarray, int]:
        return self.cipher.symbols, len(self.cipher.names)

    def attempts(self, effort: int, usual: int) -> int:
        """A key with no more symbols than letters is found soon, or not at all."""
        return usual if effort <= 4 or self.width > self.size else 0

    def prepare(self) -> None:
        super().prepare()
        self.language.rows(self.cipher.spaced)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        letters = rng.choice(self.size, self.width, p=np.exp(self.language.log_frequencies))
        return self._anneal(self._as_key(letters), np.linspace(2.4, 1.7, 150 * effort), rng, stop)

    def retry(
        self, key: np.ndarray, effort: int, rng: np.random.Generator, stop: np.ndarray
    ) -> np.ndarray:
        """Cool enough to keep what is right in a half-read cipher, and warm enough to mend it."""
        if effort < 4:
            return self.attempt(effort, rng, stop)
        return self._anneal(key.copy(), np.linspace(2.0, 1.4, 150 * effort), rng, stop)

    def _anneal(
        self, key: np.ndarray, schedule: np.ndarray, rng: np.random.Generator, stop: np.ndarray
    ) -> np.ndarray:
        language, totals = self.language, np.arange(self.length + 1)
        temperatures = schedule * math.sqrt(self.length / np.count_nonzero(self.counts))
        temperatures = np.append(temperatures, np.geomspace(temperatures[-1], 0.2, 12))
        # Without this term, the likeliest reading would be made of a few common letters.
        crowding = rng.uniform(1.35, 1.65) * xlogy(totals, totals)
        rows = language.rows(self.cipher.spaced)
        kernels.anneal_gibbs(
            key, self.windows, rows, language.base, self.counts, crowding, temperatures, rng, stop
        )
        return key

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        keys = np.tile(key, (self.size, 1))
        keys[:, entry] = range(self.size)
        return keys

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """Each symbol's letter, and then which of a letter's symbols is used each time."""
        letters, counts = keys[:, :-1][:, self.counts > 0], self.counts[self.counts > 0]
        cells = (letters + self.size * np.arange(len(keys))[:, None]).ravel()
        symbols, uses = (
            np.bincount(cells, weights, len(keys) * self.size).reshape(len(keys), -1)
            for weights in (None, np.tile(counts, len(keys)))
        )
        # A Dirichlet-multinomial for each letter, given that each of its symbols is used.
        symbols, uses = np.maximum(symbols, 1), np.maximum(uses, 1)
        choices = gammaln(uses + symbols) - gammaln(symbols)
        choosing = choices.sum(1) - gammaln(counts + 1).sum()
        # Hardly anyone makes such a cipher with fewer symbols than there are letters.
        unusual = 20 * (self.width <= self.size)
        return choosing - self.language.log_frequencies[letters].sum(1) + unusual
