"""An input gives the right value, or an error that names the cause."""

import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.ot import IPOT, FeatureMoversDistance, FeatureMoversLoss

RNG = np.random.default_rng(0)
IMAGES = RNG.uniform(size=(2, 8, 12, 12, 1)).astype(np.float32)
COST = RNG.uniform(size=(8, 8)).astype(np.float32)


def test_points_on_a_line_get_a_true_distance_or_an_error_that_names_the_cosine():
    line = np.arange(8, dtype=np.float32)
    with pytest.raises(ValueError, match="cosine cost sees only the sign"):
        FeatureMoversDistance()(line, line + 10)
    with pytest.raises(ValueError, match=r"\(8, 12, 12, 1\)"):
        FeatureMoversDistance()(*IMAGES)
    found = FeatureMoversDistance(cost="euclidean")(line, line[:, None] + 10)
    assert float(found) == pytest.approx(10, rel=0.01)


def test_images_are_points_or_refused():
    with pytest.raises(ValueError, match=r"\(8, 12, 12, 1\).*flatten=True"):
        FeatureMoversLoss()(*IMAGES)
    expected = ot.emd2([], [], ot.dist(*IMAGES.reshape(2, 8, -1), "euclidean"))
    loss = FeatureMoversLoss(flatten=True, debiased=False)
    for weights in (None, np.ones(8), np.ones((8, 1))):
        assert float(loss(*IMAGES, weights)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("arguments", [(), (0.1, 300)])
def test_one_cost_serves_one_pair_of_weights_and_many_in_either_order(arguments):
    rows, columns = RNG.dirichlet([5] * 8, (2, 3))
    expected = [ot.emd2(p, q, COST.astype(float)) for p, q in zip(rows, columns, strict=True)]
    for which in (0, slice(None), 1):
        plans = IPOT(*arguments)(COST, rows[which], columns[which])
        np.testing.assert_allclose(np.sum(plans * COST, (-2, -1)), expected[which], rtol=0.01)


@pytest.mark.parametrize(
    ("shapes", "named"),
    [
        ([(8, 3), (8, 1)], r"\[..., m, d\].*\(8, 3\) and \(8, 1\)"),
        ([(2, 8, 3), (4, 8, 3)], r"broadcast.*\(2,\) and \(4,\)"),
        ([(8, 3), (8, 3), (8, 1)], r"real_weights.*\(8, 1\)"),
        ([(8, 3), (6, 3), (8,), (8,)], r"fake_weights.*\[..., 6\]"),
    ],
)
def test_shapes_that_do_not_fit_are_named(shapes, named):
    with pytest.raises(ValueError, match=named):
        FeatureMoversDistance(cost="euclidean")(*(np.ones(shape, np.float32) for shape in shapes))


def test_too_many_pairs_are_refused_before_any_cost_is_made():
    many = tf.zeros([200_000, 2])
    with pytest.raises(ValueError, match=r"\(200000, 200000\).*100,000,000 pairs"):
        FeatureMoversDistance()(many, many)
    with pytest.raises(ValueError, match="100,000,000 pairs"):
        IPOT()(tf.zeros([1000, 1000]), tf.ones([101, 1000]))
    unknown = [tf.TensorSpec([None, 2])] * 2
    loss = tf.function(lambda x, y: FeatureMoversLoss()(x, y), unknown, autograph=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match="100,000,000 pairs"):
        loss(many, many)
