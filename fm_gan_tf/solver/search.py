"""Searches every kind of key that fits a cipher, in rounds that grow longer."""

import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np

from fm_gan_tf.solver import keywords
from fm_gan_tf.solver.baseline import cost_without_a_key
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.families import SEARCHED_LENGTH, Families, Family, families_of
from fm_gan_tf.solver.kinds import Kind
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.mending import mend
from fm_gan_tf.solver.reading import Reading, polish
from fm_gan_tf.solver.solution import SOLVED, SURE, confidence
from fm_gan_tf.solver.splice import Splice
from fm_gan_tf.solver.substitutions import Substitution
from fm_gan_tf.solver.threads import Threads, cores

# Rounds. The effort of an attempt doubles with each.
_ATTEMPTS = 8  # on a kind, unless there are more cores
_MAX_EFFORT = 128
_MAX_UNLIKELY_EFFORT = 8
_TRUSTING_ROUNDS = 2  # Word breaks and the period are doubted only if these lead nowhere.

# Polishing is slow, so it is kept for the few attempts that it could bring into the lead.
_MOST_POLISHED = 6
_POLISHED_SYMBOLS = 600  # in all, among a family's attempts in a round
_POLISH_GAIN = 15  # the nats that it may add, and more for each symbol
_POLISH_GAIN_BY_SYMBOL = 0.25
_LONGEST_POLISHED = 50_000

# The search ends once so many attempts have come to the best reading.
_HITS_IF_SURE = 2
_HITS_IF_SOLVED = 30
_AGREEMENT = 0.7  # the share of letters that such an attempt has in common with it

# The search of one stretch, for mending.
_SHORTEST_STRETCH = 12
_STRETCH_EFFORT = 2
_STRETCH_ATTEMPTS = 4


def _repeated(family: Family, effort: int, usual: int) -> list[Kind]:
    """Each kind, once for each attempt that it gets."""
    kinds = []
    for kind in family:
        kinds += [kind] * kind.attempts(effort, usual)
    return kinds


def _attempt(
    kind: Kind, start: np.ndarray | None, effort: int, rng: np.random.Generator, stop: np.ndarray
) -> Reading:
    if start is None:
        return Reading(kind, kind.attempt(effort, rng, stop))
    return Reading(kind, kind.retry(start, effort, rng, stop))


