import pytest

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics import decipherment


def test_accuracy_weighs_sentences_alike_and_counts_unknowns():
    truth, guess = Sentences.of([[1], [1, 2, 3, 4]]), Sentences.of([[1], [1, 2, 9, 9]])
    assert decipherment.accuracy(guess, truth) == 0.75
    assert decipherment.accuracy_without(1, guess, truth) == pytest.approx(1 / 3)


def test_key_share_counts_each_phase_and_symbol_once():
    cipher, truth = Sentences.of([[5, 5, 5, 5, 5, 6]]), Sentences.of([[1, 2, 1, 2, 1, 3]])
    guess = Sentences.of([[1, 2, 1, 2, 1, 9]])
    assert decipherment.key_recovered(guess, truth, cipher) == pytest.approx(2 / 3)
