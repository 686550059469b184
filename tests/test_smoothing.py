"""The smoothed n-gram models, against NLTK's."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import lm

from fm_gan_tf import smoothing
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling.trigram_model import TrigramModel

SIZE = 9
TEXT = np.random.default_rng(0).zipf(1.5, 150).clip(max=SIZE - 1)


def fitted(model, text):
    words = [str(word) for word in text]
    ngrams = [
        tuple(words[start : start + length])
        for length in range(1, model.order + 1)
        for start in range(len(words) - length + 1)
    ]
    model.fit([ngrams], [str(word) for word in range(SIZE)])
    return model


def pairs_of(text):
    pairs = np.zeros((SIZE, SIZE))
    np.add.at(pairs, (text[:-1], text[1:]), 1)
    return pairs


def test_absolute_discounting_matches_nltk_as_a_table_and_as_a_matrix():
    reference = fitted(lm.AbsoluteDiscountingInterpolated(2, discount=0.9), TEXT)
    expected = [[reference.score(str(b), [str(a)]) for b in range(SIZE)] for a in range(SIZE)]
    lower = np.bincount(TEXT) / len(TEXT)
    table = smoothing.NgramTable.count(TEXT[:-1] * SIZE + TEXT[1:], SIZE, 0.9)
    contexts, words = np.indices((SIZE, SIZE))
    np.testing.assert_allclose(table.chances(contexts, words, lower), expected)
    pairs = pairs_of(TEXT)
    totals = pairs.sum(1, keepdims=True)
    kinds = (pairs > 0).sum(1, keepdims=True)
    dense = smoothing.absolute_discounting(pairs, totals, kinds, lower, 0.9)
    np.testing.assert_allclose(dense, expected)


def test_witten_bell_matches_nltk_given_the_same_unigrams():
    reference = fitted(lm.WittenBellInterpolated(2), TEXT)
    unigrams = fitted(lm.Lidstone(0.5, 1), TEXT[1:])
    # NLTK's vocabulary has one more word, for the unknown.
    total = 1 - unigrams.score("unknown")
    reference.estimator.unigram_score = lambda word: unigrams.score(word) / total
    expected = [[reference.score(str(b), [str(a)]) for b in range(SIZE)] for a in range(SIZE)]
    np.testing.assert_allclose(smoothing.witten_bell_bigrams(pairs_of(TEXT)), expected)


def test_the_trigram_model_matches_nltks_kneser_ney_given_the_same_unigrams():
    model = TrigramModel.fit(Sentences.of([TEXT]), SIZE)
    reference = fitted(lm.KneserNeyInterpolated(3, discount=0.85), TEXT)
    reference.estimator.unigram_score = lambda word: model.words[int(word)]
    # NLTK divides by zero after a word that is in the middle of no trigram.
    triples = list(itertools.product(range(1, SIZE), set(TEXT[1:-1]), range(1, SIZE)))
    expected = [reference.score(str(c), [str(a), str(b)]) for a, b, c in triples]
    found = np.exp(model.log_chances(*np.transpose(triples)))
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_jelinek_mercer_mixes_the_two_frequencies():
    assert smoothing.jelinek_mercer(3, 4, 0.5, backoff=0.1) == pytest.approx(0.9 * 0.75 + 0.05)


@settings(max_examples=25)
@given(st.lists(st.integers(0, SIZE**2 - 1), max_size=30), st.integers(0, SIZE - 1))
def test_a_table_is_a_distribution_after_any_context(codes, context):
    table = smoothing.NgramTable.count(np.array(codes, int), SIZE, 0.75)
    chances = table.chances(np.full(SIZE, context), np.arange(SIZE), 1 / SIZE)
    assert chances.sum() == pytest.approx(1)
