"""A trained run: rewrites raw lines by its network alone, or by the edit search."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import note, note_lines
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.typed_line import TypedLine
from fm_gan_tf.style_transfer.editing import language_model
from fm_gan_tf.style_transfer.editing.editor import Editor
from fm_gan_tf.style_transfer.editing.edits import applied
from fm_gan_tf.style_transfer.editing.ranking import Found
from fm_gan_tf.style_transfer.editing.tables import Tables
from fm_gan_tf.style_transfer.settings import STRENGTH, Controls, Search, StyleNames
from fm_gan_tf.style_transfer.transferrer import Transferrer


class Rewrite(NamedTuple):
    text: str
    confidence: float  # the probability that it is a good rewrite; 0 if nothing was changed


class Predictor:
    def __init__(self, run: RunFolder) -> None:
        self._run, self.network = run, Transferrer.of_run(run)
        self.model, self.tokenizer = self.network.model, self.network.tokenizer

    @functools.cached_property
    def tables(self) -> Tables:
        return Tables.of_run(self._run)

    @functools.cached_property
    def language_model(self) -> StyleLanguageModel | None:
        stored = language_model.load(self._run, len(self.tables.vocabulary))
        if not stored:
            note(
                "This run has no language model, so its rewrites are not checked as whole "
                "sentences. --mode=evaluate --edit_search trains one, and keeps it in the run."
            )
        return stored

    def settled(self, search: Search) -> Search:
        """What a caller left open is as in training."""
        stored, edits, strength = (
            Search.pick(self._run.settings),
            search.edit_search,
            search.strength,
        )
        if edits is None:
            edits = strength is not None or bool(stored.edit_search)
        if edits and strength is None:
            strength = STRENGTH if stored.strength is None else stored.strength
        return Search(search.beam_size, edits, strength)

    def _found(
        self,
        rows: Rows,
        style: int,
        search: Search,
        count: int = 1,
        fixed: list[list[bool]] | None = None,
    ) -> list[list[Found]]:
        suggest = functools.partial(self.network.transfer, beam_size=search.beam_size)
        strength = self.settled(search).strength or 0.0
        return Editor(self.tables, self.language_model, suggest)(
            rows, style, strength, count, fixed
        )

    def transfer(self, rows: Rows, style: int, search: Search) -> Rows:
        """Of text that is tokenised as the corpus is."""
        if not self.settled(search).edit_search:
            return self.network.transfer(rows, style, search.beam_size)
        found = self._found(rows, style, search)
        return [applied(row, best.edits) for row, (best,) in zip(rows, found, strict=True)]

    def predict(
        self,
        lines: Iterable[str],
        target_style: int | str,
        beam_size: int = 1,
        detokenize: bool = False,
        strength: float | None = None,
        keep: Iterable[str] = (),
        edit_search: bool | None = None,
    ) -> list[str]:
        """A line in `target_style` for each line given. Unknown words stay as they were typed."""
        search = Search(beam_size, edit_search, strength)
        if keep:
            search = search.needing_edits("keep")
        if not self.settled(search).edit_search:
            style = StyleNames.number(target_style, self._run.settings)
            return self.network.predict(_listed(lines), style, beam_size, detokenize)
        found = self.rewrites(lines, target_style, 1, beam_size, detokenize, strength, keep)
        return [best.text for (best,) in found]

    def rewrites(
        self,
        lines: Iterable[str],
        target_style: int | str,
        num_candidates: int = 1,
        beam_size: int = 1,
        detokenize: bool = False,
        strength: float | None = None,
        keep: Iterable[str] = (),
    ) -> list[list[Rewrite]]:
        """The edit search's best rewrites of each line, the best first."""
        style = StyleNames.number(target_style, self._run.settings)
        search, count = Search(beam_size, True, strength), Controls(num_candidates).num_candidates
        split, known = Tokenizer(self.tokenizer.rule), self.tables.vocabulary.index
        typed = [TypedLine.read(line, split, known) for line in _listed(lines)]
        if unknown := sum(word not in known for line in typed for word in line.words):
            note(f"Unknown words, carried over unchanged: {unknown:,}.")
        phrases = keep.split(",") if isinstance(keep, str) else keep
        kept = {x.casefold() for p in phrases for x in TypedLine.read(p, split, known).words}
        fixed = [
            [name or x.casefold() in kept for x, name in zip(line.words, line.names(), strict=True)]
            for line in typed
        ]
        found = self._found([line.words for line in typed], style, search, count, fixed)
        _report_failures(typed, [each[0] for each in found])
        return [
            [Rewrite(self._text(line, each, detokenize), each.confidence) for each in candidates]
            for line, candidates in zip(typed, found, strict=True)
        ]

    def _text(self, line: TypedLine, found: Found, detokenize: bool) -> str:
        if not detokenize:
            return " ".join(applied(line.words, found.edits))
        text = line.edited(found.edits)
        is_tokenised = len(line.text.split()) == len(line.words)
        return self.tokenizer.join(text.split()) if is_tokenised else text


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise TypeError("predict takes a list of lines, not one string.")
    return list(lines)


def _report_failures(lines: list[TypedLine], best: list[Found]) -> None:
    numbered = [
        (n, x) for n, (x, line) in enumerate(zip(best, lines, strict=True), 1) if line.words
    ]
    failed = [(n, x) for n, x in numbered if x.had_style and not x.confidence]
    kinds = {
        "Left alone, with no style found to change": [n for n, x in numbered if not x.had_style],
        "Left unchanged, with no good rewrite found": [n for n, x in failed if not x.edits],
        "Rewritten only in part": [n for n, x in failed if x.edits],
        "Rewritten, but probably not well": [n for n, x in numbered if 0 < x.confidence < 0.5],
    }
    for kind, numbers in kinds.items():
        note_lines(kind, numbers)
