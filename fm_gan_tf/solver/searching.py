"""Runs the search on one cipher, with a progress bar, and reports its best reading."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from tqdm import tqdm

from fm_gan_tf.messages import note
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.config import SolveSettings
from fm_gan_tf.solver.counts import MIN_WORDS, Counts
from fm_gan_tf.solver.keywords import Vigenere
from fm_gan_tf.solver.language import Language, english, language_of
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.reading import Reading, polish, unsettled
from fm_gan_tf.solver.search import Search
from fm_gan_tf.solver.solution import SOLVED, Solution
from fm_gan_tf.solver.splice import Splice
from fm_gan_tf.solver.substitutions import Homophonic, Substitution

_BAR = "Searching {bar:20} {n:.0f} of at most {total:g} s{postfix}"
_SHOWN_LETTERS = 30
_LONGEST_DOUBTED = 5000  # symbols; a longer text settles its letters


@functools.cache
def _compile() -> None:
    """Runs every kernel on a toy language, so that compiling takes none of a search's time."""
    # Its two letters are not Latin ones, or its alphabet would have all 26 and large tables.
    toy = Language(Counts.of("\u03b4\u03bb \u03bb\u03bb " * MIN_WORDS))
    if kernels.build_trie.stats.cache_misses:
        note("Compiling the search. This takes some seconds, and is needed only once.")
    cipher = Layout.of(toy.alphabet * 3, "letters", toy.alphabet).ciphers[0]
    stop = np.zeros(1, np.uint8)
    for kind in (Vigenere(cipher, toy), Substitution(cipher, toy), Homophonic(cipher, toy)):
        key = kind.attempt(1, np.random.default_rng(0), stop)
        polish(Reading(kind, key), stop)


def search(
    layout: Layout,
    plain_text: str | None,
    settings: SolveSettings,
    progress: bool,
    clock: Callable[[], float],
) -> Solution:
    language = english() if plain_text is None else language_of(plain_text)
    limit = settings.time_limit
    _compile()
    hidden = None if progress else True  # None shows the bar on a terminal only.
    with tqdm(total=limit, bar_format=_BAR, leave=False, delay=0.5, disable=hidden) as bar:

        def show(seconds: float, best: Reading | None) -> None:
            if best:
                bar.set_postfix_str(f"best so far: {best.spelled[:_SHOWN_LETTERS]}", refresh=False)
            bar.update(min(seconds, limit) - bar.n)

        searcher = Search(layout, language, settings.seed, limit, clock, show)
        splice = searcher.run()

    parts, doubts = _described(splice)
    # A heading was never enciphered, so the cipher's key is that of a later part.
    main = next((part for part in parts if part["key"] != 0), parts[0])
    breaks = None
    if splice.broken:
        start, end = splice.broken
        breaks = f"{layout.place(start)} to {layout.place(end - 1)}"
    return Solution(
        text=layout.fill(splice.spelled),
        kind=main["kind"],
        key=main["key"],
        confidence=splice.confidence,
        solved=splice.confidence >= SOLVED,
        seconds=searcher.threads.seconds,
        out_of_time=searcher.threads.out_of_time,
        breaks=breaks,
        changes=tuple(parts[1:]),
        unsettled=tuple(dict.fromkeys(doubts)),
    )


def _described(splice: Splice) -> tuple[list[dict[str, Any]], list[str]]:
    """Each part's place, kind and key; and the symbols that the text does not settle."""
    parts = []
    doubts = []
    for reading, start, end in splice.pieces:
        kind = reading.kind
        if len(splice) > 1:
            kind = kind.on(splice.cipher.part(start, end))
        key = reading.turned(start).key
        place = splice.layout.place(start)
        parts.append({"place": place, "kind": kind.name, "key": kind.describe(key)})
        if end - start <= _LONGEST_DOUBTED and splice.confidence >= SOLVED:
            doubts += unsettled(Reading(kind, key), splice.layout.is_prose[start:end])
    return parts, doubts
