"""Reads a bilingual word list, as people keep one.

Its two columns are found by the words that they hold. So they may be either way round, and stand
among others, such as an index or a part of speech.
"""

import itertools
import re
from collections.abc import Callable, Container, Sequence

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.translation.languages import Languages

Table = list[list[list[str]]]  # for each row and column, the words in that cell

_MOST_COLUMNS = 12  # that are searched for the two languages
# A further column holds more words if it has this share of the known words that the first has.
_RUN_ON_SHARE = 1 / 3
_BETWEEN_WORDS = re.compile(r"\s*[,;/|]\s*")
_REMARK = re.compile(r"\s+[(\[{][^)\]}]*[)\]}]")  # as in "chien (m)"
_HEADINGS = {"word", "translation", "source", "target", "english", "french", "german", "czech"}


def unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=[-=+@].)", "", cell)


def words_in(cell: str, fold: Callable[[str], str], *known: Container[str]) -> list[str]:
    """A cell may list several, as in `le, les, la`. A known word with a comma in it is one."""
    cell = unescaped(cell)
    if any(fold(cell) in words for words in known):
        return [cell]
    return [word for word in _BETWEEN_WORDS.split(_REMARK.sub("", cell)) if word]


def _mended(rows: Sequence[list[str]]) -> list[list[str]]:
    """A space may part the two languages and commas the words, as in `the le, les, la`.

    The reader has then divided the rows at only one of those marks.
    """
    divided_at_commas = sum(" " in row[0] for row in rows) > len(rows) / 2
    mended = []
    for row in rows:
        if divided_at_commas:
            row = ", ".join(row).split()
        cells: list[str] = []
        for cell in row:
            if cells and len(cells[-1]) > 1 and cells[-1].endswith(","):
                cells[-1] += cell
            else:
                cells.append(cell)
        mended.append(cells)
    return mended


def _table(rows: Sequence[list[str]], languages: Languages) -> Table:
    """Every row has the same number of cells."""
    fold = languages.source_splitter.fold
    known = (languages.source.index, languages.target.index)
    rows = _mended(rows)
    width = max(map(len, rows))
    table = []
    for row in rows:
        cells = [list(map(fold, words_in(cell, fold, *known))) for cell in row]
        table.append(cells + [[]] * (width - len(cells)))
    return table


def _known_pairs(table: Table, columns: tuple[int, int], languages: Languages) -> int:
    """How many different pairs of known words these columns of source and target have."""
    source_column, target_column = columns
    pairs = set()
    for row in table:
        for word, translation in itertools.product(row[source_column], row[target_column]):
            are_known = word in languages.source.index and translation in languages.target.index
            if are_known and not (languages.is_number(word) or translation.isdigit()):
                pairs.add((word, translation))
    return len(pairs)


def _words_of_column(table: Table, column: int) -> list[str]:
    return [word for row in table for word in row[column]]


def _known_share(words: list[str], known: Container[str]) -> float:
    """A word counts once, so a column of a few labels has a small share."""
    found = {word for word in words if word in known and any(map(str.isalpha, word))}
    return len(found) / max(len(words), 1)


def _run_on(table: Table, column: int, known: Container[str]) -> list[int]:
    """That column, and those after it into which its list of words runs on."""
    columns = [column]
    least_share = _known_share(_words_of_column(table, column), known) * _RUN_ON_SHARE
    for later in range(column + 1, len(table[0])):
        if _known_share(_words_of_column(table, later), known) <= least_share:
            break
        columns.append(later)
    return columns


def read_pairs(rows: Sequence[list[str]], languages: Languages, source: str) -> list[list[str]]:
    """Pairs of a word of the source text and its translation. `source` names the file."""
    table = _table(rows, languages)
    ways = itertools.permutations(range(min(len(table[0]), _MOST_COLUMNS)), 2)
    counts = {columns: _known_pairs(table, (columns[0], columns[1]), languages) for columns in ways}
    if not any(counts.values()):
        raise UserError(f"{source} has no line with a word of each text.")
    source_column, target_column = max(counts, key=counts.__getitem__)
    source_columns = [source_column]
    target_columns = [target_column]
    if source_column > target_column:
        source_columns = _run_on(table, source_column, languages.source.index)
    else:
        target_columns = _run_on(table, target_column, languages.target.index)

    pairs: list[list[str]] = []
    unused_rows = []
    for row in table:
        words = _single_words(row, source_columns)
        translations = _single_words(row, target_columns)
        if not pairs and _HEADINGS.issuperset(map(str.lower, words + translations)):
            continue
        if not (words and translations):
            unused_rows.append(row)
        for word, translation in itertools.product(words, translations):
            if word in languages.source.index:
                pairs.append([word, translation])
    if unused_rows:
        first = " ".join(itertools.chain.from_iterable(unused_rows[0]))
        note(
            f"{source}: {len(unused_rows):,} of {len(table):,} rows, such as {first!r}, are left "
            "out. Only single words with single translations are scored."
        )
    return pairs


def _single_words(row: list[list[str]], columns: list[int]) -> list[str]:
    return [word for column in columns for word in row[column] if " " not in word]
