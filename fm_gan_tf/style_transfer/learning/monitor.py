"""Scores transfers of dev text, with no references and not by the final judge."""

from collections.abc import Callable

import numpy as np

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.metrics.transfer import NaiveBayes, corpus_bleu
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle, Corpus
from fm_gan_tf.training.log import Log

DEV_SENTENCES = 500  # Of each style.
_SENTENCES_SHOWN = 8


class DevMonitor:
    def __init__(
        self, corpus: Corpus, transfer: Callable[[Rows, int], Rows], sentences: int = DEV_SENTENCES
    ) -> None:
        """`transfer` rewrites rows in the style that it is given."""
        self._transfer = transfer
        self._classifier = NaiveBayes(*corpus.train)
        self._sources = [draw(rows, sentences) for rows in corpus.dev]

    def measure(self) -> tuple[dict[str, float], ByStyle]:
        """The scores, and the transfers that got them."""
        sources = self._sources
        outputs = [self._transfer(sources[style], 1 - style) for style in STYLES]
        reached = [(self._classifier(outputs[style]) != style).mean() for style in STYLES]
        accuracy = 100 * float(np.mean(reached))
        bleu = corpus_bleu(outputs[0] + outputs[1], [sources[0] + sources[1]])
        # Accuracy counts twice, because merely copying gets full marks for BLEU.
        selection_score = (accuracy**2 * bleu) ** (1 / 3)
        scores = {"accuracy": accuracy, "source_bleu": bleu, "selection_score": selection_score}
        return scores, outputs

    def __call__(self, step: int, log: Log) -> dict[str, float]:
        scores, outputs = self.measure()
        log.scalars({f"dev/{name}": value for name, value in scores.items()}, step)
        for style in STYLES:
            shown = zip(self._sources[style][:_SENTENCES_SHOWN], outputs[style], strict=False)
            lines = [f"{' '.join(before)}  ->  {' '.join(after)}" for before, after in shown]
            log.text(f"transfers/to_style_{1 - style}", lines, step)
        return scores
