"""Files that rewrite the test sentences line for line: people's references, or a system's."""

import dataclasses
import functools
import itertools

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.spelling import straighten
from fm_gan_tf.data.tables import is_mostly_split
from fm_gan_tf.messages import UserError
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.data.raw_text import known_spelling


class Misaligned(UserError):
    """A file has another number of lines than the text that it rewrites."""


@dataclasses.dataclass(frozen=True)
class RewriteReader:
    """Splits and cases rewrites as the corpus is, so that BLEU compares like with like."""

    corpus: Corpus

    @functools.cached_property
    def _test_words(self) -> set[str]:
        return {word for rows in self.corpus.test for row in rows for word in row}

    @functools.cached_property
    def _known(self) -> set[str]:
        return self._test_words.union(self.corpus.vocabulary.index)

    def _tokens(self, line: str) -> list[str]:
        if self._test_words.issuperset(line.split()):
            return line.split()
        words = []
        for token in self.corpus.tokenizer(line):
            words += known_spelling(token, self._known, False)
        return [word if word in self._known else straighten(word) for word in words]

    def rows(self, lines: list[str], sources: Rows, name: str) -> Rows:
        """A row for each of the `sources`. A blank line is an empty rewrite only if one is due."""
        count = len(sources)
        filled = [line for line in lines if line.strip()]
        if len(filled) == count:
            lines = filled
        if len(lines) < count or any(map(str.strip, lines[count:])):
            raise Misaligned(f"{name} has {len(lines):,} lines, for {count:,} test sentences.")
        return list(map(self._tokens, _rewrite_column(lines[:count], sources, name)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _count_sources(column: list[str], sources: Rows) -> int:
    """How many cells are their own line's source, however that is spaced and cased."""
    pairs = zip(column, sources, strict=True)
    return sum(_letters(cell) == _letters("".join(source)) for cell, source in pairs)


def _rewrite_column(lines: list[str], sources: Rows, name: str) -> list[str]:
    """Li et al. publish the source, a tab and the rewrite, and sometimes a label after it."""
    if not is_mostly_split(lines, "\t"):
        return lines
    rows = [line.split("\t") for line in lines]
    texts = []
    for cells in itertools.zip_longest(*rows, fillvalue=""):
        column = [cell.strip() for cell in cells]
        # A column of ids or of labels has only single words.
        if any(" " in cell or not cell.isascii() for cell in column):
            texts.append(column)
    if len(texts) < 2:
        return texts[0] if texts else lines
    if len(texts) > 2:
        raise UserError(
            f"{name} has {len(texts)} columns of text. Give the number of the rewrite's column, "
            "from 1, with --text_column."
        )
    first, second = (_count_sources(column, sources) for column in texts)
    if 2 * max(first, second) <= len(sources):
        raise UserError(
            f"{name} has two columns of text, and neither is the test sentences in their order. "
            "Check the file, or give the number of the rewrite's column with --text_column."
        )
    return texts[1] if first >= second else texts[0]
