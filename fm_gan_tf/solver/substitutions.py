"""The kinds in which each symbol may stand for any letter. Their keys are found by annealing."""

import functools
import itertools
import math

import numpy as np
from scipy.special import gammaln, xlogy

from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.kinds import Kind


class Substitution(Kind):
    """Each phase has its own one-to-one key."""

    _MOST_EFFORT = 8  # for a single phase
    _SWEEPS_PER_EFFORT = 25
    # Temperatures, in units of the square root of how often an entry occurs.
    _HOT = 2.1
    _COLD = 1.3

    @property
    def name(self) -> str:
        return "periodic_substitution" if self.period > 1 else "substitution"

    def attempts(self, effort: int, usual: int) -> int:
        if effort > self._MOST_EFFORT and self.period == 1:
            return 0
        # A short text has many false readings, and an attempt on it is quick.
        times_as_many = 200 // max(self.length, 50)
        return usual * max(1, times_as_many)

    @functools.cached_property
    def _pairs(self) -> np.ndarray:
        """The entries that may swap: two of one phase, of which at least one occurs."""
        in_one_phase = np.array(list(itertools.combinations(range(self.size), 2)))
        pairs = np.concatenate([in_one_phase + phase * self.size for phase in range(self.period)])
        return pairs[self.counts[pairs].any(1)].astype(np.uint32)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        # It starts from letters that are matched to symbols by rough frequency.
        noisy_counts = np.log(self.counts + 0.5) + rng.normal(0, 0.5, len(self.counts))
        ranks = noisy_counts.reshape(self.period, -1).argsort(1).argsort(1)
        key = self._as_key(self.language.log_frequencies.argsort()[ranks])
        scale = math.sqrt(self.length / self.period / self.size)
        temperatures = scale * np.linspace(self._HOT, self._COLD, self._SWEEPS_PER_EFFORT * effort)
        pairs = rng.permutation(self._pairs)
        kernels.anneal_swaps(key, *self._model, pairs, temperatures, rng, stop)
        return key

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        """The entry is swapped with each one of its phase."""
        keys = np.tile(key, (self.size, 1))
        rows = np.arange(self.size)
        others = entry - entry % self.size + rows
        keys[rows, entry] = key[others]
        keys[rows, others] = key[entry]
        return keys

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """A different letter for each symbol that occurs in a phase."""
        unused = np.sum(self.counts.reshape(self.period, -1) == 0, 1)
        return np.full(len(keys), np.sum(gammaln(self.size + 1) - gammaln(unused + 1)))


class Homophonic(Kind):
    """Any number of symbols may mean one letter."""

    name = "homophonic"

    _SWEEPS_PER_EFFORT = 150
    # First and last temperatures, in units of the square root of how often a symbol occurs. A
    # retry is cool enough to keep what is right in a half-read cipher, and warm enough to mend it.
    _FRESH = (2.4, 1.7)
    _RETRY = (2.0, 1.4)
    _RETRIES_FROM_EFFORT = 4
    _FROZEN = 0.2  # A few last sweeps cool to this, in nats.
    _FREEZING_SWEEPS = 12
    _CROWDING_WEIGHTS = (1.35, 1.65)
    # Hardly anyone makes such a cipher with no more symbols than there are letters. Its key is
    # found soon or not at all, and costs so many more nats.
    _MOST_EFFORT_FOR_FEW_SYMBOLS = 4
    _FEW_SYMBOLS_COST = 20

    def _width(self) -> int:
        return len(self.cipher.names)

    @property
    def _has_few_symbols(self) -> bool:
        return self.width <= self.size

    def attempts(self, effort: int, usual: int) -> int:
        if self._has_few_symbols and effort > self._MOST_EFFORT_FOR_FEW_SYMBOLS:
            return 0
        return usual

    def prepare(self) -> None:
        super().prepare()
        self.language.rows(self.cipher.spaced)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        letters = rng.choice(self.size, self.width, p=np.exp(self.language.log_frequencies))
        schedule = np.linspace(*self._FRESH, self._SWEEPS_PER_EFFORT * effort)
        return self._anneal(self._as_key(letters), schedule, rng, stop)

    def retry(
        self, key: np.ndarray, effort: int, rng: np.random.Generator, stop: np.ndarray
    ) -> np.ndarray:
        if effort < self._RETRIES_FROM_EFFORT:
            return self.attempt(effort, rng, stop)
        schedule = np.linspace(*self._RETRY, self._SWEEPS_PER_EFFORT * effort)
        return self._anneal(key.copy(), schedule, rng, stop)

    def _anneal(
        self, key: np.ndarray, schedule: np.ndarray, rng: np.random.Generator, stop: np.ndarray
    ) -> np.ndarray:
        warm = schedule * math.sqrt(self.length / np.count_nonzero(self.counts))
        temperatures = np.append(warm, np.geomspace(warm[-1], self._FROZEN, self._FREEZING_SWEEPS))
        # Without this term, the likeliest reading would be made of a few common letters.
        uses = np.arange(self.length + 1)
        crowding = rng.uniform(*self._CROWDING_WEIGHTS) * xlogy(uses, uses)
        rows = self.language.rows(self.cipher.spaced)
        base = self.language.base
        kernels.anneal_gibbs(
            key, self.windows, rows, base, self.counts, crowding, temperatures, rng, stop
        )
        return key

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        keys = np.tile(key, (self.size, 1))
        keys[:, entry] = range(self.size)
        return keys

    def _by_letter(self, letters: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """[keys, alphabet]: the sum of the `amounts` of each letter's symbols, or at least 1."""
        keys = len(letters)
        cells = letters + self.size * np.arange(keys)[:, None]
        sums = np.bincount(cells.ravel(), np.tile(amounts, keys), minlength=keys * self.size)
        return np.maximum(sums.reshape(keys, self.size), 1)

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """Each symbol's letter, and then which of a letter's symbols is used each time."""
        occurs = self.counts > 0
        counts = self.counts[occurs]
        letters = keys[:, :-1][:, occurs]
        naming = -self.language.log_frequencies[letters].sum(1)

        # This is a Dirichlet-multinomial for each letter, given that each of its symbols is used.
        symbols = self._by_letter(letters, np.ones(len(counts)))
        uses = self._by_letter(letters, counts)
        choosing = (gammaln(uses + symbols) - gammaln(symbols)).sum(1) - gammaln(counts + 1).sum()
        if self._has_few_symbols:
            return choosing + naming + self._FEW_SYMBOLS_COST
        return choosing + naming
