import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data.vocabulary import END, HIDDEN
from fm_gan_tf.metrics.transfer import corpus_bleu
from fm_gan_tf.models.rewriter import Rewriter
from fm_gan_tf.nn.layers import previous_tokens
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.sampler import beam_search
from fm_gan_tf.style_transfer.data import markers, raw_text


@given(st.lists(st.sampled_from("ab.,")), st.integers(1, 6))
def test_pieces_fit_and_lose_nothing(row, length):
    pieces = raw_text.pieces(row, length)
    assert list(itertools.chain(*pieces)) == row
    assert all(0 < len(piece) <= length for piece in pieces)


@given(st.lists(st.sampled_from("abXYZ")), st.lists(st.sampled_from(["a", "b", None])))
def test_unknown_words_are_carried_once_and_in_order(source, output):
    result = raw_text.carry_unknown(source, output, "ab")
    assert list(filter(str.isupper, result)) == list(filter(str.isupper, source))
    assert list(filter(str.islower, result)) == list(filter(None, output))


def test_noise_hides_markers_and_keeps_the_rest_in_order():
    ids, strengths = np.tile([7, 8, 9, END, 0], (200, 1)), np.tile([0, 1, 0, 0, 0], (200, 1))
    noisy = markers.hide(
        tf.constant(ids, tf.int32), tf.constant(strengths, "float32"), 1, 0, Rng(0)
    )
    assert set(map(tuple, noisy.numpy())) == {(7, HIDDEN, 9, END, 0), (7, 9, END, 0, 0)}


def test_a_transfer_starts_with_one_gap_for_each_run_of_markers():
    ids, strengths = tf.constant([[7, 8, 9, 6, 5, END]]), tf.constant([[1, 0.9, 0.2, 0.8, 0, 0]])
    hidden = markers.hide_strongest(ids, strengths, 0.5)
    assert hidden.numpy().tolist() == [[HIDDEN, 9, HIDDEN, 5, END, 0]]


def test_decoding_by_steps_equals_teacher_forcing_whatever_the_padding():
    model, ids, styles = Rewriter(12, 6), tf.constant([[5, 7, 9, END]]), [0]
    whole = model((ids, tf.constant(styles), previous_tokens(ids)))
    memory = model.begin(model.encode(tf.pad(ids, [[0, 0], [0, 3]]), styles, styles))
    for time, last in enumerate([END, 5, 7, 9]):
        logits, memory = model.step(tf.constant([last]), memory)
        np.testing.assert_allclose(logits, whole[:, time], atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_enumeration_does(seed):
    logits = np.random.default_rng(seed).normal(size=(4, 4)).astype("float32") - [1e9, 0, 0, 0]
    logs = tf.nn.log_softmax(logits.astype("float32"))
    rows = [(*words, END)[:3] for n in range(4) for words in itertools.product((2, 3), repeat=n)]
    best = max(rows, key=lambda row: logs.numpy()[(END, *row[:-1]), row].mean())
    found = beam_search(lambda ids, memory: (tf.gather(logs, ids), memory), tf.zeros(1), (1, 3), 20)
    assert tuple(filter(None, found.numpy()[0])) == best


@pytest.mark.parametrize(("system", "bleu"), [("CrossAlignment_Shen", 17.9), ("DualRL", 55.0)])
def test_reference_bleu_of_published_outputs(real_data, system, bleu):
    def read(stem):
        files = (real_data / f"{stem}.{style}" for style in (0, 1))
        return [line.lower().split() for file in files for line in file.read_text().splitlines()]

    references = [read(f"yelp/reference{number}") for number in range(4)]
    outputs = read(f"published/yelp_outputs/{system}")
    assert corpus_bleu(outputs, references) == pytest.approx(bleu, abs=0.05)
