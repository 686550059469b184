"""Which kinds of key fit a cipher, and in what order they are worth trying."""

from typing import NamedTuple

import numpy as np

from fm_gan_tf.data.period import estimate_period
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Unpaired
from fm_gan_tf.solver import keywords
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.kinds import Kind
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.substitutions import Homophonic, Substitution

# A long cipher is searched on its opening, which has at least so many symbols: in all, for each
# phase, and for each different symbol.
SEARCHED_LENGTH = 1000
_SEARCHED_BY_PHASE = 250
_SEARCHED_BY_SYMBOL = 10

_PERIOD_SAMPLE = 50_000  # symbols
_FEWEST_BY_PHASE = 40  # symbols, for a period that the estimate did not give

Family = list[Kind]  # kinds that are searched together


class Families(NamedTuple):
    likely: list[Family]  # the simplest first
    unlikely: list[Family]  # substitutions, with the periods that the estimate may have missed


def _as_one_line(ids: np.ndarray) -> Sentences:
    return Sentences(ids.astype(int), np.array([len(ids)]))


def _period(cipher: Cipher, language: Language) -> int:
    plain = language.sample(spaced=False)[ORDER - 1 :]
    sample = cipher.opening(_PERIOD_SAMPLE).symbols
    return estimate_period(Unpaired(_as_one_line(plain), _as_one_line(sample)))


def families_of(whole: Cipher, language: Language) -> Families:
    may_be_one_to_one = len(whole.names) <= language.size
    period = _period(whole, language) if may_be_one_to_one else 1
    cipher = whole.opening(
        max(SEARCHED_LENGTH, _SEARCHED_BY_PHASE * period, _SEARCHED_BY_SYMBOL * len(whole.names))
    )
    likely = [keywords.usual_kinds(cipher, language)]
    unlikely: list[Family] = []
    if may_be_one_to_one:
        for phases in sorted({1, period}):
            likely.append([Substitution(cipher, language, phases)])
        for phases in sorted({2, 3, 2 * period} - {period}):
            if len(cipher.symbols) >= _FEWEST_BY_PHASE * phases:
                unlikely.append([Substitution(cipher, language, phases)])
    likely.append(keywords.rare_kinds(cipher, language))
    likely.append([Homophonic(cipher, language)])
    return Families(likely, unlikely)
