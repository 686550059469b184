import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import edit_distance
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.bleu import sentence_scores
from fm_gan_tf.metrics.text_scores import TextScorer

sentences = st.text("abcd", max_size=9).map(list)
corpora = st.lists(sentences, min_size=2, max_size=7)


def nltk_bleu(references, sample):
    """Of the orders 2 to 5."""
    weights = [[1 / n] * n for n in range(2, 6)]
    found = sentence_bleu(references, sample, weights, SmoothingFunction().method1)
    return pytest.approx(found, abs=1e-9)


@given(corpora, corpora)
def test_bleu_and_self_bleu_are_nltks(samples, references):
    scores = TextScorer(references)(samples).by_sentence
    for i, sample in enumerate(samples):
        others = samples[:i] + samples[i + 1 :]
        assert [scores[f"bleu_{n}"][i] for n in range(2, 6)] == nltk_bleu(references, sample)
        assert [scores[f"self_bleu_{n}"][i] for n in range(2, 6)] == nltk_bleu(others, sample)


def test_ids_too_large_to_pack_score_the_same():
    rng = np.random.default_rng(0)
    texts = [rng.integers(0, 3, 60) for _ in range(2)]
    small, large = (
        sentence_scores(*(Sentences(ids << shift, np.full(10, 6)) for ids in texts))
        for shift in (0, 55)
    )
    np.testing.assert_equal(large, small)


@given(corpora, corpora)
def test_copying_is_an_edit_distance_of_at_most_one(samples, training):
    scores = TextScorer(None, training)(samples).by_sentence
    nearest = np.array([min(edit_distance(s, known) for known in training) for s in samples])
    np.testing.assert_array_equal(scores["copied"], nearest == 0)
    np.testing.assert_array_equal(scores["copied_or_nearly"], nearest <= 1)


def test_a_sentence_is_not_its_own_reference():
    assert TextScorer(None)([list("abcde"), list("fghij")]).summary()["self_bleu_2"] == 0


def test_every_reference_counts():
    references = [["x"]] * 500 + [list("abcde")]
    assert TextScorer(references)([list("abcde")]).summary()["bleu_5"] == 1


def test_counts_lengths_and_distinct_ngrams():
    summary = TextScorer([["a"]])([list("abab"), list("ab"), []]).summary()
    assert (summary["distinct_1"], summary["distinct_2"]) == (2 / 6, 2 / 4)
    assert summary["mean_length"] == 2
    assert [summary[f"num_{x}"] for x in ("samples", "empty_samples", "references")] == [3, 1, 1]


@pytest.mark.parametrize("samples", [[[], []], [["a"], []]])
def test_samples_with_nothing_to_match_score_zero(samples):
    assert TextScorer([["b"]], [["b"]])(samples).summary()["bleu_2"] == 0
