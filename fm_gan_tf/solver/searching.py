"""Runs the search on one cipher, with a progress bar, and reports its best reading."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from tqdm import tqdm

from fm_gan_tf.messages import note
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import Layout
from fm_gan_tf.solver.config import SolveSettings
from fm_gan_tf.solver.counts import MIN_WORDS, Counts
from fm_gan_tf.solver.keywords import Vigenere
from fm_gan_tf.solver.kinds import Homophonic, Substitution
from fm_gan_tf.solver.language import Language, english, language_of
from fm_gan_tf.solver.mending import Splice, turned
from fm_gan_tf.solver.reading import Reading, polish, unsettled
from fm_gan_tf.solver.search import Outcome, Search
from fm_gan_tf.solver.solution import SOLVED, Solution

_BAR = "Searching {bar:20} {n:.0f} of at most {total:g} s{postfix}"
_LONGEST_DOUBTED = 5000  # symbols; a longer text settles its letters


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


def search(
    layout: Layout,
    plain_text: str | None,
    settings: SolveSettings,
    progress: bool,
    clock: Callable[[], float],
) -> Solution:
    language, limit = (
        english() if plain_text is None else language_of(plain_text),
        settings.time_limit,
    )
    searching = Search(layout.ciphers(), language, settings.seed, layout, clock)
    _compile()
    hidden = None if progress else True  # None shows the bar on a terminal only
    with tqdm(total=limit, bar_format=_BAR, leave=False, delay=0.5, disable=hidden) as bar:

        def show(seconds: float, best: Outcome | None) -> None:
            if best:
                bar.set_postfix_str(f"best so far: {best.reading.spelled[:30]}", refresh=False)
            bar.update(min(seconds, limit) - bar.n)

        splice = searching.run(limit, show)
    parts, doubts = _described(splice)
    # A heading was never enciphered, so the cipher's key is that of a later part.
    main = next((part for part in parts if part["key"] != 0), parts[0])
    return Solution(
        layout.fill(splice.spelled),
        main["kind"],
        main["key"],
        splice.confidence,
        splice.confidence >= SOLVED,
        searching.seconds,
        searching.out_of_time,
        splice.broken
        and " to ".join(layout.place(x) for x in (splice.broken[0], splice.broken[1] - 1)),
        tuple(parts[1:]),
        tuple(dict.fromkeys(doubts)),
    )


def _described(splice: Splice) -> tuple[list[dict[str, Any]], list[str]]:
    parts, doubts = [], []
    for (start, end), (_, whole) in zip(splice.spans, splice.parts, strict=True):
        kind = whole.kind.on(splice.cipher.part(start, end)) if len(splice) > 1 else whole.kind
        key, place = turned(whole, start), splice.layout.place(start)
        parts.append({"place": place, "kind": kind.name, "key": kind.describe(key)})
        if end - start <= _LONGEST_DOUBTED and splice.confidence >= SOLVED:
            doubts += unsettled(Reading(kind, key), splice.layout.is_prose[start:end])
    return parts, doubts
