"""Counts of symbols and windows at each position of a sentence. They assume no period."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences


class PositionCounts:
    """One side's training text. The ids that occur have slots, and slot `size` is padding."""

    def __init__(self, text: Sentences, length: int, window: int, rarity: float) -> None:
        matrix = text.padded(length)[np.argsort(-text.lengths, kind="stable")]
        self.ids = np.setdiff1d(matrix, [PAD])
        self.size = len(self.ids)
        self._window = window
        slots = np.where(matrix == PAD, self.size, np.searchsorted(self.ids, matrix))
        counts = np.stack([np.bincount(column, minlength=self.size + 1) for column in slots.T])
        self.reach = counts[:, :-1].sum(1)  # The sentences that have a token at each position.
        # Variables, since XLA would compile a constant of this size into the step.
        self.counts = tf.Variable(counts[:, :-1].astype(np.float32), trainable=False)
        # Longest first. TensorFlow would keep an int32 variable on the host, out of XLA's reach.
        self.sentences = tf.Variable(matrix.astype(np.int64), trainable=False)

        # A window starts at each token, but none may run past the last position.
        positions, rows = np.nonzero(slots.T[: length - window + 1] < self.size)
        counts[:, -1] = -np.diff(self.reach, prepend=self.reach[0])  # Sentences that just ended.
        weights = self._weights(slots, counts, rows, positions, rarity)
        self._slots = tf.constant(slots.ravel(), tf.int32)
        self._starts = tf.constant(rows * length + positions, tf.int32)
        # Each position's windows add up to 1, so those of position p lie between p and p + 1.
        self._totals = tf.constant(np.cumsum(weights / np.bincount(positions, weights)[positions]))

    def _weights(
        self,
        slots: np.ndarray,
        counts: np.ndarray,
        rows: np.ndarray,
        positions: np.ndarray,
        rarity: float,
    ) -> np.ndarray:
        """The chance of each window, which starts in one of `rows` at one of `positions`.

        By count alone, a batch would be mostly the commonest words. Discounting them reads only
        frequencies, which the true key preserves, so both sides still match under it.
        """
        discounts = -rarity / 2 * np.log(np.maximum(counts, 1))
        log_weights = np.zeros(len(rows))
        inside = np.ones(len(rows), bool)  # Of the padding, only the first slot counts.
        kinds = positions  # Windows of one kind have the same position and symbols.
        for offset in range(self._window):
            symbols = slots[rows, positions + offset]
            log_weights += inside * discounts[positions + offset, symbols]
            inside = symbols < self.size
            _, kinds = np.unique(kinds * (self.size + 1) + symbols, return_inverse=True)
        # Discounted by their symbols alone, `? ?`, `! !` and `; ;` would weigh the same, and
        # nothing would tell those marks apart. So a window's own count enters too.
        return np.exp(log_weights) * np.bincount(kinds)[kinds] ** -rarity

    def windows(self, positions: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
        """Slots [batch, window]: for each of `positions`, a window that starts there."""
        # The last term keeps a draw of 0 out of the position before, despite rounding.
        point = tf.cast(positions, tf.float64) + tf.cast(uniform, tf.float64) + 2.0**-24
        starts = tf.gather(self._starts, tf.searchsorted(self._totals, point))
        return tf.gather(self._slots, starts[:, None] + tf.range(self._window))
