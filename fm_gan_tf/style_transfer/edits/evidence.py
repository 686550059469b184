"""What is known of each candidate rewrite, as named numbers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, framed, pack
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.smoothing import places
from fm_gan_tf.style_transfer.edits.search import CONTEXT, Candidate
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
        text = _Text.of(candidates, tables)
        evidence |= _of_the_trigrams(text, tables, style)
        evidence |= _of_the_model(text, sources, tables, model, style)
    return evidence


def _of_the_search(candidates: list[Candidate], sources: np.ndarray, tables: Tables) -> Evidence:
    removed = []
    added = []
    changes = []
    for candidate, source in zip(candidates, sources, strict=True):
        removed.append(sum(edit.end - edit.start for edit in candidate.edits))
        added.append(sum(len(edit.words) for edit in candidate.edits))
        changes.append((candidates[source].ids, candidate.edits))
    scores = np.array([each.score for each in candidates])
    odds = np.array([each.odds for each in candidates]) / tables.style.boost
    return {
        "constant": np.ones(len(candidates)),
        "merit": np.array([each.merit for each in candidates]),
        "score_gain": scores - scores[sources],
        "style_odds": odds,
        "source_style_odds": -odds[sources],
        "edits": np.array([len(each.edits) for each in candidates]),
        "removed": np.array(removed),
        "added": np.array(added),
        "likeness": tables.likeness(changes),
        "length": np.log([len(each.ids) + 1 for each in candidates]),
        "remnant": np.array([each.remnant for each in candidates]),
        "marker": np.array([each.marker for each in candidates]),
    }


class _Text(NamedTuple):
    """The candidates. Its arrays are [candidates, time], and each row ends with END."""

    rows: Sentences
    ids: np.ndarray
    logs_anywhere: np.ndarray  # Each token's log frequency; 0 at padding.
    is_join: np.ndarray  # The first token of each edit, and the first after it.
    is_near_edit: np.ndarray  # The tokens whose trigram an edit has changed.
    is_rest: np.ndarray  # All but each edit's tokens and the first after them.

    @classmethod
    def of(cls, candidates: list[Candidate], tables: Tables) -> Self:
        rows = Sentences.of(each.ids for each in candidates)
        ids = rows.ending_with(END).padded(rows.lengths.max() + 1)
        counts = tables.counts.sum(0) + 1
        logs_anywhere = np.log(counts / counts.sum())[ids] * (ids != PAD)
        is_join = np.zeros(ids.shape, bool)
        is_near_edit = np.zeros(ids.shape, bool)
        is_rest = ids != PAD
        for row, candidate in enumerate(candidates):
            growth = 0
            for start, end, words in candidate.edits:
                first = start + growth
                after = first + len(words)
                is_join[row, first] = is_join[row, after] = True
                is_near_edit[row, first : after + CONTEXT] = True
                is_rest[row, first : after + 1] = False
                growth += len(words) - (end - start)
        return cls(rows, ids, logs_anywhere, is_join, is_near_edit, is_rest)

    def weakest_join(self, logs: np.ndarray) -> np.ndarray:
        """The fewest nats by which a token at a join is likelier in its place than anywhere."""
        gains = np.where(self.ids == UNKNOWN, 0, logs - self.logs_anywhere)
        weakest = gains.min(1, where=self.is_join, initial=np.inf)
        return np.where(self.is_join.any(1), weakest, 0)


def _of_the_trigrams(text: _Text, tables: Tables, style: int) -> Evidence:
    trigrams = Trigrams.of(Sentences.of(map(framed, text.rows)))
    logs = np.zeros((len(tables.fluency), *text.ids.shape))
    logs[:, text.ids != PAD] = [model.logs(trigrams) for model in tables.fluency]
    keys = pack(trigrams.first, trigrams.second, trigrams.word)
    in_first, in_second = (places(model.ngrams, keys) >= 0 for model in tables.fluency)
    is_unseen = np.zeros(text.ids.shape, bool)
    is_unseen[text.ids != PAD] = ~in_first & ~in_second
    return {
        "trigram_join": text.weakest_join(logs[style]),
        "trigram_rest_ratio": (logs[style] - logs[1 - style]).sum(1, where=text.is_rest),
        # How many of the trigrams that its edits made are nowhere in the training text.
        "unseen_trigrams": (is_unseen & text.is_near_edit).sum(1),
    }


def _of_the_model(
    text: _Text, sources: np.ndarray, tables: Tables, model: StyleLanguageModel, style: int
) -> Evidence:
    reading = model.read(text.rows)
    logs = reading.logs[..., style]
    in_target = -logs.sum(1)
    in_source = -reading.logs[..., 1 - style].sum(1)
    ratio = in_source - in_target
    by_frequency = -text.logs_anywhere.sum(1)
    tokens = text.rows.lengths + 1
    return {
        "join": text.weakest_join(logs),
        # The nats that each token has gained.
        "nats": in_target / tokens - (in_source / tokens)[sources],
        # The nats that the sentence has gained under the words' frequencies alone.
        "rarity": by_frequency - by_frequency[sources],
        # The most nats by which a word is less likely in its place than anywhere.
        "clash": (text.logs_anywhere - logs).max(1, where=text.ids != UNKNOWN, initial=0),
        # The log odds that it is not real text, and the nats against its being so.
        "edited_odds": reading.edited,
        "edited": np.logaddexp(0, reading.edited),
        # The log of how much likelier it is in the target style, and its source in the other.
        "ratio": ratio,
        "source_ratio": -ratio[sources],
        "rest_ratio": (logs - reading.logs[..., 1 - style]).sum(1, where=text.is_rest),
        # Doubt of the target style, by the model's classifier and by that ratio.
        "doubt": _doubt(tables.style.scale_toward(style) * reading.odds),
        "ratio_doubt": _doubt(tables.style.boost * ratio),
    }


def _doubt(log_odds: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, _MARGIN - log_odds)
