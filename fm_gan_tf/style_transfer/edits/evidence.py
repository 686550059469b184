"""What is known of each candidate rewrite, as named numbers."""

from collections.abc import Sequence

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.edits.search import Candidate
from fm_gan_tf.style_transfer.edits.tables import Tables

Groups = Sequence[Sequence[Candidate]]  # The first of each group is its source.
Evidence = dict[str, np.ndarray]  # A number for each candidate of each group, in order.

_MARGIN = 2.0  # The log odds from which a style starts to count as reached.


def gather_evidence(
    groups: Groups, tables: Tables, model: StyleLanguageModel | None, style: int
) -> Evidence:
    candidates = [candidate for group in groups for candidate in group]
    sizes = [len(group) for group in groups]
    sources = np.repeat(np.cumsum(sizes) - sizes, sizes)  # The row of each candidate's source.
    evidence = _of_the_search(candidates, sources, tables)
    if model is not None:
        evidence |= _of_the_model(candidates, sources, tables, model, style)
    return evidence


def _of_the_search(candidates: list[Candidate], sources: np.ndarray, tables: Tables) -> Evidence:
    removed = []
    added = []
    for candidate in candidates:
        removed.append(sum(edit.end - edit.start for edit in candidate.edits))
        added.append(sum(len(edit.words) for edit in candidate.edits))
    scores = np.array([each.score for each in candidates])
    return {
        "merit": np.array([each.merit for each in candidates]),
        "score_gain": scores - scores[sources],
        "style_odds": np.array([each.odds for each in candidates]) / tables.style.boost,
        "removed": np.array(removed),
        "added": np.array(added),
        "length": np.log([len(each.ids) + 1 for each in candidates]),
        "remnant": np.array([each.remnant for each in candidates]),
        "marker": np.array([each.marker for each in candidates]),
    }


def _of_the_model(
    candidates: list[Candidate],
    sources: np.ndarray,
    tables: Tables,
    model: StyleLanguageModel,
    style: int,
) -> Evidence:
    rows = Sentences.of(each.ids for each in candidates)
    reading = model.read(rows)
    logs = reading.logs[..., style]
    ids = rows.ending_with(END).padded(logs.shape[1])
    counts = tables.counts.sum(0) + 1
    logs_anywhere = np.log(counts / counts.sum())[ids] * (logs != 0)
    in_target = -logs.sum(1)
    in_source = -reading.logs[..., 1 - style].sum(1)
    by_frequency = -logs_anywhere.sum(1)
    tokens = rows.lengths + 1
    return {
        # The nats that each token has gained.
        "nats": in_target / tokens - (in_source / tokens)[sources],
        # The nats that the sentence has gained under the words' frequencies alone.
        "rarity": by_frequency - by_frequency[sources],
        # The most nats by which a word is less likely in its place than anywhere.
        "clash": (logs_anywhere - logs).max(1, where=ids != UNKNOWN, initial=0),
        # The nats against its being real text.
        "edited": np.logaddexp(0, reading.edited),
        # Doubt of the target style, by the model's classifier and by its two likelihoods.
        "doubt": _doubt(tables.style.scale_toward(style) * reading.odds),
        "ratio_doubt": _doubt(tables.style.boost * (in_source - in_target)),
    }


def _doubt(log_odds: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, _MARGIN - log_odds)
