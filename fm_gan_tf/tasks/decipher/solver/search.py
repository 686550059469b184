"""Searches every kind of key that fits a cipher, in rounds that grow longer, on every core."""

import concurrent.futures
import dataclasses
import functools
import itertools
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.tasks.decipher.data.problem import Unpaired
from fm_gan_tf.tasks.decipher.data.statistics import MAX_PERIOD, estimate_period
from fm_gan_tf.tasks.decipher.solver.ciphertext import Cipher
from fm_gan_tf.tasks.decipher.solver.confidence import SOLVED, confidence, cost_without_a_key
from fm_gan_tf.tasks.decipher.solver.kernels import ORDER
from fm_gan_tf.tasks.decipher.solver.kinds import Beaufort, Homophonic, Kind, Substitution, Vigenere
from fm_gan_tf.tasks.decipher.solver.language import Language

_ATTEMPTS = 8  # in a round, unless there are more cores
_POLISHED = 6  # of a round's attempts
_MAX_EFFORT = 128
_WORTH_A_LOOK = 14  # nats that a change may lose under the letter model, and go on to the words
_LOOKS = 6  # the most such changes to one entry
_SURE = 0.9
Item = TypeVar("Item")
Family = list[Kind]  # kinds that are searched together


@dataclasses.dataclass(frozen=True, eq=False)
class Reading:
    kind: Kind
    key: np.ndarray

    @functools.cached_property
    def ids(self) -> np.ndarray:
        return self.key[self.kind.entries]

    @functools.cached_property
    def letters(self) -> np.ndarray:
        return self.ids[self.ids < self.kind.size]

    @functools.cached_property
    def spelled(self) -> str:
        return "".join(self.kind.language.alphabet[letter] for letter in self.letters)

    @functools.cached_property
    def score(self) -> float:
        """log P(cipher, key)."""
        text = self.kind.language.score(self.ids, self.kind.cipher.spaced)
        return text - float(self.kind.key_costs(self.key[None])[0])

    def agreement(self, other: "Reading") -> float:
        length = min(len(self.letters), len(other.letters))
        return float(np.mean(self.letters[:length] == other.letters[:length]))


def polish(reading: Reading, stop: np.ndarray) -> Reading:
    """Climbs by the full score, which knows whole words and so settles the rare letters."""
    kind, key, unchanged = reading.kind, reading.key, 0
    language, spaced, score = kind.language, kind.cipher.spaced, reading.score
    entries = np.flatnonzero(kind.counts).tolist()
    for entry in itertools.cycle(entries):
        if stop[0] or unchanged == len(entries):
            break
        keys, unchanged = kind.neighbours(key, entry), unchanged + 1
        readings, costs = keys.take(kind.entries, axis=1), kind.key_costs(keys)
        rough, same = language.letter_scores(readings, spaced) - costs, keys[:, entry] == key[entry]
        close = ~same & (rough > rough[same][0] - _WORTH_A_LOOK)
        for row in sorted(np.flatnonzero(close), key=lambda row: -rough[row])[:_LOOKS]:
            if (new := language.score(readings[row], spaced) - costs[row]) > score + 1e-6:
                key, score, unchanged = keys[row], new, 0
    return Reading(kind, key)


def _period(cipher: Cipher, language: Language) -> int:
    plain = language.sample(spaced=False)[ORDER - 1 :]
    texts = (Sentences(ids.astype(int), np.array([len(ids)])) for ids in (plain, cipher.symbols))
    return estimate_period(Unpaired(*texts))


