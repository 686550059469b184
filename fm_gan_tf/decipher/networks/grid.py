"""CipherGAN's generator on a grid of positions and symbols, judged on windows.

Its convolutions have width 1, so apart from normalisation its output depends only on a token and
its position. A step runs it on every symbol at a stretch of positions. That gives a substitution
table for each position, from which any number of windows can be drawn. No period is assumed.
"""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.data.positions import PositionCounts
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.decipher.networks.settings import GridSettings
from fm_gan_tf.decipher.networks.table import with_padding
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import sample_rows, straight_through

_WINDOW_STARTS = 4  # consecutive positions at which a step's windows start
_FIRST_SHARE = 0.15  # of the steps, which take the first stretch: fewer others cover position 0


def balanced_tables(tables: tf.Tensor) -> tf.Tensor:
    """Brings probabilities [positions, inputs, outputs] near permutations. Rows sum to 1."""
    inputs, outputs = tables.shape[1:]
    spare = max(outputs - inputs, 0) / outputs  # missing rows count as uniform ones
    rows = spare_rows = 1.0
    for _ in range(3):
        columns = 1 / (tf.reduce_sum(tables * rows, 1, keepdims=True) + spare * spare_rows + 1e-12)
        rows = 1 / tf.reduce_sum(tables * columns, 2, keepdims=True)
        spare_rows = 1 / tf.reduce_mean(columns, 2, keepdims=True)
    return tables * rows * columns


def _choose(weights: np.ndarray, rng: Rng) -> tf.Tensor:
    """One index, drawn in proportion to `weights`."""
    totals = tf.constant(np.cumsum(weights) / np.sum(weights), tf.float32)
    return tf.searchsorted(totals, rng.uniform([1]), side="right")[0]


class Tables(NamedTuple):
    """One generator's output on the grid, [positions, inputs, outputs]."""

    probabilities: tf.Tensor  # balanced
    logs: tf.Tensor  # of the probabilities as the generator gives them
    row_weights: tf.Tensor  # [positions, inputs, 1]; they sum to 1
    padding_loss: tf.Tensor  # the cross-entropy of padding staying padding

    def cross_entropy(self, targets: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_sum(targets * self.logs * self.row_weights)


class Grid:
    def __init__(
        self, generators: ResidualGenerators, text: Unpaired, settings: GridSettings
    ) -> None:
        self.generators, self._settings = generators, settings
        self.frequency_weight, self.train_blocks = settings.frequency_weight, settings.train_blocks
        length, window = generators.models[Side.PLAIN].length, settings.window_length
        longest = min(int(getattr(text, side).lengths.max()) for side in Side)
        if window > min(longest, length):
            raise UserError(
                f"--window_length={window} is longer than the text or --network_length."
            )
        if text.cipher.lengths.mean() > length:
            note(
                f"Warning: this generator learns from the first {length} tokens of each line only. "
                "For long lines, use --generator=table."
            )
        self.text = {
            s: PositionCounts(getattr(text, s), length, window, settings.rarity) for s in Side
        }
        self._reach = np.minimum(*(counts.reach for counts in self.text.values()))
        self._starts = min(_WINDOW_STARTS, longest, length - window + 1)
        self._stretch = self._starts + window - 1

    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset:
        # A stretch is drawn by the number of its last windows.
        chances = self._reach[
            self._starts - 1 : len(self._reach) - self._settings.window_length + 1
        ]
        chances = (1 - _FIRST_SHARE) * chances / chances.sum()
        chances[0] += _FIRST_SHARE

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            rng, offsets = Rng(seed, number), tf.range(size) * self._starts // size
            start = _choose(chances, rng.named("start"))
            # One more position, often a late one, meets the frequency term but no critic.
            # It keeps positions that few sentences reach from drifting.
            extra = _choose(self._reach**0.25, rng.named("extra"))
            positions = tf.concat([start + tf.range(self._stretch), [extra]], 0)
            batch = {"positions": tf.tile(positions[None], [size, 1]), "offsets": offsets}
            for side, text in self.text.items():
                batch[side.value] = text.windows(start + offsets, rng.named(side).uniform([size]))
            return batch

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def counts(self, side: Side, positions: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.text[side].counts, positions)

    def evidence(self, positions: tf.Tensor) -> tf.Tensor:
        """The step's weight. A late stretch has few tokens, so its gradient is mostly chance."""
        tokens = tf.reduce_sum(self.counts(Side.CIPHER, positions)[0])
        return tf.sqrt(tokens / float(self.text[Side.CIPHER].reach[0]))

    def tables(self, into: Side, positions: tf.Tensor, rng: Rng, deep: bool) -> Tables:
        """The last of `positions` is the extra one."""
        source, counts = self.text[into.other], self.counts(into.other, positions)
        # A real sentence that reaches the stretch sets the normalisation.
        place = rng.shared().named(f"sentence/{into}").uniform([1])[0] * tf.reduce_sum(counts[0])
        sentence = tf.gather(source.sentences, tf.cast(place, tf.int32))
        grid, own = self.generators.models[into].grid_logits(
            sentence, positions, source.ids, self.text[into].ids, deep
        )
        logs = tf.nn.log_softmax(grid)[..., : self.text[into].size]
        padding = tf.cast(sentence == PAD, tf.float32) * tf.nn.log_softmax(own)[:, PAD]
        # The extra position's few tokens say little but which symbols are commonest.
        extra = counts[-1:] * tf.math.rsqrt(tf.reduce_max(counts[-1]))
        rows = tf.concat([tf.sqrt(counts[:-1]), extra], 0)[..., None]
        probabilities = balanced_tables(tf.exp(logs))
        return Tables(probabilities, logs, rows / tf.reduce_sum(rows), -tf.reduce_mean(padding))

    def frequency_match(self, positions: tf.Tensor) -> tf.Tensor:
        """Tables that pair symbols of like frequency, by each position's own counts."""
        smoothed = (self.counts(side, positions) + 0.5 for side in (Side.CIPHER, Side.PLAIN))
        inputs, outputs = (tf.math.log(n / tf.reduce_sum(n, 1, keepdims=True)) for n in smoothed)
        return balanced_tables(tf.nn.softmax(-2 * tf.abs(inputs[:, :, None] - outputs[:, None])))

    def windows(
        self, tables: Tables, vectors: tf.Tensor, batch: Any, rng: Rng
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Real plaintext windows and G's, as a critic's `vectors` for each plain symbol."""
        table, (_, places, width) = with_padding(tables.probabilities[:-1]), vectors.shape
        inputs, outputs = table.shape[1:]
        within = tf.range(self._settings.window_length)
        rows = (batch["offsets"][:, None] + within) * inputs + batch[Side.CIPHER]
        vectors = tf.reshape(vectors, [-1, places * width])

        def look_up(vectors: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.reshape(vectors, [-1, width]), rows * places + within % places)

        real = look_up(vectors, batch[Side.PLAIN])
        if not self._settings.hard_samples:
            return real, look_up(table @ vectors, rows)
        drawn = sample_rows(tf.reshape(table, [-1, outputs]), rows, rng.uniform(rows.shape))
        expected = look_up(table @ tf.stop_gradient(vectors), rows)
        return real, straight_through(look_up(vectors, drawn), expected)
