"""A trained run: rewrites raw lines by its network alone, or by small edits."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import Tokenizer, chunks_of
from fm_gan_tf.messages import note_lines
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.typed_line import TypedLine
from fm_gan_tf.style_transfer.edits.edit import applied
from fm_gan_tf.style_transfer.edits.editor import LineEditor
from fm_gan_tf.style_transfer.edits.ranking import Found
from fm_gan_tf.style_transfer.edits.stored import load_editor
from fm_gan_tf.style_transfer.infill import stored as infill
from fm_gan_tf.style_transfer.settings import (
    INFILL,
    Controls,
    Search,
    StyleNames,
    needs_the_edit_search,
)
from fm_gan_tf.style_transfer.transferrer import Transferrer, note_unknown_words


class Rewrite(NamedTuple):
    text: str
    confidence: float  # The probability that it is a good rewrite; 0 if nothing was changed.


class Predictor:
    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._is_infill = run.config["method"] == INFILL
        self.tokenizer = Tokenizer(**run.config["facts"]["tokenizer"])
        if self._is_infill:
            editor = infill.load_editor(run)
            self.editor = editor
            self.model = editor.reader.model.backbone
        else:
            self.network = Transferrer.of_run(run)
            self.model = self.network.model

    @functools.cached_property
    def editor(self) -> LineEditor:
        """Our own network can do without one, so it is loaded only when it is needed."""
        return load_editor(self._run)

    def _found(
        self,
        rows: Rows,
        style: int,
        search: Search,
        count: int = 1,
        fixed: list[list[bool]] | None = None,
    ) -> list[list[Found]]:
        assert search.strength is not None
        if self._is_infill:
            return self.editor(rows, style, search.strength, count, fixed)
        suggest = functools.partial(self.network.transfer, beam_size=search.beam_size)
        return self.editor(rows, style, search.strength, count, fixed, suggest)

    def transfer(self, rows: Rows, style: int, search: Search) -> Rows:
        """Rewrites text that is tokenised as the corpus is."""
        search = search.settled(self._run.settings)
        if not search.edit_search:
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
        if Search(beam_size, edit_search, strength).settled(self._run.settings).edit_search:
            found = self.rewrites(lines, target_style, 1, beam_size, detokenize, strength, keep)
            return [best.text for (best,) in found]
        if keep:
            raise needs_the_edit_search("keep")
        style = StyleNames.number(target_style, self._run.settings)
        return self.network.predict(_listed(lines), style, beam_size, detokenize)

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
        """The best rewrites of each line, the best first."""
        style = StyleNames.number(target_style, self._run.settings)
        search = Search(beam_size, True, strength).settled(self._run.settings)
        count = Controls(num_candidates).num_candidates
        typed = [self._read(line) for line in _listed(lines)]
        rows = [line.words for line in typed]
        note_unknown_words(rows, self.editor.tables.vocabulary.index)
        fixed = self._fixed(typed, keep)
        found = self._found(rows, style, search, count, fixed)
        unread = list(map(self.editor.has_unread_emoji, rows, fixed))
        _report_failures(rows, [candidates[0] for candidates in found], unread)
        rewrites = []
        for line, candidates in zip(typed, found, strict=True):
            rewrites.append([self._rewrite(line, each, detokenize) for each in candidates])
        return rewrites

    def _read(self, line: str) -> TypedLine:
        keeping_case = Tokenizer(self.tokenizer.rule)
        return TypedLine.read(line, keeping_case, self.editor.tables.vocabulary.index)

    def _fixed(self, lines: list[TypedLine], keep: Iterable[str]) -> list[list[bool]]:
        """Which words of each line are names, or are among those to `keep`."""
        phrases = keep.split(",") if isinstance(keep, str) else keep
        kept: set[str] = set()
        for phrase in phrases:
            kept.update(word.casefold() for word in self._read(phrase).words)
        fixed = []
        for line in lines:
            words = zip(line.words, line.names(), strict=True)
            fixed.append([is_name or word.casefold() in kept for word, is_name in words])
        return fixed

    def _rewrite(self, line: TypedLine, found: Found, detokenize: bool) -> Rewrite:
        text = line.edited(found.edits)
        if detokenize:
            was_typed_as_tokens = len(line.text.split()) == len(line.words)
            if was_typed_as_tokens:
                text = self.tokenizer.join(chunks_of(text))
        elif "\n" in text:
            text = "\n".join(" ".join(self._read(part).words) for part in text.split("\n"))
        else:
            text = " ".join(applied(line.words, found.edits))
        return Rewrite(text, found.confidence)


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise TypeError("predict takes a list of lines, not one string.")
    return list(lines)


def _report_failures(rows: Rows, best: list[Found], have_emoji: list[bool]) -> None:
    styleless = []
    with_emoji = []
    unchanged = []
    partial = []
    doubtful = []
    for number, (row, found) in enumerate(zip(rows, best, strict=True), 1):
        if not row:
            continue
        if not found.had_style:
            styleless.append(number)
        elif have_emoji[number - 1]:
            with_emoji.append(number)
        elif not found.edits:
            unchanged.append(number)
        elif not found.confidence:
            partial.append(number)
        elif found.confidence < 0.5:
            doubtful.append(number)
    note_lines("Left alone, with no style found to change", styleless)
    note_lines("Left unchanged, with no good rewrite found", unchanged)
    note_lines("Left unchanged, as an emoji may contradict a rewrite (see --keep)", with_emoji)
    note_lines("Rewritten only in part", partial)
    note_lines("Rewritten, but probably not well", doubtful)
