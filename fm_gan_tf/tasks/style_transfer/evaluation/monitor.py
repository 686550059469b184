"""Scores transfers of dev text during training, with no references and not by the final judge."""

from fm_gan_tf.data.rows import hold_out
from fm_gan_tf.metrics.transfer import NaiveBayes, corpus_bleu
from fm_gan_tf.tasks.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.transferrer import Transferrer
from fm_gan_tf.training.summaries import Summaries

_SENTENCES_OF_A_STYLE = 500


class DevMonitor:
    def __init__(self, corpus: Corpus, transferrer: Transferrer) -> None:
        self._transferrer, self._classifier = transferrer, NaiveBayes(*corpus.train)
        self._sources = [hold_out(rows, 1.0, _SENTENCES_OF_A_STYLE)[1] for rows in corpus.dev]

    def __call__(self, step: int, summaries: Summaries) -> dict[str, float]:
        sources = self._sources
        outputs = [self._transferrer.transfer(sources[style], 1 - style) for style in STYLES]
        accuracy = 50 * sum((self._classifier(outputs[s]) != s).mean() for s in STYLES)
        bleu = corpus_bleu(outputs[0] + outputs[1], [sources[0] + sources[1]])
        # Accuracy counts twice, because merely copying gets full marks for BLEU.
        chosen_by = (accuracy**2 * bleu) ** (1 / 3)
        scores = {"accuracy": accuracy, "source_bleu": bleu, "selection_score": chosen_by}
        summaries.scalars({f"dev/{name}": value for name, value in scores.items()}, step)
        for style in STYLES:
            pairs = zip(sources[style][:8], outputs[style], strict=False)
            lines = (f"{' '.join(before)}  ->  {' '.join(after)}" for before, after in pairs)
            summaries.text(f"transfers/to_style_{1 - style}", lines, step)
        return scores
