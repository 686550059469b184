"""Each word's translations: those that a run learned, and those that its user has put in."""

import collections
import dataclasses
import functools
from typing import Self

import numpy as np

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.vocabulary import FIRST_WORD, UNKNOWN
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.translation.languages import Languages
from fm_gan_tf.translation.word_lists import unescaped, words_in

DICTIONARY_FILE = "dictionary.tsv"
CHOICES = 6  # the most translations that a word has
_HEADINGS = ["word", "translation", "weight"]
_LEAST_LISTED = 0.02  # the weight from which the file lists a runner-up
_DIGITS = 3

Entry = dict[str, float]  # a word's translations, each with its weight


def best_translations(plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[source ids, CHOICES]: target ids, the best first, and their weights."""
    # Without this, a common word would take every doubtful one.
    plan = plan / np.sqrt(plan.sum(0))
    best = np.argsort(-plan, 1)[:, :CHOICES]
    chances = np.take_along_axis(plan, best, 1) / plan.sum(1, keepdims=True)
    # The reserved ids come first. An unknown word stays unknown.
    reserved_rows = [(FIRST_WORD, 0), (0, 0)]
    choices = np.pad(best + FIRST_WORD, reserved_rows, constant_values=UNKNOWN)
    chances = np.pad(chances, reserved_rows)
    chances[:FIRST_WORD, 0] = 1
    return choices, chances


@dataclasses.dataclass(frozen=True)
class Dictionary:
    """What a run learned, as `best_translations` gives it."""

    languages: Languages
    choices: np.ndarray
    chances: np.ndarray

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        stored = Checkpoint.latest(run)
        return cls(Languages.of_run(run), stored["choices"], stored["chances"])

    def __getitem__(self, word: str) -> Entry:
        row = self.languages.source.index[word]
        translations = [self.languages.target.tokens[choice] for choice in self.choices[row]]
        return dict(zip(translations, self.chances[row].tolist(), strict=True))

    @functools.cached_property
    def _listed(self) -> dict[str, Entry]:
        """What the file holds until it is edited. Numbers are never translated."""
        listed = {}
        for word in self.languages.source.index:
            if self.languages.is_number(word) and not self.languages.lists_numbers:
                continue
            listed[word] = {
                translation: round(weight, _DIGITS)
                for rank, (translation, weight) in enumerate(self[word].items())
                if rank == 0 or weight >= _LEAST_LISTED
            }
        return listed

    @functools.cached_property
    def as_tsv(self) -> str:
        rows: list[list] = [_HEADINGS]
        for word, entry in self._listed.items():
            rows += [[word, translation, weight] for translation, weight in entry.items()]
        return to_csv(rows, "\t")

    def edits_in(self, run: RunFolder) -> dict[str, Entry]:
        """The words that the user has changed in the run's file. A removed one has no entries."""
        file = run.path / DICTIONARY_FILE
        if not file.exists() or file.read_bytes() == self.as_tsv.encode():
            return {}
        entries = self._read(str(file))
        edits = {}
        for word in self._listed | entries:
            learned = self._listed.get(word, {})
            written = entries.get(word, {})
            if written == learned or self.languages.is_number(word):
                continue
            # A translation that the user put in is meant to win, wherever its row stands.
            own = {translation: 1.0 for translation in written if translation not in learned}
            edits[word] = own or written
        if edits:
            removed = sum(not entry for entry in edits.values())
            changed = len(edits) - removed
            note(f"Using the edits in {file}: {changed:,} words changed, {removed:,} removed.")
        return edits

    def _read(self, path: str) -> dict[str, Entry]:
        entries = collections.defaultdict[str, Entry](dict)
        for row in TextReader().cells(path, "output_dir"):
            if len(row) == 1:  # It was typed with spaces, in a file of tabs.
                row = row[0].split(maxsplit=1)
            word, cell, weight = [*row, "", ""][:3]
            if [word, cell] == _HEADINGS[:2] or (word.startswith("#") and word not in self._listed):
                continue
            if not word or not cell:
                raise UserError(
                    f"{path}: the row {' '.join(row)!r} needs a word and a translation, with a tab "
                    "between them. Without that file, the run uses the dictionary that it learned."
                )
            for translation in words_in(cell, str, self.languages.target.index):
                entries[unescaped(word)][translation] = _weight(weight, word, path)
        return dict(entries)


def _weight(cell: str, word: str, path: str) -> float:
    """A row needs none. A spreadsheet may save one with a decimal comma."""
    try:
        weight = float(cell.replace(",", ".") or 1)
    except ValueError:
        weight = np.nan
    if not 0 <= weight < np.inf:
        raise UserError(f"{path}: the weight of {word!r} must be 0 or more, not {cell!r}.")
    return weight
