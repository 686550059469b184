"""Shows the key that a decipherment amounts to, as a table and as a heat map."""

import dataclasses
from typing import Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.reports.figures import new_figure, to_png
from fm_gan_tf.tasks.decipher.data.problem import Alphabets
from fm_gan_tf.tasks.decipher.decipherer import spell

_PHASES_DRAWN = 4
_SYMBOLS_DRAWN = 100


def _ranks(counts: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-counts, kind="stable"))


@dataclasses.dataclass(frozen=True)
class Readings:
    """How often each cipher symbol, in each phase, was read as each plain one."""

    entries: np.ndarray  # [n, (phase, cipher, plain)]
    counts: np.ndarray
    period: int
    right: np.ndarray | None = None  # how many of each entry's readings, if the truth is known

    @classmethod
    def count(
        cls, cipher: Sentences, guess: Sentences, period: int, truth: Sentences | None = None
    ) -> Self:
        columns = (cipher.positions % period, cipher.ids, guess.ids)
        shape = [int(column.max()) + 1 for column in columns]
        codes, entries = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
        right = None if truth is None else np.bincount(entries, guess.ids == truth.ids)
        return cls(np.stack(np.unravel_index(codes, shape), 1), np.bincount(entries), period, right)

    def table(self, alphabets: Alphabets) -> str:
        """Tab-separated: the commonest reading of each symbol, commonest symbols first."""
        rows: dict[tuple[int, int], list[object]] = {}
        for i in np.lexsort((-self.counts, self.entries[:, 0])):
            phase, cipher, plain = self.entries[i].tolist()
            reading = [alphabets.cipher.tokens[cipher], *spell([plain], alphabets.plain.tokens)]
            rows.setdefault((phase, cipher), [phase, *reading, self.counts[i]])
        return to_csv([("phase", "cipher", "plain", "count"), *rows.values()], "\t")

    def heat_map(self, plain_counts: np.ndarray) -> bytes:
        """Both axes go by frequency. Any key that matches frequencies lies along the diagonal,
        so only colour shows whether it is right."""
        drawn = min(self.period, _PHASES_DRAWN)
        figure, plain_ranks = new_figure(3.2 * drawn + 1, 3.5), _ranks(plain_counts)
        panels = figure.subplots(1, drawn, squeeze=False, sharey=True)[0]
        side = min(_SYMBOLS_DRAWN, int(np.count_nonzero(plain_counts)))
        colours, label = (
            {"cmap": "Greys", "vmin": 0, "vmax": 1},
            "share of readings (truth unknown)",
        )
        if self.right is not None:
            colours, label = {"cmap": "RdBu", "vmin": -1.3, "vmax": 1.3}, "red: wrong; blue: right"
        for phase, axes in enumerate(panels):
            chosen = self.entries[:, 0] == phase
            (_, cipher, plain), counts = self.entries[chosen].T, self.counts[chosen]
            totals = np.bincount(cipher, counts)
            rows, columns = _ranks(totals)[cipher], plain_ranks[plain]
            shown, shares = (rows < side) & (columns < side), np.zeros((side, side))
            title, signs = f"phase {phase}", np.ones(len(counts))
            if self.right is not None:
                signs = np.where(2 * self.right[chosen] > counts, 1, -1)
                title += f": {self.right[chosen].sum() / max(counts.sum(), 1):.1%} right"
            shares[rows[shown], columns[shown]] = (signs * counts / totals[cipher])[shown]
            image = axes.imshow(shares, interpolation="nearest", **colours)
            axes.set(title=title, xlabel="plain symbol, by frequency")
        panels[0].set_ylabel("cipher symbol, by frequency")
        figure.colorbar(
            image,
            ax=panels,
            label=label,
            shrink=0.8,
            ticks=[-1, 0, 1],
            format=lambda x, _: f"{abs(x):.0%}",
        )
        return to_png(figure)
