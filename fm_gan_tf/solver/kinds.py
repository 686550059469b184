"""What every kind of cipher has: a key, what that costs to state, and a way to search for it."""

import abc
import functools
from typing import Any

import numpy as np
import scipy.sparse

from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.language import Language


class Kind(abc.ABC):
    """A key is an array of letter ids, with an entry for each symbol in each phase.

    One more entry, the last, is the word break. So `key[self.entries]` is a reading.
    """

    def __init__(self, cipher: Cipher, language: Language, period: int = 1) -> None:
        self.cipher = cipher
        self.language = language
        self.period = period
        self.length = len(cipher.symbols)
        self.size = language.size
        self.width = self._width()

        phases = self._clock() % period
        self.symbol_entries = phases * self.width + self._symbols()
        word_break = period * self.width
        self.counts = np.bincount(self.symbol_entries, minlength=word_break)
        # A reading opens with word breaks, so that its first letter ends an n-gram.
        self.entries = np.full(ORDER - 1 + len(cipher.ids), word_break, np.uint32)
        self.entries[ORDER - 1 + cipher.places] = self.symbol_entries

    def _width(self) -> int:
        """The entries that a phase has."""
        return self.size

    def _symbols(self) -> np.ndarray:
        """Each symbol's entry within its phase."""
        return self.cipher.symbols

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
    def attempts(self, effort: int, usual: int) -> int:
        """How many to make in a round; 0 when more effort would be wasted."""

    @abc.abstractmethod
    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        """The keys that a small change to this entry gives, a row each. One is `key` itself."""

    @abc.abstractmethod
    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """For each row, the nats that it takes to get from the reading to the cipher."""

    def describe(self, key: np.ndarray) -> Any:
        """The key as a user would write it. By default, each symbol's letter."""
        phases = []
        for phase in range(self.period):
            letters = {}
            for entry, name in enumerate(self.cipher.names, start=phase * self.width):
                if self.counts[entry]:
                    letters[name] = self.language.alphabet[key[entry]]
            phases.append(letters)
        return phases if self.period > 1 else phases[0]

    def prepare(self) -> None:
        """Builds the tables that attempts share, before threads race to."""
        _ = self._model

    def on(self, cipher: Cipher) -> "Kind":
        """The same kind, for another text with the same symbols."""
        return type(self)(cipher, self.language, self.period)

    @functools.cached_property
    def windows(self) -> kernels.Windows:
        ngrams = np.lib.stride_tricks.sliding_window_view(self.entries, ORDER)
        positions, places = np.indices(ngrams.shape).reshape(2, -1)
        powers = self.language.base ** np.arange(ORDER)[::-1]
        # This is [entries, n-grams]. It adds up the powers of an entry that an n-gram has twice.
        weights = scipy.sparse.csr_array((powers[places], (ngrams.ravel(), positions)))
        is_power = weights.data[:, None] == powers
        places = np.where(is_power.any(1), is_power.argmax(1), ORDER)
        entries = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
        order = np.lexsort((places, entries))
        return kernels.Windows(
            self.entries,
            starts=weights.indptr.astype(np.uint32),
            positions=weights.indices[order].astype(np.uint32),
            weights=weights.data[order].astype(np.uint32),
            places=places[order].astype(np.uint32),
        )

    @property
    def _model(self) -> tuple[kernels.Windows, np.ndarray, int]:
        """What a kernel needs to score a change of key."""
        return self.windows, self.language.costs(self.cipher.spaced), self.language.base

    def _as_key(self, letters: np.ndarray) -> np.ndarray:
        return np.append(letters, self.size).astype(np.uint8)
