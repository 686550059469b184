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

from fm_gan_tf.data.period import estimate_period
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Unpaired
from fm_gan_tf.solver import keywords
from fm_gan_tf.solver.baseline import cost_without_a_key
from fm_gan_tf.solver.ciphertext import Cipher, Layout
from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.keywords import Vigenere
from fm_gan_tf.solver.kinds import Homophonic, Kind, Substitution
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.mending import Splice, mend
from fm_gan_tf.solver.reading import Reading, polish
from fm_gan_tf.solver.solution import SOLVED, confidence

_ATTEMPTS = 8  # in a round, unless there are more cores
_POLISHED = 6  # of a round's attempts
_MAX_EFFORT = 128
_SURE = 0.9
_POLISHED_LENGTH = 50_000
_SHORTEST_PART = 12
Item = TypeVar("Item")
Family = list[Kind]  # kinds that are searched together


def _period(cipher: Cipher, language: Language) -> int:
    plain = language.sample(spaced=False)[ORDER - 1 :]
    texts = (Sentences(ids.astype(int), np.array([len(ids)])) for ids in (plain, cipher.symbols))
    return estimate_period(Unpaired(*texts))


def _families(whole: Cipher, language: Language) -> tuple[list[Family], list[Family]]:
    """The kinds that fit, the simplest first, and then the periods that the estimate may have
    missed. A long cipher is searched on its opening."""
    one_to_one = len(whole.names) <= language.size
    period = _period(whole.opening(_POLISHED_LENGTH), language) if one_to_one else 1
    cipher = whole.opening(max(1000, 250 * period, 10 * len(whole.names)))
    length, (usual, rare) = len(cipher.symbols), keywords.families(cipher, language)
    likely, unlikely = [usual], list[Family]()
    if one_to_one:
        likely += [[Substitution(cipher, language, p)] for p in sorted({1, period})]
        others = sorted({2, 3, 2 * period} - {period})
        unlikely = [[Substitution(cipher, language, p)] for p in others if length >= 40 * p]
    return [*likely, rare, [Homophonic(cipher, language)]], unlikely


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
        layout: Layout,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._ciphers, self._language, self._clock = ciphers, language, clock
        self._rng, self._stop = np.random.default_rng(seed), np.zeros(1, np.uint8)
        self._baseline = functools.cache(lambda cipher: cost_without_a_key(cipher, language))
        self._pool = concurrent.futures.ThreadPoolExecutor(cores())
        self._layout, self._attempts = layout, list[Reading]()
        self._mended: dict[Reading, Splice] = {}
        self._evidence: dict[Reading, float] = {}
        self.seconds, self.out_of_time = 0.0, False

    def run(self, seconds: float, show: Callable[[float, Outcome | None], None]) -> Splice:
        """`show` is given the seconds spent and the best outcome so far, several times a second."""
        self._started, self._limit, self._show = self._clock(), seconds, show
        self._best: Outcome | None = None
        try:
            self._rounds()
            return self._splice()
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
                trusted = kinds and (number > 0 or family is not likely[0])
                if self._best and self.out_of_time:
                    return
                # A reading that breaks may be of another kind, so every kind gets a turn first.
                if trusted and self._is_sure() and (number > 0 or self._is_whole()):
                    return
            if number == 1 and len(splice := self._splice()) > 1 and splice.confidence >= _SURE:
                return
            if len(self._attempts) == before:
                return

    def _is_whole(self) -> bool:
        assert self._best
        return not Splice.of(self._best.reading, self._layout).broken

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

    def _splice(self) -> Splice:
        """The best key on the whole text, with others where it fails."""
        assert self._best
        if (reading := self._best.reading) not in self._mended:
            (whole,) = (x for x in self._ciphers if x.spaced == reading.kind.cipher.spaced)
            key = reading.key
            if len(whole.ids) > len(reading.kind.cipher.ids) and not isinstance(
                reading.kind, Vigenere
            ):
                longer = Reading(reading.kind.on(whole.opening(_POLISHED_LENGTH)), key)
                key = self._map(lambda x: polish(x, self._stop), [longer])[0].key
            splice = Splice.of(Reading(reading.kind.on(whole), key), self._layout)
            if len(whole.names) <= len(max(self._language.rings, key=len)):
                splice = mend(splice, self._read_part)
            self._mended[reading] = splice
        return self._mended[reading]

    def _read_part(self, cipher: Cipher, start: Reading | None) -> list[Reading]:
        """A stretch's best keyword and substitution, or else `start` improved on it."""
        cipher = cipher.opening(1000)
        if start:
            return [polish(Reading(start.kind.on(cipher), start.key), self._stop)]
        if self.out_of_time or len(cipher.symbols) < _SHORTEST_PART:
            return []
        families = [keywords.families(cipher, self._language)[0]]
        if len(cipher.names) <= self._language.size:
            families.append([Substitution(cipher, self._language)])
        found = []
        for family in filter(None, families):
            kinds = [x for x in family for _ in range(x.attempts(2, 4))]
            rngs = zip(kinds, self._rng.spawn(len(kinds)), strict=True)
            tried = self._map(lambda x: Reading(x[0], x[0].attempt(2, x[1], self._stop)), rngs)
            found.append(polish(max(tried, key=lambda x: x.score), self._stop))
        return found
