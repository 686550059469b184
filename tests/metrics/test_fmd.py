import random

import hypothesis
import hypothesis.strategies as st
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.metrics import choosing, fmd
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.slopes import Slopes

COUNT = 200  # One size for most tests, so that the solver is compiled once.


def made_text(count, seed, topics=range(4)):
    """Each sentence has words of one topic, between words that all topics share."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        topic = rng.choice(topics)
        first, second, third = (f"{topic}{kind}{rng.randrange(12)}" for kind in "abc")
        rows.append(["the", first, second, "is", "on", "a", third, "."])
    return rows


@pytest.fixture(scope="module")
def features():
    return Features(made_text(COUNT, seed=0))


def test_fmd_is_the_energy_distance_of_exact_transport(features, monkeypatch):
    def by_pot(left, right):
        costs = 1 - left @ right.transpose(0, 2, 1)
        return tf.constant([ot.emd2([], [], cost.astype(float)) for cost in costs])

    samples = features(made_text(COUNT, seed=1, topics=[0, 1]))
    ours = fmd.debiased_fmd(samples, features.references)
    monkeypatch.setattr(fmd, "FeatureMoversDistance", lambda **_: by_pot)
    assert ours == pytest.approx(fmd.debiased_fmd(samples, features.references), abs=1e-3)


@pytest.mark.parametrize("count", [24, COUNT])
def test_real_text_scores_about_zero_at_any_size(features, count):
    found = fmd.debiased_fmd(features(made_text(count, seed=1)), features.references)
    assert found.low < 0 < found.high
    assert abs(found.value) < 0.02


def test_lost_topics_repeats_and_shuffled_words_are_noticed(features):
    rng = random.Random(0)
    spoiled = [
        made_text(COUNT, seed=1, topics=[0, 1]),
        made_text(COUNT // 5, seed=1) * 5,
        [rng.sample(row, len(row)) for row in made_text(COUNT, seed=1)],
    ]
    for samples in spoiled:
        assert fmd.of_samples(samples, features).low > 0.01


def test_copies_of_the_references_score_zero_and_are_named(features, capsys):
    assert fmd.of_samples(features.reference_rows, features) == (0, 0, 0)
    assert "may repeat them" in capsys.readouterr().err


@pytest.mark.parametrize("effect", [0.5, 2])
def test_the_variance_is_that_of_the_mean_over_pairs(effect):
    rng = np.random.default_rng(0)
    means = []
    variances = []
    for _ in range(1000):
        effects = effect * rng.normal(size=8)
        gaps = np.triu(effects[:, None] + effects + rng.normal(size=(8, 8)), 1)
        means.append(gaps.sum() / 28)
        variances.append(fmd._variance_of_mean(gaps + gaps.T))
    assert np.mean(variances) == pytest.approx(np.var(means), rel=0.15)


@hypothesis.settings(max_examples=25)
@hypothesis.given(st.lists(st.lists(st.text("aé", max_size=3), max_size=4), min_size=1, max_size=4))
def test_a_sentences_features_do_not_depend_on_its_company(features, rows):
    together = features(rows)
    np.testing.assert_allclose(together[-1], features(rows[-1:])[0], atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


def test_slopes_are_pots_entropic_potentials():
    points = np.random.default_rng(0).normal(size=(2 * COUNT + 60, 40)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    references, members, others = np.split(points, [COUNT, COUNT + 50])

    def potential(cost, columns):
        _, log = ot.sinkhorn([], [], cost.astype(float), 0.1, log=True)
        return -0.1 * np.log(np.exp((others @ columns.T - 1) / 0.1) @ log["v"])

    among_members = 1 - members @ members.T + np.eye(50)
    expected = potential(1 - members @ references.T, references) - potential(among_members, members)
    ours = Slopes(points[COUNT:], np.arange(50), references)()[50:]
    np.testing.assert_allclose(ours - ours.mean(), expected - expected.mean(), atol=2e-3)


@pytest.mark.parametrize("in_parts", [False, True])
def test_choosing_restores_the_shares_of_the_topics(features, monkeypatch, in_parts):
    count = 50
    if in_parts:
        count = 100
        monkeypatch.setattr(choosing, "_MEMBERS", 50)
        monkeypatch.setattr(choosing, "_CANDIDATES", 200)
    pool = made_text(900, seed=1, topics=[0] * 7 + [1, 2, 3] + [4] * 5)
    chosen = choosing.choose(pool, features, count, seed=0)
    assert len(set(chosen)) == count
    shares = np.bincount([int(pool[index][1][0]) for index in chosen], minlength=5) / count
    np.testing.assert_allclose(shares, [0.25, 0.25, 0.25, 0.25, 0], atol=0.1)


def test_copies_are_chosen_no_more_often_than_other_real_text(features):
    pool = features.reference_rows + made_text(COUNT, seed=1)
    chosen = choosing.choose(pool, features, 50, seed=0)
    assert np.mean(np.array(chosen) < COUNT) < 0.6
