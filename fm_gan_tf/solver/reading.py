"""A cipher read by one key."""

import dataclasses
import functools
import itertools

import numpy as np

from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.kinds import Kind

_WORTH_A_LOOK = 14  # nats that a change may lose under the letter model, and go on to the words
_LOOKS = 6  # the most such changes to one entry
_DOUBT = 2.5  # nats; another reading that loses less than this might be the right one


@dataclasses.dataclass(frozen=True, eq=False)
class Reading:
    kind: Kind
    key: np.ndarray

    @functools.cached_property
    def ids(self) -> np.ndarray:
        return self.key[self.kind.entries]

    @functools.cached_property
    def entries(self) -> np.ndarray:
        """Each symbol's."""
        return self.kind.entries[self.kind.cipher.places + ORDER - 1]

    @functools.cached_property
    def letters(self) -> np.ndarray:
        return self.key[self.entries]

    @functools.cached_property
    def spelled(self) -> str:
        return "".join(self.kind.spell(self.key)[self.entries])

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
        rough, same = language.letter_scores(readings, spaced) - costs, (keys == key).all(1)
        close = ~same & (rough > rough[same][0] - _WORTH_A_LOOK)
        for row in sorted(np.flatnonzero(close), key=lambda row: -rough[row])[:_LOOKS]:
            if (new := language.score(readings[row], spaced) - costs[row]) > score + 1e-6:
                key, score, unchanged = keys[row], new, 0
    return Reading(kind, key)


def unsettled(reading: Reading, is_prose: np.ndarray) -> list[str]:
    """The parts of the key that occur in no ordinary word, or have a close second choice."""
    kind, key, found = reading.kind, reading.key, []
    language, spaced = kind.language, kind.cipher.spaced
    in_prose = np.bincount(reading.entries[is_prose], minlength=len(key))
    for entry in np.flatnonzero((kind.counts > 0) & (kind.counts <= 6)).tolist():
        keys = kind.neighbours(key, entry)
        readings, costs = keys.take(kind.entries, axis=1), kind.key_costs(keys)
        rough, other = (
            language.letter_scores(readings, spaced) - costs,
            keys[:, entry] != key[entry],
        )
        close = np.flatnonzero(other & (rough > rough[~other].max() - _WORTH_A_LOOK))
        rivals = sorted(close, key=lambda row: -rough[row])[:_LOOKS]
        scores = (language.score(readings[row], spaced) - costs[row] for row in rivals)
        is_free = not in_prose[entry] and kind.name_of(entry) in kind.cipher.names
        if is_free or max(scores, default=-np.inf) > reading.score - _DOUBT:
            found.append(kind.name_of(entry))
    return list(dict.fromkeys(found))
