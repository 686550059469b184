import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data import ciphers, plaintext
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.messages import UserError

texts = st.lists(st.lists(st.integers(1, 11), max_size=8), min_size=1, max_size=5)


@given(texts, st.lists(st.integers(-30, 30), min_size=1, max_size=4))
def test_vigenere_subtracts_and_restarts_with_each_sentence(rows, shifts):
    cipher = ciphers.substitute(Sentences.of(rows), ciphers.shift_key(shifts, 12))
    assert list(cipher) == [
        [(x - 1 - shifts[i % len(shifts)]) % 11 + 1 for i, x in enumerate(row)] for row in rows
    ]


@given(texts, st.integers(1, 4), st.integers(0, 99))
def test_random_key_round_trips(rows, period, seed):
    key = ciphers.random_key(period, 12, np.random.default_rng(seed))
    cipher = ciphers.substitute(Sentences.of(rows), key)
    assert list(ciphers.substitute(cipher, np.argsort(key))) == rows


def test_keys_have_a_digit_a_shift_or_commas():
    assert ciphers.parse_shifts("345") == [3, 4, 5]
    assert ciphers.parse_shifts("3, 14,15") == [3, 14, 15]
    with pytest.raises(UserError, match="--vigenere_key"):
        ciphers.parse_shifts("lemon")


def test_vocabulary_is_numbered_by_first_occurrence():
    rows = [["B", "rare", "a"], ["a", "b", "a"], ["once"]]
    text, vocabulary = plaintext.index_corpus(rows, 2)
    assert vocabulary.tokens == ("<pad>", "<unk>", "b", "a")
    assert list(text) == [[2, 1, 3], [3, 2, 3], [1]]
    assert list(plaintext.index_corpus(rows, 2, insert_unk=False)[0]) == [[2, 3], [3, 2, 3]]
    assert list(plaintext.index_corpus([["ab", "A"]], 9, char_level=True)[0]) == [[2, 3, 2]]


def test_embedded_brown_is_what_the_pipeline_makes(brown):
    made = np.load(io.BytesIO(plaintext.pack_brown_w200()))
    text, vocabulary = plaintext.embedded_brown_w200()
    np.testing.assert_array_equal(made["ids"], text.ids)
    np.testing.assert_array_equal(made["lengths"], text.lengths)
    assert tuple(made["tokens"]) == vocabulary.tokens