def _families(whole: Cipher, language: Language) -> tuple[list[Family], list[Family]]:
    """The kinds that fit, the simplest first, and then the periods that the estimate may have
    missed. A long cipher is searched on its opening."""
    one_to_one = len(whole.names) <= language.size
    period = _period(whole, language) if one_to_one else 1
    cipher = whole.opening(max(1000, 250 * period, 10 * len(whole.names)))
    length, likely, unlikely = len(cipher.symbols), list[Family](), list[Family]()
    if set(language.alphabet).issuperset(name.lower() for name in cipher.names):
        periods = range(1, min(MAX_PERIOD, max(1, length // 5)) + 1)
        likely.append([x(cipher, language, p) for p in periods for x in (Vigenere, Beaufort)])
    if one_to_one:
        likely += [[Substitution(cipher, language, p)] for p in sorted({1, period})]
        others = sorted({2, 3, 2 * period} - {period})
        unlikely = [[Substitution(cipher, language, p)] for p in others if length >= 40 * p]
    return [*likely, [Homophonic(cipher, language)]], unlikely


@dataclasses.dataclass(frozen=True)
class Outcome:
    reading: Reading
    fluency: float
    evidence: float

    @property
    def confidence(self) -> float:
        return confidence(self.fluency, self.evidence)


def _distinct(readings: Iterable[Reading], merit: Callable[[Reading], float]) -> list[Reading]:
    """The best first, without any that spells the same as a better one."""
    kept: dict[bytes, Reading] = {}
    for reading in sorted(readings, key=merit, reverse=True):
        kept.setdefault(reading.letters.tobytes(), reading)
    return list(kept.values())


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Search:
    """One search. Unless its time runs out, a seed gives the same result on up to 8 cores."""

    def __init__(
        self,
        ciphers: Sequence[Cipher],
        language: Language,
        seed: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._ciphers, self._language, self._clock = ciphers, language, clock
        self._rng, self._stop = np.random.default_rng(seed), np.zeros(1, np.uint8)
        self._baseline = functools.cache(lambda cipher: cost_without_a_key(cipher, language))
        self._pool = concurrent.futures.ThreadPoolExecutor(cores())
        self._attempts: list[Reading] = []
        self._evidence: dict[Reading, float] = {}
        self.seconds, self.out_of_time = 0.0, False

    def run(self, seconds: float, show: Callable[[float, Outcome | None], None]) -> Outcome:
        """`show` is given the seconds spent and the best outcome so far, several times a second."""
        self._started, self._limit, self._show = self._clock(), seconds, show
        self._best: Outcome | None = None
        try:
            self._rounds()
            assert self._best
            return self._for_whole_text(self._best)
        finally:
            self._stop[0] = 1
            self._pool.shutdown(cancel_futures=True)

    def _rounds(self) -> None:
        (likely, unlikely), *unspaced = (_families(x, self._language) for x in self._ciphers)
        usual = max(_ATTEMPTS, cores())
        for number in itertools.count():
            effort, before = min(2**number, _MAX_EFFORT), len(self._attempts)
            families = list(likely)
            # Word breaks and the period are trusted at first, and doubted if they lead nowhere.
            if number > 1 and self._best and self._best.confidence < SOLVED:
                families += unlikely if effort <= 8 else []
                families += unspaced[0][0] if unspaced else []
            for family in families:
                if kinds := [x for x in family for _ in range(x.attempts(effort, usual))]:
                    self._advance(kinds, effort)
                # A substitution can pass for a shift, if few of its letters have moved.
                trusted = number > 0 or not isinstance(family[0], Vigenere)
                if self.out_of_time or (trusted and self._is_sure()):
                    return
            if len(self._attempts) == before:
                return

    def _is_sure(self) -> bool:
        """Whether the best reading is convincing, or so many attempts end at it that no better
        one is to be expected."""
        assert self._best
        hits = sum(self._best.reading.agreement(x) > 0.7 for x in self._attempts)
        confidence = self._best.confidence
        return (confidence >= _SURE and hits >= 2) or (confidence >= SOLVED and hits >= 30)

    def _advance(self, kinds: Sequence[Kind], effort: int) -> None:
        for kind in kinds:
            kind.prepare()

        leaders = {x.kind: x.key for x in sorted(self._evidence, key=self._evidence.__getitem__)}
        rngs = self._rng.spawn(len(kinds))

        def attempt(number: int) -> Reading:
            kind, arguments = kinds[number], (effort, rngs[number], self._stop)
            if number % 2 and kind in leaders:
                return Reading(kind, kind.retry(leaders[kind], *arguments))
            return Reading(kind, kind.attempt(*arguments))

        found = self._map(attempt, range(len(kinds)))
        self._attempts += found
        # Polishing is slow, so it is kept for readings that it could bring into the lead.
        length, best = kinds[0].length, _distinct(found, self._evidence_of)
        best = best[: max(1, min(_POLISHED, 600 // length))]
        lead = max([-length / 4, self._evidence_of(best[0]), *self._evidence.values()])
        hopeful = [x for x in best if self._evidence_of(x) > lead - 15 - length / 4]
        for reading in best[:1] + self._map(lambda x: polish(x, self._stop), hopeful):
            self._evidence[reading] = self._evidence_of(reading)
        self._best = self._judge()

    def _evidence_of(self, reading: Reading) -> float:
        return reading.score + self._baseline(reading.kind.cipher)

    def _map(self, work: Callable[[Item], Reading], items: Iterable[Item]) -> list[Reading]:
        futures = [self._pool.submit(work, item) for item in items]
        while True:
            waiting = concurrent.futures.wait(futures, timeout=0.05).not_done
            self.seconds = self._clock() - self._started
            self._show(self.seconds, self._best)
            if self.seconds >= self._limit:
                self._stop[0], self.out_of_time = 1, True
            if not waiting:
                return [future.result() for future in futures]

    def _judge(self) -> Outcome:
        best = max(self._evidence, key=self._evidence.__getitem__)
        fluency = self._language.fluency(best.ids, best.kind.cipher.spaced)
        return Outcome(best, fluency, self._evidence[best])

    def _for_whole_text(self, outcome: Outcome) -> Outcome:
        kind = outcome.reading.kind
        (whole,) = (cipher for cipher in self._ciphers if cipher.spaced == kind.cipher.spaced)
        if len(whole.ids) == len(kind.cipher.ids):
            return outcome
        start = Reading(kind.on(whole), outcome.reading.key)
        (reading,) = self._map(lambda x: polish(x, self._stop), [start])
        fluency = self._language.fluency(reading.ids, whole.spaced)
        return dataclasses.replace(outcome, reading=reading, fluency=fluency)
