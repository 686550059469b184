"""What a system's samples lack, and what they have too much of."""

import collections
import itertools
import math
from collections.abc import Mapping

import numpy as np

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.generate.evaluation.texts import readable
from fm_gan_tf.messages import import_code
from fm_gan_tf.metrics.features import Features

_WORDS_SHOWN = 8
_SENTENCES_SHOWN = 3
_LONGEST_SHOWN = 200  # In characters.
_CLEAR_GAP = 4.0  # In standard errors. Chance seldom passes it, even among thousands of words.
_MOST_SET_AGAINST = 3000  # Of the samples, and of the references.


def word_gaps(samples: Rows, references: Rows, tokenizer: Tokenizer) -> list[str]:
    """Lines that name the words which are clearly too rare, and too common."""
    gaps = _gaps(_words(samples, tokenizer), _words(references, tokenizer))
    ordered = sorted(gaps, key=lambda word: (gaps[word], word))
    too_rare = [word for word in ordered if gaps[word] < -_CLEAR_GAP]
    too_common = [word for word in reversed(ordered) if gaps[word] > _CLEAR_GAP]
    return [
        f"  Words that it lacks: {', '.join(too_rare[:_WORDS_SHOWN]) or 'none clearly'}",
        f"  Words that it overuses: {', '.join(too_common[:_WORDS_SHOWN]) or 'none clearly'}",
    ]


def sentence_gaps(samples: Rows, features: Features, tokenizer: Tokenizer) -> list[str]:
    """Lines that quote the sentences at which the distance has its lowest and highest slopes."""
    samples = draw(samples, _MOST_SET_AGAINST)
    references = features.references[:_MOST_SET_AGAINST]
    points = np.concatenate([features(samples), references])
    make_slopes = import_code("fm_gan_tf.metrics.slopes:Slopes")
    slopes = make_slopes(points, np.arange(len(samples)), references)()
    least_covered = [features.reference_rows[i] for i in np.argsort(slopes[len(samples) :])]
    overproduced = [samples[i] for i in np.argsort(-slopes[: len(samples)])]
    return [
        "  Real sentences that it covers least:",
        *_quoted(least_covered, tokenizer),
        "  Samples that it overproduces:",
        *_quoted(overproduced, tokenizer),
    ]


def _words(rows: Rows, tokenizer: Tokenizer) -> list[set[str]]:
    """Of each sentence, without punctuation."""
    sentences = []
    for line in readable(rows, tokenizer):
        sentences.append({word for word in line.split() if any(map(str.isalnum, word))})
    return sentences


def _gaps(samples: list[set[str]], references: list[set[str]]) -> Mapping[str, float]:
    """For each word: the share of samples that have it, less that of references, as a z-score."""
    in_samples = collections.Counter(itertools.chain.from_iterable(samples))
    in_references = collections.Counter(itertools.chain.from_iterable(references))
    gaps = {}
    for word, count in (in_samples + in_references).items():
        share = count / (len(samples) + len(references))
        variance = share * (1 - share) * (1 / len(samples) + 1 / len(references))
        if variance > 0:
            gap = in_samples[word] / len(samples) - in_references[word] / len(references)
            gaps[word] = gap / math.sqrt(variance)
    return gaps


def _quoted(rows: Rows, tokenizer: Tokenizer) -> list[str]:
    """The first few that differ, each on one line."""
    distinct = list(dict.fromkeys(readable(rows, tokenizer)))
    lines = []
    for line in distinct[:_SENTENCES_SHOWN]:
        shown = "".join(mark if mark.isprintable() else " " for mark in line)
        if len(shown) > _LONGEST_SHOWN:
            shown = shown[:_LONGEST_SHOWN] + "..."
        lines.append(f"    {shown or '(an empty sample)'}")
    return lines
