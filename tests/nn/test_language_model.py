import keras
import numpy as np
import pytest
import tensorflow as tf

from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.models.language_model import Dropout, LstmModel
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.lstm import Lstm
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.weights import named_weights

RNG = np.random.default_rng(0)


def outputs_and_gradients(layer, inputs, **arguments):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = layer(inputs, **arguments)
        loss = tf.reduce_sum(tf.sin(3 * outputs))
    return [outputs, *tape.gradient(loss, [inputs, *layer.weights[:3]])]


def test_lstm_and_its_gradient_are_kerass():
    inputs = tf.constant(RNG.normal(size=(3, 5, 4)), tf.float32)
    ours, theirs = Lstm(4, 6), keras.layers.LSTM(6, return_sequences=True)
    theirs.build(inputs.shape)
    theirs.set_weights(ours.get_weights())
    pairs = zip(*(outputs_and_gradients(layer, inputs) for layer in (ours, theirs)), strict=True)
    for one, other in pairs:
        np.testing.assert_allclose(one, other, atol=1e-5)


def test_gradient_with_a_state_mask_is_that_of_single_steps():
    inputs, layer = tf.constant(RNG.normal(size=(3, 5, 4)), tf.float32), Lstm(4, 6)
    mask = Rng(0).dropout_mask([3, 6], 0.5)

    def stepwise(inputs):
        state, outputs = layer.start(3), []
        for column in tf.unstack(inputs, axis=1):
            state = layer.step(column, (state[0] * mask, state[1]))
            outputs.append(state[0])
        return tf.stack(outputs, 1)

    stepwise.weights = layer.weights
    fused = outputs_and_gradients(layer, inputs, state_mask=mask)
    for one, other in zip(fused, outputs_and_gradients(stepwise, inputs), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("tied", [True, False])
def test_decoding_step_by_step_gives_the_logits_of_teacher_forcing(tied):
    model = LstmModel(9, 5, depth=2, tied=tied, latent_size=3)
    ids, latent = tf.constant([[4, 8, 3, END]]), tf.constant([[1.0, -2.0, 0.5]])
    whole, memory = model.teacher_forced(ids, latent), model.begin(1, latent)
    for time, last in enumerate([END, 4, 8, 3]):
        logits, memory = model.step(tf.constant([last]), memory)
        np.testing.assert_allclose(logits, whole[:, time], atol=1e-5)


def test_surprisal_is_cross_entropy_but_for_padding_and_unknown_words():
    logits, ids = tf.Variable(RNG.normal(size=(1, 4, 6)), dtype=tf.float32), [[5, UNKNOWN, END, 0]]
    with tf.GradientTape(persistent=True) as tape:
        ours = surprisal(logits + 0, tf.constant(ids))
        theirs = tf.nn.sparse_softmax_cross_entropy_with_logits(ids, logits) * [1, 0, 1, 0]
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    np.testing.assert_allclose(
        tape.gradient(ours, logits), tape.gradient(theirs, logits), atol=1e-6
    )


def test_dropout_keeps_one_mask_for_a_whole_sentence():
    dropped = LstmModel(9, 32).states(tf.fill([2, 6], 4), dropout=Dropout(Rng(0), 0.5)).numpy() == 0
    assert (dropped == dropped[:, :1]).all()
    assert (dropped[0] != dropped[1]).any()


def test_stock_layers_get_distinct_names_that_do_not_depend_on_what_was_built_before():
    def names():
        cells = [keras.layers.GRUCell(2), keras.layers.GRUCell(2)]
        for cell in cells:
            cell.build((None, 2))
        return list(named_weights(generator=cells))

    assert len(names()) == 6 and names() == names()
