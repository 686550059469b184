"""Pictures of a decipherment: its key, its errors, and the positions that act alike."""

import dataclasses
from typing import Any, Self

import numpy as np

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.reports.figures import new_figure, to_png

_PHASES_DRAWN = 4
_SYMBOLS_DRAWN = 100
_POSITIONS_SCORED = 100
_POSITIONS_COMPARED = 40


def _figure(width: float, height: float, right: float) -> Any:
    """Sizes are in inches. The margins are fixed, since fitting them would draw it twice."""
    figure = new_figure(width, height)
    figure.set_layout_engine(None)
    figure.subplots_adjust(
        left=0.7 / width, right=1 - right / width, bottom=0.55 / height, top=1 - 0.3 / height
    )
    return figure


def _ranks(counts: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-counts, kind="stable"))


@dataclasses.dataclass(frozen=True)
class Readings:
    """How often each cipher symbol, in each phase, was read as each plain one."""

    entries: np.ndarray  # [n, (phase, cipher, plain)]
    counts: np.ndarray
    period: int
    right: np.ndarray | None = None  # How many of each entry's readings, if the truth is known.

    @classmethod
    def count(
        cls, cipher: Sentences, guess: Sentences, period: int, truth: Sentences | None = None
    ) -> Self:
        columns = (cipher.positions % period, cipher.ids, guess.ids)
        shape = [int(column.max()) + 1 for column in columns]
        codes, entries = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
        right = None if truth is None else np.bincount(entries, guess.ids == truth.ids)
        return cls(np.stack(np.unravel_index(codes, shape), 1), np.bincount(entries), period, right)

    def key(self, symbols: int) -> np.ndarray:
        """The commonest reading of each symbol, [period, symbols]."""
        key = np.full((self.period, symbols), PAD)
        order = np.argsort(self.counts, kind="stable")  # The commonest is written last.
        for phase, cipher, plain in self.entries[order].tolist():
            key[phase, cipher] = plain
        return key

    def heat_map(self, plain_counts: np.ndarray) -> bytes:
        """A panel for each phase. Both axes go by frequency.

        Any key that matches frequencies lies along the diagonal, so only colour shows whether it
        is right.
        """
        drawn = min(self.period, _PHASES_DRAWN)
        figure = _figure(3.2 * drawn + 1, 3.5, right=0.35)
        panels = figure.subplots(1, drawn, squeeze=False, sharey=True)[0]
        if self.right is None:
            colours = {"cmap": "Greys", "vmin": 0, "vmax": 1}
            label = "share of readings (truth unknown)"
        else:
            colours = {"cmap": "RdBu", "vmin": -1.3, "vmax": 1.3}
            label = "red: wrong; blue: right"
        for phase, axes in enumerate(panels):
            image = axes.imshow(
                self._shares(phase, plain_counts), interpolation="nearest", **colours
            )
            axes.set(title=self._title(phase), xlabel="plain symbol, by frequency")
        panels[0].set_ylabel("cipher symbol, by frequency")
        figure.colorbar(
            image,
            ax=panels,
            label=label,
            shrink=0.8,
            fraction=0.8 / figure.get_figwidth(),
            pad=0.02,
            ticks=[-1, 0, 1],
            format=lambda x, _: f"{abs(x):.0%}",
        )
        return to_png(figure)

    def _shares(self, phase: int, plain_counts: np.ndarray) -> np.ndarray:
        """Each reading's share of its cipher symbol, made negative if it is mostly wrong."""
        chosen = self.entries[:, 0] == phase
        _, cipher, plain = self.entries[chosen].T
        counts = self.counts[chosen]
        totals = np.bincount(cipher, counts)
        values = counts / totals[cipher]
        if self.right is not None:
            values *= np.where(2 * self.right[chosen] > counts, 1, -1)
        size = min(_SYMBOLS_DRAWN, int(np.count_nonzero(plain_counts)))
        rows = _ranks(totals)[cipher]
        columns = _ranks(plain_counts)[plain]
        shown = (rows < size) & (columns < size)
        shares = np.zeros((size, size))
        shares[rows[shown], columns[shown]] = values[shown]
        return shares

    def _title(self, phase: int) -> str:
        if self.right is None:
            return f"phase {phase}"
        chosen = self.entries[:, 0] == phase
        share = self.right[chosen].sum() / max(self.counts[chosen].sum(), 1)
        return f"phase {phase}: {share:.1%} right"


def accuracy_by_position(guess: Sentences, truth: Sentences) -> bytes:
    tokens = np.bincount(truth.positions)[:_POSITIONS_SCORED]
    right = np.bincount(truth.positions, guess.ids == truth.ids)[:_POSITIONS_SCORED]
    figure = _figure(6.5, 3.2, right=0.2)
    axes = figure.subplots()
    axes.fill_between(
        range(len(tokens)), 100 * tokens / tokens[0], color="0.9", label="lines this long"
    )
    axes.plot(100 * right / tokens, ".-", label="tokens read right")
    axes.set(xlabel="position in the line", ylabel="%", ylim=(0, 102))
    axes.legend(loc="lower left")
    return to_png(figure)


def timing_similarity(vectors: np.ndarray) -> bytes:
    """Positions that share a phase of the key end up alike, which shows as stripes."""
    vectors = vectors[:_POSITIONS_COMPARED]
    vectors = vectors - vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    figure = _figure(4.8, 4, right=0.4)
    axes = figure.subplots()
    image = axes.imshow(vectors @ vectors.T, vmin=-1, vmax=1, cmap="RdBu", interpolation="nearest")
    axes.set(xlabel="position", ylabel="position")
    figure.colorbar(image, label="cosine of G's timing vectors")
    return to_png(figure)
