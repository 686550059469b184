"""The kinds with few keys. Each phase takes one row of a tableau, and every row is tried."""

import functools
import math
import string
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fm_gan_tf.data.period import MAX_PERIOD
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.kinds import Kind
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.quick import affine_keys, affine_rows

_LONGEST_RARE_KEYWORD = 16  # The rarer kinds are tried with no longer ones.
_LETTERS_PER_PHASE = 5  # No keyword is tried that leaves fewer.
_CONVENTION = 3.0  # the nats that it takes to name a rarer kind
_DIGIT_LOG_FREQUENCY = -8
_RING_COVERAGE = 0.9  # A ring is tried if it holds this share of the cipher's symbols.
_MOST_EFFORT = 4
_MOST_EXTRA_ATTEMPTS = 20


class _Tableau(NamedTuple):
    """The plain letter, by the keyword's letter and the cipher's."""

    characters: np.ndarray
    ids: np.ndarray  # of the language's model


@functools.lru_cache(maxsize=64)
def _tableau(
    rows: Callable[[int], np.ndarray], ring: str, outside: tuple[str, ...], language: Language
) -> _Tableau:
    """The symbols `outside` the ring get the last columns, and stand for themselves."""
    turned = rows(len(ring)) % len(ring)
    unchanged = np.tile(len(ring) + np.arange(len(outside)), (len(turned), 1))
    table = np.hstack([turned, unchanged])
    characters = [*ring, *outside]
    return _Tableau(np.array(characters)[table], language.ids_of(characters)[table])


