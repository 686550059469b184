"""From a cipher's text to its solution, for the command line and for Python."""

import dataclasses
import functools
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from tqdm import tqdm

from fm_gan_tf import storage
from fm_gan_tf.data.text_files import TextReader, write_lines
from fm_gan_tf.messages import note
from fm_gan_tf.tasks.decipher.settings import SolveFiles, SolveSettings
from fm_gan_tf.tasks.decipher.solver import kernels
from fm_gan_tf.tasks.decipher.solver.ciphertext import Layout
from fm_gan_tf.tasks.decipher.solver.confidence import SOLVED
from fm_gan_tf.tasks.decipher.solver.counts import MIN_WORDS, Counts
from fm_gan_tf.tasks.decipher.solver.kinds import Homophonic, Substitution, Vigenere
from fm_gan_tf.tasks.decipher.solver.language import Language, english, language_of
from fm_gan_tf.tasks.decipher.solver.search import Outcome, Reading, Search, polish

_BAR = "Searching {bar:20} {n:.0f} of at most {total:g} s{postfix}"


@dataclasses.dataclass(frozen=True)
class Solution:
    text: str  # the best reading, in the cipher's own layout
    kind: str
    key: Any
    confidence: float
    solved: bool
    seconds: float  # of searching
    out_of_time: bool


@functools.cache
def _compile() -> None:
    """Runs every kernel on a toy language, so that compiling takes none of a search's time."""
    toy = Language(Counts.of("\u03b4\u03bb \u03bb\u03bb " * MIN_WORDS))
    if kernels.build_trie.stats.cache_misses:
        note("Compiling the search. This takes some seconds, and is needed only once.")
    cipher = Layout.of(toy.alphabet * 3, "letters", toy.alphabet).ciphers()[0]
    stop = np.zeros(1, np.uint8)
    for kind in (each(cipher, toy) for each in (Vigenere, Substitution, Homophonic)):
        polish(Reading(kind, kind.attempt(1, np.random.default_rng(0), stop)), stop)


def solve(
    cipher: str,
    plain_text: str | None,
    settings: SolveSettings,
    progress: bool = False,
    clock: Callable[[], float] = time.monotonic,
) -> Solution:
    language = english() if plain_text is None else language_of(plain_text)
    layout = Layout.of(cipher, settings.symbols, language.alphabet)
    search, limit = Search(layout.ciphers(), language, settings.seed, clock), settings.time_limit
    _compile()
    hidden = None if progress else True  # None shows the bar on a terminal only
    with tqdm(total=limit, bar_format=_BAR, leave=False, delay=0.5, disable=hidden) as bar:

        def show(seconds: float, best: Outcome | None) -> None:
            if best:
                bar.set_postfix_str(f"best so far: {best.reading.spelled[:30]}", refresh=False)
            bar.update(min(seconds, limit) - bar.n)

        outcome = search.run(limit, show)
    reading = outcome.reading
    return Solution(
        layout.fill(reading.spelled),
        reading.kind.name,
        reading.kind.describe(reading.key),
        outcome.confidence,
        outcome.confidence >= SOLVED,
        search.seconds,
        search.out_of_time,
    )


def _show_key(key: Any) -> str:
    if isinstance(key, list):
        return "".join(f"\n  phase {i}: {_show_key(phase)}" for i, phase in enumerate(key))
    return " ".join(map("=".join, key.items())) if isinstance(key, dict) else str(key)


def _verdict(solution: Solution, cipher: str, files: SolveFiles, settings: SolveSettings) -> str:
    confidence = f"confidence {min(solution.confidence, 0.99):.0%}"
    if solution.solved:
        return f"Solved, with {confidence}. Kind: {solution.kind}. Key: {_show_key(solution.key)}"
    lines = [f"Not solved ({confidence}). The reading is only the best guess, and likely wrong."]
    signs = "".join(cipher.split())
    if settings.symbols == "letters" and sum(map(str.isalpha, signs)) < 0.85 * len(signs):
        lines.append(
            "If its other signs stand for letters too, use --symbols=characters or tokens."
        )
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
    note(_verdict(solution, cipher, files, settings))
    if files.report_file:
        report = json.dumps(dataclasses.asdict(solution), indent=1, ensure_ascii=False)
        write_lines(files.report_file, [report])
