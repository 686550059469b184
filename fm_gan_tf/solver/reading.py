"""A cipher read by one key, and the small changes to that key that might improve it."""

import dataclasses
import functools
import itertools

import numpy as np

from fm_gan_tf.solver.kinds import Kind

_WORTH_A_LOOK = 14  # nats that a change may lose under the letter model, and go on to the words
_LOOKS = 6  # the most such changes to one entry
_LEAST_GAIN = 1e-6  # nats; less may be rounding
_DOUBT = 2.5  # nats; another reading that loses less than this might be the right one
_MOST_DOUBTED_COUNT = 6  # An entry that occurs more often is settled.


@dataclasses.dataclass(frozen=True, eq=False)
class Reading:
    kind: Kind
    key: np.ndarray

    @functools.cached_property
    def ids(self) -> np.ndarray:
        """Its letters and word breaks, as the language's models take them."""
        return self.key[self.kind.entries]

    @functools.cached_property
    def letters(self) -> np.ndarray:
        """One for each symbol."""
        return self.key[self.kind.symbol_entries]

    @functools.cached_property
    def spelled(self) -> str:
        return "".join(self.kind.spell(self.key)[self.kind.symbol_entries].tolist())

    @functools.cached_property
    def key_cost(self) -> float:
        return float(self.kind.key_costs(self.key[None])[0])

    @functools.cached_property
    def score(self) -> float:
        """log P(cipher, key)."""
        return self.kind.language.score(self.ids, self.kind.cipher.spaced) - self.key_cost

    def agreement(self, other: "Reading") -> float:
        length = min(len(self.letters), len(other.letters))
        return float(np.mean(self.letters[:length] == other.letters[:length]))

    def turned(self, phases: int) -> "Reading":
        """With its key starting that many phases later."""
        entries = np.roll(self.key[:-1], -phases * self.kind.width)
        return Reading(self.kind, np.append(entries, self.key[-1]))

    @functools.cached_property
    def key_in_any_phase(self) -> bytes:
        """The same for two keys that differ only in the phase that they start at."""
        phases = self.key[:-1].tobytes()
        starts = range(0, len(phases), self.kind.width)
        return min(phases[start:] + phases[:start] for start in starts)


def _rivals(kind: Kind, keys: np.ndarray, is_rival: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The full score and the key of each rival that the quick letter model finds promising.

    The rows of `keys` that are no rivals set the score to come near.
    """
    if not is_rival.any():
        return []
    spaced = kind.cipher.spaced
    readings = keys.take(kind.entries, axis=1)
    key_costs = kind.key_costs(keys)
    rough = kind.language.letter_scores(readings, spaced) - key_costs
    close = np.flatnonzero(is_rival & (rough > rough[~is_rival].max() - _WORTH_A_LOOK))
    best_rows = sorted(close, key=lambda row: -rough[row])[:_LOOKS]
    return [
        (kind.language.score(readings[row], spaced) - key_costs[row], keys[row])
        for row in best_rows
    ]


def polish(reading: Reading, stop: np.ndarray) -> Reading:
    """Climbs by the full score, which knows whole words and so settles the rare letters."""
    kind = reading.kind
    key = reading.key
    score = reading.score
    entries = np.flatnonzero(kind.counts).tolist()
    tried_in_vain = 0
    for entry in itertools.cycle(entries):
        if stop[0] or tried_in_vain == len(entries):
            break
        tried_in_vain += 1
        keys = kind.neighbours(key, entry)
        for rival_score, rival_key in _rivals(kind, keys, is_rival=(keys != key).any(1)):
            if rival_score > score + _LEAST_GAIN:
                key = rival_key
                score = rival_score
                tried_in_vain = 0
    return Reading(kind, key)


def unsettled(reading: Reading, is_prose: np.ndarray) -> list[str]:
    """The parts of the key that occur in no ordinary word, or have a close second choice."""
    kind = reading.kind
    uses_in_prose = np.bincount(kind.symbol_entries[is_prose], minlength=len(reading.key))
    is_rare = (kind.counts > 0) & (kind.counts <= _MOST_DOUBTED_COUNT)
    names = []
    for entry in np.flatnonzero(is_rare).tolist():
        name = kind.name_of(entry)
        # A keyword's letter is shared by a whole phase, so the prose around a code settles it.
        is_free = name in kind.cipher.names and not uses_in_prose[entry]
        keys = kind.neighbours(reading.key, entry)
        rivals = _rivals(kind, keys, is_rival=keys[:, entry] != reading.key[entry])
        has_close_rival = any(score > reading.score - _DOUBT for score, _ in rivals)
        if (is_free or has_close_rival) and name not in names:
            names.append(name)
    return names
