"""Decides which weights a run ends with: a moving average, at its best validation score."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import tensorflow as tf

from fm_gan_tf.training.weights import named_weights

Weights = Mapping[str, Any]
Parts = TypeVar("Parts", bound=Sequence[Any])


def _copy(source: Weights, target: Weights) -> None:
    for read, written in zip(source.values(), target.values(), strict=True):
        written.assign(read)


class WeightAverage(Generic[Parts]):
    """Three copies of the models that `build` makes: the `live` ones that train, their moving
    average, and the best average so far, which checkpoints call `kept`.

    `initialise` sets the live models' starting weights.
    """

    def __init__(
        self,
        build: Callable[[], Parts],
        decay: float,
        initialise: Callable[[Parts], None] = lambda _: None,
        name: str = "generator",
    ) -> None:
        self.live = build()
        self.averaged = build()
        kept = build()
        self._decay = decay
        self.weights = named_weights(**{name: self.live})
        self._average = named_weights(average=self.averaged)
        self._kept = named_weights(kept=kept)
        self._best = tf.Variable(tf.float32.max, trainable=False)
        self._best_step = tf.Variable(0, trainable=False)
        self._misses = tf.Variable(0, trainable=False)
        counters = {"best_score": self._best, "best_step": self._best_step, "misses": self._misses}
        self.state = {**self.weights, **self._average, **self._kept, **counters}
        initialise(self.live)
        self.restart()

    def restart(self) -> None:
        _copy(self.weights, self._average)

    def update(self, step: tf.Tensor) -> None:
        """Moves the average. Early on it forgets faster, so that the start does not linger."""
        time = tf.cast(step, tf.float32)
        rate = 1 - tf.minimum(self._decay, time / (time + 9))
        for live, average in zip(self.weights.values(), self._average.values(), strict=True):
            average.assign(average.value + rate * (live.value - average.value))

    def keep_if_best(self, score: float, step: int) -> None:
        """A lower score is better."""
        if math.isfinite(score) and score < float(self._best.numpy()):
            self._best.assign(score)
            self._best_step.assign(step)
            self._misses.assign(0)
            _copy(self._average, self._kept)
        else:
            self._misses.assign(self._misses + 1)

    def keep_if_unscored(self) -> None:
        """Until there has been a score, the latest average is the one kept."""
        if not int(self._best_step.numpy()):
            _copy(self._average, self._kept)

    @property
    def best_score(self) -> float:
        return float(self._best.numpy())

    @property
    def evaluations_since_best(self) -> int:
        return int(self._misses.numpy())
