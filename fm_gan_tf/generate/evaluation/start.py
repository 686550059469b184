"""Training's verdict: whether a GAN is better than its start, once both are as diverse.

Cooling any model raises its BLEU, so the start is cooled or heated until its Self-BLEU is the
GAN's (Caccia et al. 2018).
"""

from typing import Any

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.generate.evaluation.judging import Judge
from fm_gan_tf.generate.evaluation.verdict import judged
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.metrics import curves, fmd
from fm_gan_tf.metrics.curves import Curve, Estimate
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.text_scores import Scores

_PLANE = display.planes([4])["bleu_4"]
_FACTOR = 1.3  # Each try moves the temperature by this much.
_MOST_TRIES = 6
_FEWEST_FOR_FMD = 1000  # With fewer samples or test sentences, it could tell nothing.


class Start:
    """The model that a GAN began as. `scores` are of its samples, drawn as the GAN's were."""

    def __init__(self, generator: Generator, judge: Judge, sampling: Sampling) -> None:
        self._generator = generator
        self._judge = judge
        self._sampling = sampling
        # Under greedy decoding, only z makes samples differ.
        is_greedy = sampling.temperature == 0 and generator.model.latent_size
        self._knob = "latent_scale" if is_greedy else "temperature"
        self._drawn: dict[float, tuple[Rows, Scores]] = {}
        self._given = float(sampling.values[self._knob])
        _, self.scores = self._at(self._given)

    def verdict(self, samples: Rows, scores: Scores) -> dict[str, Any]:
        """Metrics of the GAN that wrote these samples. `verdict` is better, worse or unclear."""
        value = self._matching(scores) if len(samples) > 1 else None
        if value is None:
            return {"verdict": "unclear"}
        start_samples, _ = self._at(value)
        rng = np.random.default_rng(0)
        curve = Curve.of([each for _, each in self._drawn.values()], _PLANE, rng)
        lag = curves.lead_over_point(curve, Curve.of([scores], _PLANE, rng), _PLANE)
        assert lag is not None
        lead = Estimate(-lag.value, -lag.high, -lag.low)
        found = {"verdict": judged(lead), f"matching_start_{self._knob}": value}
        found |= lead.named("bleu_4_lead")

        test = self._judge.corpus.test
        if min(len(samples), len(test)) >= _FEWEST_FOR_FMD:
            features = Features(test)
            found |= fmd.of_samples(samples, features).named("fmd")
            found |= fmd.of_samples(start_samples, features).named("matching_start_fmd")
        return found

    def _at(self, value: float) -> tuple[Rows, Scores]:
        if value not in self._drawn:
            samples = self._generator.sample(self._sampling.updated({self._knob: value}))
            self._drawn[value] = (samples, self._judge(samples))
        return self._drawn[value]

    def _diversity(self, value: float) -> float:
        _, scores = self._at(value)
        return scores.summary()[_PLANE.diversity]

    def _matching(self, scores: Scores) -> float | None:
        """The setting at which the start is as diverse as these scores say, if there is one."""
        target = scores.summary()[_PLANE.diversity]
        if self._diversity(self._given) == target:
            return self._given
        factor = _FACTOR if self._diversity(self._given) > target else 1 / _FACTOR
        values = [self._given]
        for _ in range(_MOST_TRIES):
            values.append(values[-1] * factor)
            found = curves.crossing(values, [self._diversity(value) for value in values], target)
            if found is not None:
                return found
        return None
