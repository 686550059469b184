"""Judges each candidate as a whole sentence: which is best, and how likely it is to be good."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.editing.edits import Edit
from fm_gan_tf.style_transfer.editing.search import Candidate
from fm_gan_tf.style_transfer.editing.tables import Tables

_MARGIN = 2.0  # log odds from which a style starts to count as reached


class Evidence(NamedTuple):
    """What is known of each candidate, or the weight of each of these."""

    merit: Any  # by the search
    removed: Any  # words
    added: Any
    length: Any  # its logarithm
    nats: Any  # that each token has gained, under the language model
    rarity: Any  # nats gained under the words' frequencies alone
    clash: Any  # the most nats by which a word is less likely in its place than anywhere
    edited: Any  # nats against its being real text
    doubt: Any  # of the target style, by the language model's classifier ...
    ratio_doubt: Any  # ... and by its likelihoods in the two styles
    remnant: Any
    marker: Any


# A logistic regression on 921 model-labelled rewrites of Yelp's dev text: is it a whole,
# consistent sentence in the target style?
_CONFIDENCE = Evidence(0.1, 0.11, -0.68, -1.5, -0.39, 0.1, -0.3, -0.18, -0.32, -0.12, -0.15, 0.37)
_INTERCEPT = 3.19
# Among one sentence's rewrites, these count for more: closeness and fluency, and style.
_CLOSE = Evidence(*[0.0] * len(_CONFIDENCE))._replace(
    merit=0.2, removed=-0.6, nats=-3.3, edited=-0.3
)
_STYLED = Evidence(*[0.0] * len(_CONFIDENCE))._replace(doubt=-0.5, remnant=-0.1)
_LEAST_CONFIDENCE = {0.25: 0.5, 0.5: 0.2, 1.0: 0.0}  # by --strength


class Found(NamedTuple):
    edits: tuple[Edit, ...]
    confidence: float  # the probability that the result is a good rewrite
    had_style: bool = True  # whether the sentence had the source's style to begin with


def evidence(
    groups: Sequence[Sequence[Candidate]], tables: Tables, model: StyleLanguageModel, style: int
) -> Evidence:
    """The first of each group is its source."""
    flat, sizes = [each for group in groups for each in group], list(map(len, groups))
    sources = np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = Sentences.of(each.ids for each in flat)
    logs, odds, edited = model.read(rows)
    own, other = logs[..., style], logs[..., 1 - style]
    ids, counts = rows.ending_with(END).padded(own.shape[1]), tables.counts.sum(0) + 1
    usual = np.log(counts / counts.sum())[ids] * (own != 0)

    def doubt(log_odds: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, _MARGIN - log_odds)

    in_target, in_source, tokens = -own.sum(1), -other.sum(1), rows.lengths + 1
    return Evidence(
        merit=np.array([each.merit for each in flat]),
        removed=np.array([sum(x.end - x.start for x in each.edits) for each in flat]),
        added=np.array([sum(len(x.words) for x in each.edits) for each in flat]),
        length=np.log(tokens),
        nats=in_target / tokens - (in_source / tokens)[sources],
        rarity=usual.sum(1)[sources] - usual.sum(1),
        clash=np.maximum(usual - own, 0).max(1, where=ids != UNKNOWN, initial=0),
        edited=np.logaddexp(0, edited),
        doubt=doubt(tables.style.boost * (2 * style - 1) * odds),
        ratio_doubt=doubt(tables.style.boost * (in_source - in_target)),
        remnant=np.array([each.remnant for each in flat]),
        marker=np.array([each.marker for each in flat]),
    )


def ranked(
    groups: Sequence[Sequence[Candidate]], judged: Evidence, strength: float
) -> Iterator[list[Found]]:
    """Each sentence's rewrites that are good enough, the best first."""
    odds, close, styled = np.array([_CONFIDENCE, _CLOSE, _STYLED]) @ np.array(judged)
    worth = odds + close + (2 * strength) ** 2 * styled
    least = np.interp(strength, list(_LEAST_CONFIDENCE), list(_LEAST_CONFIDENCE.values()))
    scores = zip(worth.tolist(), scipy.special.expit(odds + _INTERCEPT).tolist(), strict=True)
    for group in groups:
        scored = sorted(
            zip((each.edits for each in group), scores, strict=False), key=lambda x: -x[1][0]
        )
        yield [Found(edits, chance) for edits, (_, chance) in scored if edits and chance >= least]


def by_style(candidates: Sequence[Candidate], tables: Tables) -> list[Found]:
    """With no language model, confidence is only the probability of the target style."""
    return [Found(x.edits, scipy.special.expit(x.odds / tables.style.boost)) for x in candidates]