class Vigenere(Kind):
    """cipher = plain + keyword, round the `ring` of letters. With a period of 1 it is Caesar's.

    `clock` names one of the cipher's. A symbol outside the ring was never enciphered.
    """

    title = "vigenere"
    unusual = False

    def __init__(
        self, cipher: Cipher, language: Language, period: int = 1, ring: str = "", clock: str = ""
    ) -> None:
        self.ring = ring or language.alphabet
        self.clock = clock
        names = [name.lower() for name in cipher.names]
        outside = tuple(name for name in names if name not in self.ring)
        self._tableau = _tableau(self.rows, self.ring, outside, language)
        order = [*self.ring, *outside]
        self._places = np.array([order.index(name) for name in names])[cipher.symbols]
        super().__init__(cipher, language, period)

    @staticmethod
    def rows(size: int) -> np.ndarray:
        """The plain letter's place in a ring of this size, by the keyword's and the cipher's."""
        letters = np.arange(size)
        return letters - letters[:, None]

    @property
    def name(self) -> str:
        title = self.title
        if title == "vigenere" and self.period == 1:
            title = "shift"
        return f"{title}, whose key {self.clock}" if self.clock else title

    def _clock(self) -> np.ndarray:
        if self.clock:
            return self.cipher.clocks[self.clock]
        return np.cumsum(self._places < len(self.ring)) - 1

    def _width(self) -> int:
        return self._tableau.ids.shape[1]

    def _symbols(self) -> np.ndarray:
        return self._places

    def _chosen(self, key: np.ndarray) -> list[int]:
        """The row of the tableau that each phase has."""
        phases = key[:-1].reshape(self.period, 1, -1)
        return (phases == self._tableau.ids).all(-1).argmax(1).tolist()

    def unchanged(self) -> np.ndarray:
        """The key of text that was never enciphered."""
        return self._as_key(self._tableau.ids[[0] * self.period])

    def on(self, cipher: Cipher) -> Kind:
        return type(self)(cipher, self.language, self.period, self.ring, self.clock)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        # Each phase starts from a row that is drawn by how well it fits the letters' frequencies.
        logs = np.append(self.language.log_frequencies, _DIGIT_LOG_FREQUENCY)
        fits = self.counts.reshape(self.period, -1) @ logs[self._tableau.ids].T
        rows = np.argmax(fits / 2 + rng.gumbel(size=fits.shape), 1)
        key = self._as_key(self._tableau.ids[rows])
        kernels.climb_rows(key, self._tableau.ids, *self._model, stop)
        return key

    def attempts(self, effort: int, usual: int) -> int:
        """Letter frequencies alone settle a shift that has many letters under it."""
        if effort > _MOST_EFFORT:
            return 0
        return 1 + min(effort * 25 * self.period // self.length, _MOST_EXTRA_ATTEMPTS)

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        start = entry - entry % self.width
        if self.counts[start:entry].any():  # An earlier entry has stood for this phase.
            return key[None]
        keys = np.tile(key, (len(self._tableau.ids), 1))
        keys[:, start : start + self.width] = self._tableau.ids
        return keys

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        """A row for each phase, and the period."""
        nats = self.period * math.log(len(self._tableau.ids)) + 2 * math.log(self.period)
        if self.clock or self.unusual:
            nats += _CONVENTION
        return np.full(len(keys), nats)

    def spell(self, key: np.ndarray) -> np.ndarray:
        return np.append(self._tableau.characters[self._chosen(key)], " ")

    def name_of(self, entry: int) -> str:
        return f"letter {entry // self.width + 1} of the key"

    def describe(self, key: np.ndarray) -> Any:
        shifts = self._chosen(key)
        if self.name == "shift":
            return shifts[0]
        return "".join(self.ring[shift] for shift in shifts)


class Beaufort(Vigenere):
    """cipher = keyword - plain. With the keyword z it is Atbash."""

    title = "beaufort"

    @staticmethod
    def rows(size: int) -> np.ndarray:
        letters = np.arange(size)
        return letters[:, None] - letters


class Affine(Vigenere):
    """cipher = a * plain + b."""

    title = "affine"

    @staticmethod
    def rows(size: int) -> np.ndarray:
        return affine_rows(size)

    def describe(self, key: np.ndarray) -> Any:
        return affine_keys(len(self.ring))[self._chosen(key)[0]]


class Autokey(Vigenere):
    """After the keyword, the plaintext is the key.

    So each plain letter is an alternating sum of cipher letters, minus a letter of the keyword (the
    tableau's first half) or plus one (its second half).
    """

    title = "autokey"
    unusual = True

    @staticmethod
    def rows(size: int) -> np.ndarray:
        letters = np.arange(size)
        return np.hstack([letters - letters[:, None], letters + letters[:, None]])

    def _symbols(self) -> np.ndarray:
        size = len(self.ring)
        turns = np.pad(self._places, (0, -self.length % self.period)).reshape(-1, self.period)
        signs = (-1) ** np.arange(len(turns))[:, None]
        sums = signs * np.cumsum(signs * turns, 0) % size
        columns = np.where(signs < 0, size + sums, sums)
        return columns.ravel()[: self.length]


class CiphertextAutokey(Vigenere):
    """After the keyword, the ciphertext is the key.

    So only the first letters need the keyword. The tableau's second half is for the others.
    """

    title = "ciphertext_autokey"
    unusual = True

    @staticmethod
    def rows(size: int) -> np.ndarray:
        letters = np.arange(size)
        return np.hstack([letters - letters[:, None], np.tile(letters, (size, 1))])

    def _symbols(self) -> np.ndarray:
        size = len(self.ring)
        later = (self._places[self.period :] - self._places[: -self.period]) % size
        return np.append(self._places[: self.period], size + later)


def _rings(cipher: Cipher, language: Language) -> Iterator[str]:
    names = [name.lower() for name in cipher.names]
    counts = np.bincount(cipher.symbols, minlength=len(names))
    has_digits = any(name.isdigit() for name in names)
    for alphabet in language.rings:
        ring = alphabet + string.digits if has_digits else alphabet
        is_on_ring = [name in set(ring) for name in names]
        if counts[is_on_ring].sum() >= _RING_COVERAGE * counts.sum():
            yield ring


def _periods(cipher: Cipher) -> range:
    longest = min(MAX_PERIOD, max(1, len(cipher.symbols) // _LETTERS_PER_PHASE))
    return range(1, longest + 1)


def usual_kinds(cipher: Cipher, language: Language) -> list[Kind]:
    kinds: list[Kind] = []
    for ring in _rings(cipher, language):
        for period in _periods(cipher):
            kinds.append(Vigenere(cipher, language, period, ring))
            kinds.append(Beaufort(cipher, language, period, ring))
        kinds.append(Affine(cipher, language, 1, ring))
    return kinds


def rare_kinds(cipher: Cipher, language: Language) -> list[Kind]:
    """Keywords that move in another way, and the autokeys."""
    kinds: list[Kind] = []
    for ring in _rings(cipher, language):
        for period in _periods(cipher)[:_LONGEST_RARE_KEYWORD]:
            if period > 1:
                for clock in cipher.clocks:
                    kinds.append(Vigenere(cipher, language, period, ring, clock))
            if period < len(cipher.symbols) and set(ring).issuperset(cipher.names):
                kinds.append(Autokey(cipher, language, period, ring))
                kinds.append(CiphertextAutokey(cipher, language, period, ring))
    return kinds
