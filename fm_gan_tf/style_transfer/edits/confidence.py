"""Fits a run's confidence on its own dev text, with no labels.

A real sentence is rewritten in the other style, and the search is asked to bring it back. Here the
right answer is known: the real sentence, or one that has like words in the same places. A logistic
regression learns from these round trips which rewrites are whole sentences. Two more learn
from the real sentences how far the models can be trusted to tell the styles apart: in a whole
sentence, and in the words that a rewrite leaves alone.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import scipy.optimize
import scipy.special

from fm_gan_tf.data.rows import draw
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle
from fm_gan_tf.style_transfer.edits.edit import between
from fm_gan_tf.style_transfer.edits.editor import CANDIDATES, LONGEST_SENTENCE
from fm_gan_tf.style_transfer.edits.evidence import Evidence, Groups, gather_evidence
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.ranking import Ranking
from fm_gan_tf.style_transfer.edits.search import Candidate, EditSearch
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.settings import STRENGTH

_SENTENCES_OF_A_STYLE = 500
_RETURNS_OF_A_SENTENCE = 4  # The best of the search's ways back are the examples.
_LEAST_LIKENESS = 1 / 3  # Of a right answer's words to the real ones.
_PENALTY = 3.0  # On the squared weights of standardised evidence.

# What tells of a whole sentence, and whether more of it is better. A weight cannot have the other
# sign, so that no accident of a small dev text makes a fault into a merit.
_SIGNS = {
    "likeness": 1,
    "join": 1,
    "trigram_join": 1,
    "unseen_trigrams": -1,
    "edited_odds": -1,
    "clash": -1,
    "nats": -1,
    "edits": -1,
    "length": -1,
}

# Confidence alone would prefer a stock phrase, or a rewrite that it happens to overrate. Like the
# search's weights, these were chosen on Yelp's dev text.
_PREFERENCE = {"log_confidence": 1.0, "merit": 0.3, "removed": -0.5, "added": -0.5, "nats": -3.0}
_PREFERENCE_FOR_STYLE = {"doubt": -0.5}

# Pairs of a strength and its bar. By default a rewrite must be more likely good than bad.
BARS = [(0.25, 0.7), (STRENGTH, 0.5), (1.0, 0.0)]
# Where hardly any rewrite passes, most of those that just pass do so by an error of the estimate.
LEAST_SHARE_CHANGED = 0.1
_BARS_FOR_HARD_STYLES = [(0.25, 0.9), (STRENGTH, 0.75), (1.0, 0.0)]


def fit_ranking(tables: Tables, model: StyleLanguageModel, dev: ByStyle) -> Ranking:
    searches = [EditSearch(tables, style, STRENGTH) for style in STYLES]
    departures = []
    of_real = []
    of_rewrites = []
    of_returns = []
    are_right = []
    for style in STYLES:
        rows = [row[:LONGEST_SENTENCE] for row in draw(dev[style], _SENTENCES_OF_A_STYLE)]
        real = [Sentence.alone(ids) for ids in tables.vocabulary.encode(rows, UNKNOWN)]
        groups = searches[1 - style](real, CANDIDATES)
        evidence = gather_evidence(groups, tables, model, 1 - style)
        departures.append((groups, evidence))
        of_real.append(_where(evidence, evidence["edits"] == 0))

        moved = [[group[0], *_best(group, 1)] for group in groups if len(group) > 1]
        if not moved:
            continue
        evidence = gather_evidence(moved, tables, model, 1 - style)
        of_rewrites.append(_where(evidence, evidence["edits"] > 0))
        returns, right = _round_trips(moved, searches[style], tables)
        evidence = gather_evidence(returns, tables, model, style)
        of_returns.append(_where(evidence, evidence["edits"] > 0))
        are_right += right

    has_target_style = trust_in(["ratio", "style_odds"], joined(of_real))
    had_source_style = {f"source_{name}": weight for name, weight in has_target_style.items()}
    wholeness = {}
    rest = {}
    if are_right:
        wholeness = logistic_regression(joined(of_returns), np.array(are_right), _SIGNS)
        rest = trust_in(["rest_ratio", "trigram_rest_ratio"], joined(of_rewrites))
    ranking = Ranking(
        needs=[has_target_style, had_source_style],
        wholeness=wholeness,
        rest=rest,
        preference=_PREFERENCE,
        preference_for_style=_PREFERENCE_FOR_STYLE,
        bars=BARS,
    )
    passed = []
    for groups, evidence in departures:
        passed += [bool(found) for found in ranking(groups, evidence, STRENGTH)]
    if np.mean(passed) < LEAST_SHARE_CHANGED:
        return dataclasses.replace(ranking, bars=_BARS_FOR_HARD_STYLES)
    return ranking


def _round_trips(moved: Groups, search: EditSearch, tables: Tables) -> tuple[Groups, list[bool]]:
    """Ways back from the rewrite of each real sentence, and whether each of them is right."""
    starts = [Sentence.alone(rewrite.ids) for _, rewrite in moved]
    returns = []
    differences = []
    for (real, _), group in zip(moved, search(starts, CANDIDATES), strict=True):
        best = _best(group, _RETURNS_OF_A_SENTENCE)
        returns.append([group[0], *best])
        differences += [(real.ids, between(real.ids, each.ids)) for each in best]
    return returns, (tables.likeness(differences) >= _LEAST_LIKENESS).tolist()


def _best(group: Sequence[Candidate], count: int) -> list[Candidate]:
    return sorted(group[1:], key=lambda each: -each.score)[:count]


def _where(evidence: Evidence, chosen: np.ndarray) -> Evidence:
    return {name: values[chosen] for name, values in evidence.items()}


def joined(parts: list[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def trust_in(ratios: list[str], evidence: Evidence) -> dict[str, float]:
    """Weights that turn likelihood ratios into true log odds of the target style.

    The `evidence` is of words that were written in the source's style. Its negative stands for
    words of the target style, since the two styles take turns at being the source.
    """
    both_ways = {name: np.concatenate([evidence[name], -evidence[name]]) for name in ratios}
    has_target_style = np.repeat([False, True], len(evidence["constant"]))
    terms = logistic_regression(both_ways, has_target_style, dict.fromkeys(ratios, 1))
    return {name: terms[name] for name in ratios}


def logistic_regression(
    columns: Evidence, labels: np.ndarray, signs: Mapping[str, int]
) -> dict[str, float]:
    """A weight for each column, of its sign or 0, and one for `constant`."""
    matrix = np.stack([columns[name] for name in signs], 1).astype(float)
    means = matrix.mean(0)
    spreads = matrix.std(0)
    scales = np.array(list(signs.values())) / np.where(spreads > 1e-6, spreads, np.inf)
    inputs = np.column_stack([(matrix - means) * scales, np.ones(len(matrix))])
    inputs *= np.where(labels, 1, -1)[:, None]

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = inputs @ weights
        loss = np.logaddexp(0, -margins).sum() + _PENALTY * weights @ weights / 2
        return loss, _PENALTY * weights - inputs.T @ scipy.special.expit(-margins)

    bounds = [*[(0, None)] * len(signs), (None, None)]
    found = scipy.optimize.minimize(loss_and_slope, np.zeros(len(bounds)), jac=True, bounds=bounds)
    weights = found.x[:-1] * scales
    terms = dict(zip(signs, weights.tolist(), strict=True))
    return terms | {"constant": float(found.x[-1] - weights @ means)}
