"""Algorithm 2 of Chen et al. (2018) with only Keras and our FMD layer. It learns a toy grammar."""

import itertools

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.ot import FeatureMoversDistance

SENTENCES = list(itertools.product(("cats", "dogs"), ("eat", "run"), ("here", "now")))
WORDS = sorted(set(itertools.chain(*SENTENCES)))
DATA = tf.one_hot([[WORDS.index(word) for word in line] for line in SENTENCES], len(WORDS))
BATCH = 64
LENGTH = 3
LATENT = 8
TAU = 0.5  # The temperature of soft words.
J = 1  # The extractor's updates for each of the generator's.

keras.utils.set_random_seed(0)
lstm = keras.layers.LSTMCell(32)
decoder = keras.layers.Dense(len(WORDS))
extractor = keras.Sequential(
    [keras.layers.Conv1D(32, 2, activation="tanh"), keras.layers.Flatten()]
)
distance = FeatureMoversDistance(beta=0.1, iterations=20, tolerance=None)
of_extractor = keras.optimizers.Adam(1e-3, 0.5)
of_generator = keras.optimizers.Adam(1e-2, 0.5)


def generate(z):
    """G(z), by Eq. 6 and 7. Words are one-hot, so a soft word is a sharp softmax."""
    size = z.shape[0]
    word = tf.zeros([size, len(WORDS)])
    state = lstm.get_initial_state(size)
    words = []
    for _ in range(LENGTH):
        hidden, state = lstm(tf.concat([word, z], -1), state)
        word = tf.nn.softmax(decoder(hidden) / TAU)
        words.append(word)
    return tf.stack(words, 1)


def fmd():
    """Lines 4 and 5: a batch of real sentences and one of z, their features, and Eq. 3."""
    real = tf.gather(DATA, tf.random.uniform([BATCH], 0, len(SENTENCES), tf.int32))
    return distance(extractor(real), extractor(generate(tf.random.normal([BATCH, LATENT]))))


def descend(loss, layers, optimizer):
    with tf.GradientTape() as tape:
        value = loss()
    weights = [weight for layer in layers for weight in layer.trainable_weights]
    optimizer.apply(tape.gradient(value, weights), weights)


@tf.function(autograph=False)
def iteration():
    for _ in range(J):  # line 6: the extractor maximises FMD
        descend(lambda: -fmd(), [extractor], of_extractor)
    descend(fmd, [lstm, decoder], of_generator)  # line 9: the generator minimises it


fmd()  # builds the layers
for _ in range(600):
    iteration()

ids = np.argmax(generate(tf.random.normal([200, LATENT])), -1)
samples = [tuple(WORDS[i] for i in row) for row in ids]
print(*map(" ".join, samples[:5]), sep="\n")
