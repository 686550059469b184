"""Reads samples and real text, and splits them all into tokens by one rule."""

from collections.abc import Iterable, Iterator

from fm_gan_tf.data.agreement import Agreement
from fm_gan_tf.data.rows import Rows, TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer, spaced
from fm_gan_tf.generate.evaluation.config import ReferenceSettings
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError


class TextFiles:
    """Nothing can be split until `agree` has seen every text."""

    split: Agreement

    def __init__(self, settings: ReferenceSettings, reader: TextReader) -> None:
        self.settings = settings
        self.reader = reader
        self._real = {}
        for flag in ("reference_file", "train_file"):
            path = getattr(settings, flag)
            if path:
                self._real[flag] = reader.sentences(path, flag)

    def agree(self, others: Iterable[list[str]], rule: str | None = None) -> None:
        texts = [*self._real.values(), *others]
        self.split = Agreement.of(texts, self.settings.tokenizer or rule, self.settings.lowercase)

    def real(self, flag: str) -> Iterator[list[str]] | None:
        """The rows of --reference_file or --train_file, without blank ones, if it was given."""
        if flag not in self._real:
            return None
        return filter(None, map(self.split, self._real[flag]))

    def retokenised(self, rows: Rows) -> Rows:
        """Text that was split at spaces, split by the agreed rule."""
        return [self.split(" ".join(row)) for row in rows]

    def corpus(self) -> Corpus:
        train = self.real("train_file")
        test = self.real("reference_file")
        if train is None or test is None:
            raise UserError("--lm_scores needs --train_file and --reference_file.")
        return Corpus.split(list(train), list(test), TextLimits(), "--train_file")


def readable(rows: Rows, tokenizer: Tokenizer) -> list[str]:
    """For people and pretrained models, who read words even where the tokens are letters."""
    if tokenizer.rule == "characters":
        return [tokenizer.join(row) for row in rows]
    return [spaced(row) for row in rows]
