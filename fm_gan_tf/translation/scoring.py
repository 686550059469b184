"""Scores what a run learned. The user's edits of its dictionary take no part."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fm_gan_tf.data.vocabulary import FIRST_WORD
from fm_gan_tf.messages import format_table
from fm_gan_tf.metrics.transfer import corpus_bleu
from fm_gan_tf.translation.texts import AnswerKey, Texts
from fm_gan_tf.translation.translator import Translator

MATCHED = 0.45  # The least `word_match` of a dictionary that has worked.
MOST_RARE = 0.1  # With more of a text in rare words, most of its sentences hold a wrong one.
_COMMONEST = 500
_EXAMPLES = 2

Scores = dict[str, Any]


def precision(best: Sequence[int], texts: Texts) -> Scores:
    """The share of right translations, among the words that the given dictionary covers.

    `best` has a target id for each of the source's commonest words.
    """
    pairs = {(word, translation) for word, translation in texts.answers.dictionary}
    covered = {word for word, _ in pairs}
    right = []
    for word, choice in zip(texts.languages.source.index, best, strict=False):
        if word in covered:
            right.append((word, texts.languages.target.tokens[choice]) in pairs)
    if not right:
        return {}
    return {"precision_500": float(np.mean(right[:_COMMONEST])), "precision": float(np.mean(right))}


def _bleu(translator: Translator, answers: AnswerKey) -> tuple[Scores, list[str]]:
    fold_rows = translator.dictionary.languages.target_splitter.fold_rows
    translated = translator.translate(answers.sources)
    systems = [
        ("bleu", "translate", translated),
        ("word_by_word_bleu", "word by word", translator.word_by_word(answers.sources)),
        ("copy_bleu", "copy the input", answers.sources),
    ]
    scores = {}
    table = [["method", "BLEU"]]
    for name, title, outputs in systems:
        scores[name] = corpus_bleu(fold_rows(outputs), [fold_rows(answers.references)])
        table.append([title, f"{scores[name]:.1f}"])

    lines = ["", format_table(table)]
    for number in range(min(_EXAMPLES, len(translated))):
        lines.append("")
        lines.append("source  " + " ".join(answers.sources[number]))
        lines.append("output  " + " ".join(translated[number]))
        lines.append("truth   " + " ".join(answers.references[number]))
    return scores, lines


def score(
    translator: Translator, texts: Texts, word_match: float, rare: float | None
) -> tuple[Scores, list[str]]:
    """The scores, and the lines that report them. `rare` is None if the run did not measure it."""
    solved = word_match >= MATCHED and (rare is None or rare <= MOST_RARE)
    scores: Scores = {"word_match": word_match, "solved": solved}
    if rare is not None:
        scores["rare_share"] = rare
    margin = f"({word_match:.2f}, where {MATCHED} is needed)."
    if solved:
        lines = [f"The words match {margin}"]
    elif word_match >= MATCHED:
        lines = [
            f"Not solved: {rare:.0%} of the source is words that are too rare to learn, where "
            f"{MOST_RARE:.0%} is allowed.",
            f"The common words match {margin} A longer text would help with the rest.",
        ]
    else:
        lines = [
            f"Not solved: the words do not match {margin}",
            "The dictionary is likely wrong. Longer texts on the same subject may help.",
        ]

    scores |= precision(translator.dictionary.choices[FIRST_WORD:, 0].tolist(), texts)
    if "precision" in scores:
        lines.append(
            f"Right: {scores['precision_500']:.1%} of the {_COMMONEST} commonest words that the "
            f"dictionary covers, and {scores['precision']:.1%} of all."
        )
    if texts.answers.sources:
        bleu_scores, bleu_lines = _bleu(translator, texts.answers)
        scores |= bleu_scores
        lines += bleu_lines
    return scores, lines
