"""The kinds with few keys. Each phase takes one row of a tableau, and every row is tried."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fm_gan_tf.data.period import MAX_PERIOD
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.kinds import Kind
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.quick import affine_keys, affine_rows

_RARE_PERIOD = 16  # the longest keyword tried under another convention
_CONVENTION = 3.0  # nats, to say which


class Vigenere(Kind):
    """cipher = plain + keyword, round the `ring` of letters. With a period of 1 it is Caesar's.

    `clock` names one of the cipher's. A symbol outside the ring was never enciphered.
    """

    title, unusual = "vigenere", False

    def __init__(
        self, cipher: Cipher, language: Language, period: int = 1, ring: str = "", clock: str = ""
    ) -> None:
        self.ring, self.clock = ring or language.alphabet, clock
        self._outside = [name.lower() for name in cipher.names if name.lower() not in self.ring]
        order = [*self.ring, *self._outside]
        self._places = np.array([order.index(x.lower()) for x in cipher.names])[cipher.symbols]
        super().__init__(cipher, language, period)

    @staticmethod
    def rows(size: int, letters: np.ndarray) -> np.ndarray:
        """The plain letter, by the keyword's letter and the cipher's."""
        return letters - letters[:, None]

    @property
    def name(self) -> str:
        title = "shift" if self.title == "vigenere" and self.period == 1 else self.title
        return f"{title}, whose key {self.clock}" if self.clock else title

    def _clock(self) -> np.ndarray:
        return self.cipher.clocks.get(self.clock, np.cumsum(self._places < len(self.ring)) - 1)

    def _symbols(self) -> tuple[np.ndarray, int]:
        return self._places, self._characters.shape[1]

    @property
    def _characters(self) -> np.ndarray:
        return _tableau(self.rows, self.ring, tuple(self._outside), self.language)[0]

    @property
    def _ids(self) -> np.ndarray:
        return _tableau(self.rows, self.ring, tuple(self._outside), self.language)[1]

    def _chosen(self, key: np.ndarray) -> list[int]:
        return (key[:-1].reshape(self.period, 1, -1) == self._ids).all(-1).argmax(1).tolist()

    def unchanged(self) -> np.ndarray:
        """The key of text that was never enciphered."""
        return self._as_key(self._ids[[0] * self.period])

    def on(self, cipher: Cipher) -> Kind:
        return type(self)(cipher, self.language, self.period, self.ring, self.clock)

    def attempt(self, effort: int, rng: np.random.Generator, stop: np.ndarray) -> np.ndarray:
        logs = np.append(self.language.log_frequencies, -8)[self._ids]  # the last is a digit's
        fits = self.counts.reshape(self.period, -1) @ logs.T
        key = self._as_key(self._ids[np.argmax(fits / 2 + rng.gumbel(size=fits.shape), 1)])
        kernels.climb_rows(key, self._ids, *self._model, stop)
        return key

    def attempts(self, effort: int, usual: int) -> int:
        """Letter frequencies alone settle a shift that has many letters under it."""
        return 1 + min(effort * 25 * self.period // self.length, 20) if effort <= 4 else 0

    def neighbours(self, key: np.ndarray, entry: int) -> np.ndarray:
        start = entry - entry % self.width
        if self.counts[start:entry].any():  # an earlier entry has stood for this phase
            return key[None]
        keys = np.tile(key, (len(self._ids), 1))
        keys[:, start : start + self.width] = self._ids
        return keys

    def key_costs(self, keys: np.ndarray) -> np.ndarray:
        nats = self.period * math.log(len(self._ids)) + 2 * math.log(self.period)
        return np.full(len(keys), nats + _CONVENTION * bool(self.clock or self.unusual))

    def spell(self, key: np.ndarray) -> np.ndarray:
        return np.append(self._characters[self._chosen(key)], " ")

    def name_of(self, entry: int) -> str:
        return f"letter {entry // self.width + 1} of the key"

    def describe(self, key: np.ndarray) -> Any:
        shifts = self._chosen(key)
        return shifts[0] if self.name == "shift" else "".join(self.ring[x] for x in shifts)


@functools.lru_cache(maxsize=64)
def _tableau(
    rows: Any, ring: str, outside: tuple[str, ...], language: Language
) -> tuple[np.ndarray, np.ndarray]:
    """As characters, and as the ids of the language's model."""
    table = rows(len(ring), np.arange(len(ring))) % len(ring)
    table = np.hstack([table, np.tile(len(ring) + np.arange(len(outside)), (len(table), 1))])
    characters = [*ring, *outside]
    return np.array(characters)[table], language.ids_of(characters)[table]


