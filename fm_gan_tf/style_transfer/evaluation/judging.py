"""Scores transfers of the test text, whichever system made them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import detokenize
from fm_gan_tf.data.vocabulary import SPECIAL, Vocabulary
from fm_gan_tf.language_modeling.corpus import Corpus as OneStyle
from fm_gan_tf.language_modeling.scoring import LmScorer
from fm_gan_tf.language_modeling.settings import LmScoreSettings
from fm_gan_tf.messages import format_table, note
from fm_gan_tf.metrics.pretrained_judges import PretrainedClassifier, PretrainedLanguageModel
from fm_gan_tf.metrics.transfer import corpus_bleu
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.evaluation.classifier import StyleClassifier, trained_classifier
from fm_gan_tf.style_transfer.settings import JudgeSettings

Transfers = Mapping[int, Rows]  # By the style of the source. One of the two may be missing.
_COLUMNS = (
    "good",
    "changed",
    "accuracy",
    "reference_bleu",
    "geometric_mean",
    "source_bleu",
    "perplexity",
)
_PRETRAINED_COLUMNS = ("pretrained_accuracy", "pretrained_geometric_mean", "fluency_loss")
_WORDS = 10_000
_FLUENCY_LOSS = 0.5  # The nats a token that a good transfer may lose.


def _reached(
    classifier: StyleClassifier | PretrainedClassifier, transfers: Transfers
) -> np.ndarray:
    """Which have the target style. A blank line has none, whatever the classifier makes of it."""
    reached = []
    for style, rows in transfers.items():
        has_words = [bool(row) for row in rows]
        reached.append((classifier.styles(rows) != style) & has_words)
    return np.concatenate(reached)


def _accuracy(classifier: StyleClassifier | PretrainedClassifier, transfers: Transfers) -> float:
    return 100 * float(_reached(classifier, transfers).mean())


def _shown(name: str, score: float) -> str:
    return f"{score:.2f}" if name == "fluency_loss" else f"{score:.1f}"


class Judge:
    def __init__(self, corpus: Corpus, settings: JudgeSettings) -> None:
        self._pretrained = None
        if settings.judge_model:
            self._pretrained = PretrainedClassifier(settings.judge_model)
        self._fluency = None
        if settings.fluency_model:
            self._fluency = PretrainedLanguageModel(settings.fluency_model)
        self._corpus = corpus
        folder = settings.judge_dir
        note(f"Scoring with a classifier and a language model that are kept in {folder}.")
        self._classifier, name = trained_classifier(corpus, settings.classifier_steps, folder)
        train = corpus.train[0] + corpus.train[1]
        dev = corpus.dev[0] + corpus.dev[1]
        text = OneStyle(train, dev, [], Vocabulary.from_text(train, SPECIAL, _WORDS))
        self._model = LmScorer(text, LmScoreSettings(scoring_steps=settings.scoring_steps), folder)
        self.facts: dict[str, Any] = {
            "classifier": name,
            "classifier_dev_accuracy": 100 * self._classifier.accuracy(corpus.dev),
            "scoring_model": self._model.identity,
        }
        if self._fluency:
            self.facts["fluency_model"] = settings.fluency_model
        if self._pretrained:
            real = _accuracy(self._pretrained, {1 - s: corpus.test[s] for s in STYLES})
            self.facts |= {"judge_model": settings.judge_model, "pretrained_test_accuracy": real}
            if real < 50:
                note(
                    "Warning: --judge_model is mostly wrong. Its labels 0 and 1 must be the styles."
                )

    def read(self, transfers: Transfers) -> tuple[np.ndarray, np.ndarray]:
        """Whether each transfer is good, and how many nats a token less fluent than its source."""
        assert self._fluency
        rates = []
        for text in (dict(enumerate(self._corpus.test)), transfers):
            nats, tokens = self._fluency([detokenize(row) for s in transfers for row in text[s]])
            rates.append(nats / np.maximum(tokens, 1))
        lost = np.where(tokens > 0, rates[1] - rates[0], 0)
        reached = _reached(self._pretrained or self._classifier, transfers)
        return reached & (lost <= _FLUENCY_LOSS), lost

    def __call__(self, transfers: Transfers) -> dict[str, float]:
        """Accuracy and BLEU are out of 100, as papers on this task print them."""

        def joined(by_style: Transfers | list[Rows]) -> Rows:
            return [row for style in transfers for row in by_style[style]]

        outputs = joined(transfers)
        references = [joined(reference) for reference in self._corpus.references]
        sources = joined(self._corpus.test)
        changed = [output != source for output, source in zip(outputs, sources, strict=True)]
        scores = {
            "changed": 100 * float(np.mean(changed)),
            "accuracy": _accuracy(self._classifier, transfers),
            "source_bleu": corpus_bleu(outputs, [sources]),
            "perplexity": math.exp(self._model.forward(outputs).mean()),
        }
        if self._pretrained:
            scores["pretrained_accuracy"] = _accuracy(self._pretrained, transfers)
        if self._fluency:
            good, lost = self.read(transfers)
            scores |= {"good": 100 * float(good.mean()), "fluency_loss": float(lost.mean())}
        if references:
            bleu = corpus_bleu(outputs, references)
            scores["reference_bleu"] = bleu
            scores["geometric_mean"] = math.sqrt(scores["accuracy"] * bleu)
            if self._pretrained:
                accuracy = scores["pretrained_accuracy"]
                scores["pretrained_geometric_mean"] = math.sqrt(accuracy * bleu)
        return scores | {
            "num_samples": len(outputs),
            "num_empty_samples": outputs.count([]),
            "num_references": len(references),
        }

    def table(self, systems: Mapping[str, Mapping[str, float]]) -> str:
        columns = (*_COLUMNS, *_PRETRAINED_COLUMNS)
        shown = [name for name in columns if all(name in scores for scores in systems.values())]
        rows = []
        for system, scores in systems.items():
            rows.append([system, *(_shown(name, scores[name]) for name in shown)])
        accuracy = self.facts["classifier_dev_accuracy"]
        remark = f"The classifier is right on {accuracy:.1f}% of real dev sentences."
        if self._pretrained:
            real = self.facts["pretrained_test_accuracy"]
            remark += f"\nThe pretrained one is right on {real:.1f}% of the test sentences."
        return f"{format_table([['system', *shown], *rows])}\n{remark}"