class Search:
    """One search. Unless its time runs out, a seed gives the same result on up to 8 cores.

    A reading's evidence is the nats by which it and its key beat a model with no language.
    """

    def __init__(
        self,
        layout: Layout,
        language: Language,
        seed: int,
        time_limit: float,
        clock: Callable[[], float],
        show: Callable[[float, Reading | None], None],
    ) -> None:
        """`show` is given the seconds spent and the best reading, several times a second."""
        self._layout = layout
        self._language = language
        self._rng = np.random.default_rng(seed)
        self._baseline = functools.cache(lambda cipher: cost_without_a_key(cipher, language))
        self._attempts: list[Reading] = []
        self._finalists: list[Reading] = []
        self._best: Reading | None = None
        self._mended: dict[Reading, Splice] = {}
        self.threads = Threads(time_limit, clock, lambda: show(self.threads.seconds, self._best))

    def run(self) -> Splice:
        try:
            self._rounds()
            return self._splice()
        finally:
            self.threads.close()

    def _rounds(self) -> None:
        families = families_of(self._layout.ciphers[0], self._language)
        usual = max(_ATTEMPTS, cores())
        for number in itertools.count():
            effort = min(2**number, _MAX_EFFORT)
            attempts_before = len(self._attempts)
            for family in self._families_in_round(families, number, effort):
                kinds = _repeated(family, effort, usual)
                if not kinds:
                    continue
                self._advance(kinds, effort)
                if self.threads.out_of_time:
                    return
                if number > 0:
                    may_end = self._is_sure()
                else:
                    # A substitution can pass for a shift, if few of its letters have moved. And a
                    # reading that breaks may be of another kind, so every kind gets a turn first.
                    is_first = family is families.likely[0]
                    may_end = not is_first and self._is_sure() and self._is_whole()
                if may_end:
                    return
            if number == _TRUSTING_ROUNDS - 1:
                # More effort is wasted on a text that several keys have read well between them.
                splice = self._splice()
                if len(splice) > 1 and splice.confidence >= SURE:
                    return
            if self.threads.out_of_time or len(self._attempts) == attempts_before:
                return

    def _families_in_round(self, families: Families, number: int, effort: int) -> list[Family]:
        if number < _TRUSTING_ROUNDS or self._confidence() >= SOLVED:
            return families.likely
        unlikely = families.unlikely if effort <= _MAX_UNLIKELY_EFFORT else []
        return [*families.likely, *unlikely, *self._without_word_breaks]

    @functools.cached_property
    def _without_word_breaks(self) -> list[Family]:
        if not self._layout.ciphers[0].spaced:
            return []
        return families_of(self._layout.ciphers[1], self._language).likely

    def _evidence(self, reading: Reading) -> float:
        return reading.score + self._baseline(reading.kind.cipher)

    def _confidence(self) -> float:
        assert self._best
        fluency = self._language.fluency(self._best.ids, self._best.kind.cipher.spaced)
        return confidence(fluency, self._evidence(self._best))

    def _is_whole(self) -> bool:
        assert self._best
        return not Splice.of(self._best, self._layout).broken

    def _is_sure(self) -> bool:
        """Whether so many attempts end at a good reading that no better one is to be expected."""
        assert self._best
        chance = self._confidence()
        if chance < SOLVED:
            return False
        hits = sum(self._best.agreement(attempt) > _AGREEMENT for attempt in self._attempts)
        return hits >= (_HITS_IF_SURE if chance >= SURE else _HITS_IF_SOLVED)

    def _attempt_each(
        self, kinds: list[Kind], effort: int, leaders: dict[Kind, np.ndarray]
    ) -> list[Reading]:
        """Every other attempt may build on the key that `leaders` has for its kind."""
        for kind in kinds:
            kind.prepare()
        jobs = []
        for number, rng in enumerate(self._rng.spawn(len(kinds))):
            start = leaders.get(kinds[number]) if number % 2 else None
            jobs.append(functools.partial(_attempt, kinds[number], start, effort, rng))
        return self.threads.run(jobs)

    def _polish_each(self, readings: Iterable[Reading]) -> list[Reading]:
        return self.threads.run(functools.partial(polish, reading) for reading in readings)

    def _distinct(self, readings: list[Reading]) -> list[Reading]:
        """The best first, without any that spells the same as a better one."""
        kept: dict[bytes, Reading] = {}
        for reading in sorted(readings, key=self._evidence, reverse=True):
            kept.setdefault(reading.letters.tobytes(), reading)
        return list(kept.values())

    def _advance(self, kinds: list[Kind], effort: int) -> None:
        """Makes an attempt on each, and polishes the hopeful ones."""
        worst_first = sorted(self._finalists, key=self._evidence)
        leaders = {reading.kind: reading.key for reading in worst_first}
        found = self._attempt_each(kinds, effort, leaders)
        self._attempts += found

        length = kinds[0].length
        most = max(1, min(_MOST_POLISHED, _POLISHED_SYMBOLS // length))
        best = self._distinct(found)[:most]
        self._finalists.append(best[0])
        # Even the leader is not polished if it is far worse than having no language.
        gain_by_length = _POLISH_GAIN_BY_SYMBOL * length
        lead = max(-gain_by_length, *map(self._evidence, self._finalists))
        least = lead - _POLISH_GAIN - gain_by_length
        hopeful = [reading for reading in best if self._evidence(reading) > least]
        self._finalists += self._polish_each(hopeful)
        self._best = max(self._finalists, key=self._evidence)

    def _splice(self) -> Splice:
        """The best key on the whole text, with others where it fails."""
        assert self._best
        if self._best not in self._mended:
            splice = Splice.of(self._on_whole_text(self._best), self._layout)
            longest_ring = max(map(len, self._language.rings))
            if len(splice.cipher.names) <= longest_ring:
                splice = mend(splice, self)
            self._mended[self._best] = splice
        return self._mended[self._best]

    def _on_whole_text(self, reading: Reading) -> Reading:
        kind = reading.kind
        whole = self._layout.ciphers[0 if kind.cipher.spaced else -1]
        # The opening may lack some symbols. A keyword reads those too, but no other key does.
        if len(whole.ids) > len(kind.cipher.ids) and not isinstance(kind, keywords.Vigenere):
            longer = kind.on(whole.opening(_LONGEST_POLISHED))
            (reading,) = self._polish_each([Reading(longer, reading.key)])
        return Reading(kind.on(whole), reading.key)

    def improve(self, reading: Reading, cipher: Cipher) -> Reading:
        """For mending: the reading's key, polished on this stretch."""
        kind = reading.kind.on(cipher.opening(SEARCHED_LENGTH))
        return polish(Reading(kind, reading.key), self.threads.stop)

    def find_keys(self, cipher: Cipher) -> list[Reading]:
        """For mending: a stretch's best keyword, and its best substitution."""
        cipher = cipher.opening(SEARCHED_LENGTH)
        if self.threads.out_of_time or len(cipher.symbols) < _SHORTEST_STRETCH:
            return []
        families = [keywords.usual_kinds(cipher, self._language)]
        if len(cipher.names) <= self._language.size:
            families.append([Substitution(cipher, self._language)])
        found = []
        for family in filter(None, families):
            kinds = _repeated(family, _STRETCH_EFFORT, _STRETCH_ATTEMPTS)
            attempts = self._attempt_each(kinds, _STRETCH_EFFORT, leaders={})
            best = max(attempts, key=lambda attempt: attempt.score)
            found.append(polish(best, self.threads.stop))
        return found
