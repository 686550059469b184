import numpy as np
import pytest

from fm_gan_tf.metrics import curves
from fm_gan_tf.metrics.text_scores import Scores

PLANE = curves.Plane("quality", "diversity", higher_quality_is_better=True)


def curve(*points, spread=0.0):
    wobble = spread * np.tile([-1, 1], 200)
    scores = [Scores({"quality": y + wobble}, {"diversity": x}) for x, y in points]
    return curves.Curve.of(scores, PLANE, np.random.default_rng(len(points)))


def test_area_is_taken_over_the_common_range():
    rising, flat = curve((0, 0), (1, 1), (2, 0)), curve((0.5, 1), (3, 1))
    assert curves.common_range([rising, flat]) == (0.5, 2)
    assert rising.area(0.5, 2).value == pytest.approx(0.875)


def test_crossing_curves_each_win_a_stretch_with_doubt_between():
    rising, flat = curve((0, 0), (1, 1), spread=1), curve((0, 0.5), (0.5, 0.5), (1, 0.5))
    stretches = curves.dominance(rising, flat, PLANE)
    assert [winner for *_, winner in stretches] == [-1, 0, 1]
    assert stretches[1][0] < 0.5 < stretches[1][1]
    lower_wins = curves.Plane("quality", "diversity", higher_quality_is_better=False)
    assert [winner for *_, winner in curves.dominance(rising, flat, lower_wins)] == [1, 0, -1]


def test_interval_has_the_width_of_the_standard_error():
    lead = curves.lead_over_point(curve((0, 0), (1, 1)), curve((0.5, 0.2), spread=1), PLANE)
    assert lead.value == pytest.approx(0.3)
    assert lead.high - lead.low == pytest.approx(2 * 1.96 / 400**0.5, rel=0.15)


def test_nothing_is_extrapolated():
    assert curves.lead_over_point(curve((0, 0), (1, 1)), curve((2, 0)), PLANE) is None
    assert curves.dominance(curve((0, 0), (1, 1)), curve((2, 0), (3, 1)), PLANE) == []
    assert curves.crossing([0.5, 1], [0.4, 0.3], 0.2) is None


def test_crossing_takes_the_highest_temperature():
    assert curves.crossing([0, 0.5, 1], [0.1, 0.4, 0.2], 0.3) == pytest.approx(0.75)
