"""From a cipher's text to its solution, for the command line and for Python."""

import dataclasses
import functools
import json
import pkgutil
import time
from collections.abc import Callable
from typing import Any

from fm_gan_tf import storage
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import note
from fm_gan_tf.solver import notations, quick
from fm_gan_tf.solver.alphabets import alphabets_of
from fm_gan_tf.solver.ciphertext import Layout
from fm_gan_tf.solver.config import SolveFiles, SolveSettings
from fm_gan_tf.solver.counts import Counts
from fm_gan_tf.solver.solution import Solution

_SEARCH = "fm_gan_tf.solver.searching:search"  # Numba takes seconds to load


@functools.lru_cache(maxsize=2)
def _language(plain_text: str | None) -> tuple[quick.Words, list[str]]:
    counts = Counts.english() if plain_text is None else Counts.of(plain_text)
    return quick.Words(counts), alphabets_of(plain_text or "") or [counts.alphabet]


def solve(
    cipher: str,
    plain_text: str | None,
    settings: SolveSettings,
    progress: bool = False,
    clock: Callable[[], float] = time.monotonic,
) -> Solution:
    words, rings = _language(plain_text)
    heading, text = quick.without_heading(cipher, words)
    decoded = None if settings.symbols else notations.decode(text, rings[-1], words.known_share)
    unit = "letters" if decoded else settings.symbols or notations.symbols_of(text)
    blank = "\n" * heading.count("\n")  # so that places count the heading's lines
    layout = Layout.of(blank + (decoded.text if decoded else text), unit, "".join(rings))
    first = layout.ciphers()[0]
    quickly = (quick.read(layout, first, ring, words) for ring in rings[::-1] if unit == "letters")
    found = next(filter(None, quickly), None) or pkgutil.resolve_name(_SEARCH)(
        layout, plain_text, settings, progress, clock
    )
    found = dataclasses.replace(found, text=heading + found.text.removeprefix(blank))
    return _in_notation(found, decoded) if decoded else found


def _in_notation(found: Solution, decoded: notations.Decoded) -> Solution:
    if found.key == 0:
        return dataclasses.replace(found, kind=decoded.notation, key=None)

    def written(letter: str) -> str:
        return decoded.signs.get(letter, letter)

    key = (
        {written(x): y for x, y in found.key.items()} if isinstance(found.key, dict) else found.key
    )
    kind, doubts = f"{found.kind} in {decoded.notation}", tuple(map(written, found.unsettled))
    return dataclasses.replace(found, kind=kind, key=key, unsettled=doubts)


def _show_key(key: Any) -> str:
    if isinstance(key, list) and isinstance(key[0], dict):
        return "".join(f"\n  phase {i}: {_show_key(phase)}" for i, phase in enumerate(key))
    return " ".join(map("=".join, key.items())) if isinstance(key, dict) else str(key)


def _verdict(solution: Solution, files: SolveFiles) -> str:
    confidence = f"confidence {min(solution.confidence, 0.99):.0%}"
    if solution.solved:
        key = "" if solution.key is None else f" Key: {_show_key(solution.key)}"
        lines = [f"Solved, with {confidence}. Kind: {solution.kind}.{key}"]
        lines += [
            f"From {x['place']}: {x['kind']}, key {_show_key(x['key'])}" for x in solution.changes
        ]
        if solution.unsettled:
            lines.append(
                f"The text does not settle the meaning of: {', '.join(solution.unsettled)}."
            )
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
    plain = "\n".join(reader.lines(files.plain_file, "plain_file")) if files.plain_file else None
    for path in filter(None, (files.output_file, files.report_file)):
        storage.check_not_input(storage.path_of(path))  # before the search, which takes a while
    solution = solve(cipher, plain, settings, progress=True)
    write_lines(files.output_file, [solution.text])
    note(_verdict(solution, files))
    if files.report_file:
        report = json.dumps(dataclasses.asdict(solution), indent=1, ensure_ascii=False)
        write_lines(files.report_file, [report])
