import numpy as np

from fm_gan_tf.data import batches
from fm_gan_tf.data.sentences import Sentences

ROWS = [[i + 1] * (1 + i % 40) for i in range(400)]


def first(count, dataset):
    return [batch.tolist() for batch in dataset.take(count).as_numpy_iterator()]


def test_an_epoch_has_each_sentence_once_with_little_padding():
    epochs = first(100, batches.bucketed(Sentences.of(ROWS), 8, 0, 0))
    rows = [row for batch in epochs[:50] for row in batch]
    assert sorted([x for x in row if x] for row in rows) == ROWS
    assert sum(map(len, rows)) < 1.2 * sum(map(len, ROWS))
    assert len(set(map(len, rows))) <= 8
    assert epochs[:50] != epochs[50:]


def test_a_later_start_gives_the_same_batches():
    text = Sentences.of(ROWS)
    assert first(60, batches.bucketed(text, 8, 3, 0))[55:] == first(
        5, batches.bucketed(text, 8, 3, 55)
    )
    assert first(9, batches.uniform(text, 8, 5, 3, 0))[7:] == first(
        2, batches.uniform(text, 8, 5, 3, 7)
    )


def test_few_sentences_fill_a_large_batch():
    (batch,) = first(1, batches.bucketed(Sentences.of(ROWS[:3]), 64, 0, 0))
    assert np.shape(batch) == (64, 3)
