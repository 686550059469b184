"""Decides which weights a run ends with: a moving average, at its best validation score."""

import math
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

Weights = Mapping[str, Any]


def copy_weights(source: Weights, target: Weights) -> None:
    for read, written in zip(source.values(), target.values(), strict=True):
        written.assign(read)


class Selection:
    """Follows the `live` weights with two more sets of the same shapes and order."""

    def __init__(self, live: Weights, average: Weights, kept: Weights, decay: float) -> None:
        self._live, self._average, self._kept = live, average, kept
        self._decay = decay
        self._best = tf.Variable(tf.float32.max, trainable=False)
        self._best_step = tf.Variable(0, trainable=False)
        self._misses = tf.Variable(0, trainable=False)
        self.restart()
        counters = {"best_score": self._best, "best_step": self._best_step, "misses": self._misses}
        self.state = {**average, **kept, **counters}

    def restart(self) -> None:
        copy_weights(self._live, self._average)

    def follow(self, step: tf.Tensor) -> None:
        """Moves the average. Early on it forgets faster, so that the start does not linger."""
        time = tf.cast(step, tf.float32)
        rate = 1 - tf.minimum(self._decay, time / (time + 9))
        for live, average in zip(self._live.values(), self._average.values(), strict=True):
            average.assign(average.value + rate * (live.value - average.value))

    def offer(self, score: float, step: int) -> None:
        """Keeps the average if `score`, where lower is better, is the best so far."""
        if math.isfinite(score) and score < float(self._best.numpy()):
            self._best.assign(score)
            self._best_step.assign(step)
            self._misses.assign(0)
            copy_weights(self._average, self._kept)
        else:
            self._misses.assign(self._misses + 1)

    def settle(self) -> None:
        """Until there has been a score, the latest average is the one kept."""
        if not int(self._best_step.numpy()):
            copy_weights(self._average, self._kept)

    @property
    def misses(self) -> int:
        """Offers since the best one."""
        return int(self._misses.numpy())
