"""From a cipher's text to its solution, for the command line and for Python."""

import dataclasses
import functools
import json
import pkgutil
import time
from collections.abc import Callable
from typing import Any

from fm_gan_tf import privacy, storage
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import note
from fm_gan_tf.solver import notations, quick
from fm_gan_tf.solver.alphabets import alphabets_of
from fm_gan_tf.solver.config import SolveFiles, SolveSettings
from fm_gan_tf.solver.counts import Counts
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.solution import Solution
from fm_gan_tf.solver.words import Words

_SEARCH = "fm_gan_tf.solver.searching:search"  # Numba takes seconds to load, so this waits.
_MOST_SHOWN_CONFIDENCE = 0.99


@functools.lru_cache(maxsize=2)
def _language(plain_text: str | None) -> tuple[Words, list[str]]:
    """Its words, and the alphabets that a key may go round."""
    counts = Counts.english() if plain_text is None else Counts.of(plain_text)
    return Words(counts), alphabets_of(plain_text or "") or [counts.alphabet]


def solve(
    cipher: str,
    plain_text: str | None,
    settings: SolveSettings,
    progress: bool = False,
    clock: Callable[[], float] = time.monotonic,
) -> Solution:
    words, rings = _language(plain_text)
    heading, text = words.split_heading(cipher)
    decoded = None
    if not settings.symbols:
        decoded = notations.decode(text, rings[-1], words.known_share)
    if decoded:
        text = decoded.text
        unit = "letters"
    else:
        unit = settings.symbols or notations.symbols_of(text)

    # Blank lines stand in for the heading, so that the places in the report count its lines.
    blank_lines = "\n" * heading.count("\n")
    layout = Layout.of(blank_lines + text, unit, "".join(rings))
    found = _read_quickly(layout, rings, words)
    if found is None:
        search = pkgutil.resolve_name(_SEARCH)
        found = search(layout, plain_text, settings, progress, clock)
    found = dataclasses.replace(found, text=heading + found.text.removeprefix(blank_lines))
    return _in_notation(found, decoded) if decoded else found


def _read_quickly(layout: Layout, rings: list[str], words: Words) -> Solution | None:
    for ring in reversed(rings):
        found = quick.read(layout, ring, words)
        if found:
            return found
    return None


def _in_notation(found: Solution, decoded: notations.Decoded) -> Solution:
    """Names the symbols as the user wrote them."""
    if found.key == 0:
        return dataclasses.replace(found, kind=decoded.notation, key=None)

    def written(symbol: str) -> str:
        return decoded.signs.get(symbol, symbol)

    key = found.key
    if isinstance(key, dict):
        key = {written(symbol): letter for symbol, letter in key.items()}
    return dataclasses.replace(
        found,
        kind=f"{found.kind} in {decoded.notation}",
        key=key,
        unsettled=tuple(map(written, found.unsettled)),
    )


def _show_key(key: Any) -> str:
    if isinstance(key, dict):
        return " ".join(f"{symbol}={letter}" for symbol, letter in key.items())
    if isinstance(key, list) and isinstance(key[0], dict):
        return "".join(f"\n  phase {number}: {_show_key(each)}" for number, each in enumerate(key))
    return str(key)


def _verdict(solution: Solution, files: SolveFiles) -> str:
    confidence = f"confidence {min(solution.confidence, _MOST_SHOWN_CONFIDENCE):.0%}"
    if solution.solved:
        key = "" if solution.key is None else f" Key: {_show_key(solution.key)}"
        lines = [f"Solved, with {confidence}. Kind: {solution.kind}.{key}"]
        for part in solution.changes:
            lines.append(f"From {part['place']}: {part['kind']}, key {_show_key(part['key'])}")
        if solution.unsettled:
            symbols = ", ".join(solution.unsettled)
            lines.append(f"The text does not settle the meaning of: {symbols}.")
        return "\n".join(lines)
    lines = [f"Not solved ({confidence}). The reading is only the best guess."]
    if solution.breaks:
        lines.append(f"It makes no sense from {solution.breaks}.")
    if not files.plain_file:
        lines.append("If it does not hide English, give a book in its language as --plain_file.")
    if solution.out_of_time:
        lines.append("The search ran out of time; a longer --time_limit may help.")
    return "\n".join(lines)


def solve_file(files: SolveFiles, reader: TextReader, settings: SolveSettings) -> None:
    cipher = "\n".join(reader.lines(files.input_file, "input_file"))
    plain = None
    if files.plain_file:
        plain = "\n".join(reader.lines(files.plain_file, "plain_file"))
    # The search takes a while, so a bad output is refused first.
    for path in (files.output_file, files.report_file):
        if path:
            privacy.check_not_input(storage.path_of(path))
    solution = solve(cipher, plain, settings, progress=True)
    write_lines(files.output_file, [solution.text])
    note(_verdict(solution, files))
    if files.report_file:
        report = json.dumps(dataclasses.asdict(solution), indent=1, ensure_ascii=False)
        write_lines(files.report_file, [report])