class Beaufort(Vigenere):
    """cipher = keyword - plain. With the keyword z it is Atbash."""

    title = "beaufort"

    @staticmethod
    def rows(size: int, letters: np.ndarray) -> np.ndarray:
        return letters[:, None] - letters


class Affine(Vigenere):
    """cipher = a * plain + b."""

    title = "affine"

    @staticmethod
    def rows(size: int, letters: np.ndarray) -> np.ndarray:
        return affine_rows(size)

    def describe(self, key: np.ndarray) -> Any:
        return affine_keys(len(self.ring))[self._chosen(key)[0]]


class Autokey(Vigenere):
    """After the keyword, the plaintext is the key. So each letter is a known sum, plus or minus a
    letter of the keyword."""

    title, unusual = "autokey", True

    @staticmethod
    def rows(size: int, letters: np.ndarray) -> np.ndarray:
        return np.hstack([letters - letters[:, None], letters + letters[:, None]])

    def _symbols(self) -> tuple[np.ndarray, int]:
        turns = np.pad(self._places, (0, -self.length % self.period)).reshape(-1, self.period)
        signs, size = (-1) ** np.arange(len(turns))[:, None], len(self.ring)
        sums = signs * np.cumsum(signs * turns, 0) % size + size * (signs < 0)
        return sums.ravel()[: self.length], self._characters.shape[1]


class CiphertextAutokey(Vigenere):
    """After the keyword, the ciphertext is the key."""

    title, unusual = "ciphertext_autokey", True

    @staticmethod
    def rows(size: int, letters: np.ndarray) -> np.ndarray:
        return np.hstack([letters - letters[:, None], np.tile(letters, (size, 1))])

    def _symbols(self) -> tuple[np.ndarray, int]:
        places, period, size = self._places, self.period, len(self.ring)
        later = (places[period:] - places[:-period]) % size + size
        return np.append(places[:period], later), self._characters.shape[1]


def _rings(cipher: Cipher, language: Language) -> Iterator[str]:
    names = [name.lower() for name in cipher.names]
    counts = np.bincount(cipher.symbols, minlength=len(names))
    for ring in language.rings:
        ring += "0123456789" * any(map(str.isdigit, names))
        if counts @ [name in set(ring) for name in names] >= 0.9 * counts.sum():
            yield ring


def families(cipher: Cipher, language: Language) -> tuple[list[Kind], list[Kind]]:
    """The usual kinds that fit a cipher, and the rarer ones."""
    usual, rare = list[Kind](), list[Kind]()
    periods = range(1, min(MAX_PERIOD, max(1, len(cipher.symbols) // 5)) + 1)
    for ring in _rings(cipher, language):
        usual += [x(cipher, language, p, ring) for p in periods for x in (Vigenere, Beaufort)]
        usual.append(Affine(cipher, language, 1, ring))
        for period in periods[:_RARE_PERIOD]:
            clocks = cipher.clocks if period > 1 else ()
            rare += [Vigenere(cipher, language, period, ring, clock) for clock in clocks]
            if period < len(cipher.symbols) and set(ring).issuperset(cipher.names):
                rare += [x(cipher, language, period, ring) for x in (Autokey, CiphertextAutokey)]
    return usual, rare
