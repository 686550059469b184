"""The chance that a rewrite is a whole sentence, and clearly in the target style.

A run fits it on its own dev text, with no labels. The real sentences show how far the model and
the counts can be trusted to tell the styles apart. Beside spoilt copies of themselves, they show
how far the model can be trusted to notice a fault.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, framed
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle
from fm_gan_tf.style_transfer.edits.confidence import (
    BARS,
    joined,
    logistic_regression,
    trust_in,
)
from fm_gan_tf.style_transfer.edits.editor import LONGEST_SENTENCE
from fm_gan_tf.style_transfer.edits.evidence import Evidence
from fm_gan_tf.style_transfer.edits.ranking import Terms, weighed
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill.reading import Reader
from fm_gan_tf.style_transfer.infill.spoiling import Spoiler
from fm_gan_tf.style_transfer.settings import STRENGTH

_SENTENCES_OF_A_STYLE = 300
# A sentence with no style at all still leans one way. It takes these log odds to have one.
_ODDS_OF_NO_STYLE = 1.5
# The fit has as many spoilt sentences as real ones. Of those that a search prefers, fewer are.
_ODDS_OF_A_CHOSEN_ONE = 3.0
# The model overlooks the faults in its own writing. They grow with what a rewrite moves, and with
# the words that it leaves to clash with the new ones. These were chosen on Yelp's dev text.
_ODDS_PER_WORD_MOVED = -1.0
_ODDS_PER_LOG_LENGTH = -3.0
_USUAL_LENGTH = 9
_LENGTHS_TRIED = (6, 15)  # A shorter or a longer sentence counts as the nearer of these.
_USUAL_MOVE = 1.5  # A real sentence has no source, so it is rated as if it had moved this much.
# If the typical real sentence gets less, the model hardly knows the styles, and a search finds
# wrecks that it overrates. The bars are then raised.
_LEAST_CONFIDENCE_IN_REAL_TEXT = 0.7
_BARS_FOR_HARD_STYLES = [(STRENGTH, 0.95), (1.0, 0.0)]


@dataclasses.dataclass(frozen=True)
class Confidence:
    """The log odds of each thing that a good rewrite needs. Their chances multiply."""

    style_by_model: Terms
    style_by_counts: Terms
    wholeness: Terms
    bars: Sequence[Sequence[float]]  # Pairs of a strength and the confidence that it asks for.

    def __call__(self, evidence: Evidence, moved: ArrayLike, lengths: ArrayLike) -> np.ndarray:
        """`moved` is each rewrite's cost of transport from its source. `lengths` count words."""
        prior_odds = (
            _ODDS_OF_A_CHOSEN_ONE
            + _ODDS_PER_WORD_MOVED * np.asarray(moved, float)
            + _ODDS_PER_LOG_LENGTH * np.log(np.clip(lengths, *_LENGTHS_TRIED) / _USUAL_LENGTH)
        )
        has_style = expit(weighed(evidence, self.style_by_model) - _ODDS_OF_NO_STYLE)
        has_its_words = expit(weighed(evidence, self.style_by_counts))
        is_whole = expit(weighed(evidence, self.wholeness) + prior_odds)
        return has_style * has_its_words * is_whole


def gather_evidence(rows: Rows, style: int, tables: Tables, reader: Reader) -> Evidence:
    """The log odds of `style`, by the model and by counts, and those of being spoilt."""
    by_model, spoilt = reader.odds(rows).T
    ids = tables.vocabulary.encode(rows, UNKNOWN)
    by_counts = tables.style(Trigrams.of(Sentences.of(map(framed, ids))))
    sign = 2 * style - 1
    return {
        "constant": np.ones(len(rows)),
        "model_odds": sign * by_model,
        "style_odds": sign * by_counts,
        "spoilt_odds": spoilt,
    }


def fit_confidence(dev: ByStyle, tables: Tables, reader: Reader) -> Confidence:
    spoiler = Spoiler(dev, tables)
    rng = np.random.default_rng(0)
    of_real = []
    of_spoilt = []
    for style in STYLES:
        real = [row[:LONGEST_SENTENCE] for row in draw(dev[style], _SENTENCES_OF_A_STYLE)]
        spoilt = [spoiler.spoilt(row, style, rng) for row in real]
        of_real.append(gather_evidence(real, 1 - style, tables, reader))
        of_spoilt.append(gather_evidence(spoilt, 1 - style, tables, reader))
    all_real = joined(of_real)
    both = joined(of_real + of_spoilt)
    is_real = np.repeat([True, False], len(both["constant"]) // 2)
    confidence = Confidence(
        style_by_model=trust_in(["model_odds"], all_real),
        style_by_counts=trust_in(["style_odds"], all_real),
        wholeness=logistic_regression(both, is_real, {"spoilt_odds": -1}),
        bars=BARS,
    )
    # The evidence was gathered toward the other style. Its negative is that for a sentence's own.
    in_own_style = dict(all_real)
    for name in ("model_odds", "style_odds"):
        in_own_style[name] = -all_real[name]
    in_real_text = confidence(in_own_style, _USUAL_MOVE, _USUAL_LENGTH)
    if np.median(in_real_text) < _LEAST_CONFIDENCE_IN_REAL_TEXT:
        return dataclasses.replace(confidence, bars=_BARS_FOR_HARD_STYLES)
    return confidence
