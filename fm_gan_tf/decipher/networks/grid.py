"""CipherGAN's generator on a grid of positions and symbols, judged on windows.

Its convolutions have width 1, so apart from normalisation its output depends only on a token and
its position. A step runs it on every symbol at a stretch of positions. That gives a substitution
table for each position, from which any number of windows can be drawn. No period is assumed.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.data.positions import PositionCounts
from fm_gan_tf.decipher.data.statistics import FREQUENCY_SHARPNESS
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.decipher.networks.table import with_padding
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.ot.ipot import scale_to_marginals

WINDOW_STARTS = 4  # A step's windows start at this many consecutive positions.
# This share of the steps takes the first stretch, since no other covers position 0.
_FIRST_SHARE = 0.15
# The extra position is drawn by this power of the sentences that reach it, so it is often late.
_EXTRA_POWER = 0.25
_BALANCING_ROUNDS = 3
_FLOOR = 1e-12
# Two counts cannot be of one word if they differ by this many standard errors, and by this factor.
_SURE_GAP = 3.0
_SURE_RATIO = 1.5
_LEAST_DOUBT = 1e-5  # It keeps a certain reading's unlikelihood finite.


def balanced_tables(tables: tf.Tensor) -> tf.Tensor:
    """Brings probabilities [positions, inputs, outputs] near permutations. Rows sum to 1."""
    _, inputs, outputs = tables.shape
    # Transposed, so that the inputs are scaled last. The floor keeps an unused output finite.
    transposed = tf.transpose(tables, [0, 2, 1]) + _FLOOR / inputs
    masses = tf.ones_like(transposed[:, :1])
    if outputs > inputs:  # The missing inputs count as one, which is uniform and has their mass.
        last_column = [[0, 0], [0, 0], [0, 1]]
        transposed = tf.pad(transposed, last_column, constant_values=1 / outputs)
        masses = tf.pad(masses, last_column, constant_values=outputs - inputs)
    of_outputs, of_inputs = scale_to_marginals(transposed, 1.0, masses, masses, _BALANCING_ROUNDS)
    return tables * of_inputs[:, 0, :inputs, None] * of_outputs[:, None, :, 0]


def _choose(weights: np.ndarray, rng: Rng) -> tf.Tensor:
    """One index, drawn in proportion to `weights`."""
    totals = tf.constant(np.cumsum(weights) / np.sum(weights), tf.float32)
    return tf.searchsorted(totals, rng.uniform([1]), side="right")[0]


class Tables(NamedTuple):
    """One generator's output on the grid, [positions, inputs, outputs]."""

    probabilities: tf.Tensor  # Balanced toward a permutation.
    logs: tf.Tensor  # Of the probabilities as the generator gives them.
    row_weights: tf.Tensor  # [positions, inputs, 1]; they sum to 1.
    padding_loss: tf.Tensor  # The cross-entropy of padding staying padding.

    def cross_entropy(self, targets: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_sum(targets * self.logs * self.row_weights)

    def unlikelihood(self, ruled_out: tf.Tensor) -> tf.Tensor:
        """Welleck et al.'s (2020) loss, which has a gradient even where a reading is certain."""
        doubts = 1 + _LEAST_DOUBT - tf.exp(self.logs)
        return -tf.reduce_sum(ruled_out * tf.math.log(doubts) * self.row_weights)


def _check_lengths(text: Unpaired, longest: int, length: int, window_length: int) -> None:
    if window_length > min(longest, length):
        raise UserError(
            f"--window_length={window_length} is longer than the text or --network_length."
        )
    if text.cipher.lengths.mean() > length:
        note(
            f"Warning: this generator learns from the first {length} tokens of each line only. "
            "For long lines, use --generator=table."
        )


def _log_shares(counts: tf.Tensor) -> tf.Tensor:
    smoothed = counts + 0.5
    return tf.math.log(smoothed / tf.reduce_sum(smoothed, 1, keepdims=True))


class Grid:
    """A step's `positions` are a stretch of consecutive ones, and then an extra one.

    The extra one meets the frequency term but no critic. It keeps the positions that few
    sentences reach from drifting.
    """

    def __init__(
        self, generators: ResidualGenerators, text: Unpaired, window_length: int, rarity: float
    ) -> None:
        self.generators = generators
        self.window_length = window_length
        self.runs_blocks = True  # The residual blocks may be skipped while they are the identity.
        length = generators.models[Side.PLAIN].length
        longest = int(min(text.plain.lengths.max(), text.cipher.lengths.max()))
        _check_lengths(text, longest, length, window_length)
        self.text = {
            side: PositionCounts(getattr(text, side), length, window_length, rarity)
            for side in Side
        }
        self.plain_symbols = self.text[Side.PLAIN].size + 1  # With padding.
        self._reach = np.minimum(self.text[Side.PLAIN].reach, self.text[Side.CIPHER].reach)
        self._starts = min(WINDOW_STARTS, longest, length - window_length + 1)
        self._stretch = self._starts + window_length - 1

    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset:
        # A stretch is drawn in proportion to the sentences that reach its last windows.
        last_start = len(self._reach) - self.window_length
        chances = self._reach[self._starts - 1 : last_start + 1]
        chances = (1 - _FIRST_SHARE) * chances / chances.sum()
        chances[0] += _FIRST_SHARE

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            rng = Rng(seed, number)
            start = _choose(chances, rng.named("start"))
            extra = _choose(self._reach**_EXTRA_POWER, rng.named("extra"))
            positions = tf.concat([start + tf.range(self._stretch), [extra]], 0)
            offsets = tf.range(size) * self._starts // size  # Of each window, within the stretch.
            # Every row has the positions, so that each replica gets them with its share.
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

    def tables(self, into: Side, positions: tf.Tensor, rng: Rng) -> Tables:
        source = self.text[into.other]
        target = self.text[into]
        counts = self.counts(into.other, positions)
        # A real sentence that reaches the stretch sets the normalisation.
        place = rng.shared().named(f"sentence/{into}").uniform([1])[0] * tf.reduce_sum(counts[0])
        sentence = tf.gather(source.sentences, tf.cast(place, tf.int32))
        grid, own = self.generators.models[into].grid_logits(
            sentence, positions, source.ids, target.ids, self.runs_blocks
        )
        logs = tf.nn.log_softmax(grid)[..., : target.size]
        padding = tf.cast(sentence == PAD, tf.float32) * tf.nn.log_softmax(own)[:, PAD]
        # The extra position's few tokens say little but which symbols are commonest.
        extra = counts[-1:] * tf.math.rsqrt(tf.reduce_max(counts[-1]))
        rows = tf.concat([tf.sqrt(counts[:-1]), extra], 0)[..., None]
        probabilities = balanced_tables(tf.exp(logs))
        return Tables(probabilities, logs, rows / tf.reduce_sum(rows), -tf.reduce_mean(padding))

    def frequency_match(self, positions: tf.Tensor) -> tf.Tensor:
        """Tables that pair symbols of like frequency, by each position's own counts."""
        inputs = _log_shares(self.counts(Side.CIPHER, positions))
        outputs = _log_shares(self.counts(Side.PLAIN, positions))
        gaps = tf.abs(inputs[:, :, None] - outputs[:, None])
        return balanced_tables(tf.nn.softmax(-FREQUENCY_SHARPNESS * gaps))

    def frequency_mismatch(self, positions: tf.Tensor) -> tf.Tensor:
        """1 where a symbol and a word are too unlike in frequency to be a pair, and else 0."""
        inputs = self.counts(Side.CIPHER, positions)
        outputs = self.counts(Side.PLAIN, positions)
        gaps = tf.abs(_log_shares(inputs)[:, :, None] - _log_shares(outputs)[:, None])
        # The logarithm of a count has a variance of about 1 over that count.
        variances = 1 / (inputs[:, :, None] + 1) + 1 / (outputs[:, None] + 1)
        least_gap = tf.maximum(_SURE_GAP * tf.sqrt(variances), math.log(_SURE_RATIO))
        return tf.cast(gaps > least_gap, tf.float32)

    def windows(
        self, tables: Tables, vectors: tf.Tensor, batch: Any, rng: Rng, hard_samples: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Real plaintext windows and G's, as a critic's `vectors` for each plain symbol."""
        table = with_padding(tables.probabilities[:-1])
        _, inputs, outputs = table.shape
        _, places, width = vectors.shape
        within = tf.range(self.window_length)
        # For each cipher symbol, its row among those of all the positions' tables.
        rows = (batch["offsets"][:, None] + within) * inputs + batch[Side.CIPHER]
        vectors = tf.reshape(vectors, [-1, places * width])

        def look_up(vectors: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.reshape(vectors, [-1, width]), rows * places + within % places)

        real = look_up(vectors, batch[Side.PLAIN])
        if not hard_samples:
            return real, look_up(table @ vectors, rows)
        uniform = rng.named("fake/plain").uniform(rows.shape)
        drawn = sample_rows(tf.reshape(table, [-1, outputs]), rows, uniform)
        expected = look_up(table @ tf.stop_gradient(vectors), rows)
        return real, straight_through(look_up(vectors, drawn), expected)

    def cycle_loss(
        self, there: Tables, positions: tf.Tensor, step: tf.Tensor, rng: Rng
    ) -> tuple[tf.Tensor, Tables]:
        """The cross-entropy of F's undoing G's tables, and F's tables. G does not learn from it.

        F has a teacher, so it keeps up on two positions: one of the stretch in turn, and the extra.
        """
        extra = positions.shape[0] - 1
        taught = tf.stack([tf.cast(step % extra, tf.int32), extra])
        back = self.tables(Side.CIPHER, tf.gather(positions, taught), rng)
        inverse = tf.transpose(tf.gather(there.probabilities, taught), [0, 2, 1])
        return back.cross_entropy(tf.stop_gradient(inverse)), back
