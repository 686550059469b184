import dataclasses

import numpy as np
import pytest

from fm_gan_tf.data import ciphers, demo, plaintext
from fm_gan_tf.data.period import estimate_period
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.decipher.data.settings import BROWN_W200
from fm_gan_tf.decipher.data.sources import load_text
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.recipes import frequency, mle, word_fmd
from fm_gan_tf.metrics.decipherment import accuracy


def period_of(text, key):
    plain, hidden = (text.take(slice(start, None, 2)) for start in (0, 1))
    return estimate_period(Unpaired(plain, ciphers.substitute(hidden, key)))


def solved(recipe, **changes):
    data = load_text(dataclasses.replace(BROWN_W200, **changes), TextReader(), 21)
    period = estimate_period(data.training)
    sizes = dict.fromkeys(Side, len(data.alphabets.plain))
    statistics = Statistics.count(data.training, period, sizes, 0)
    key = statistics.key(recipe.solve(statistics, recipe.Settings()))
    return accuracy(ciphers.substitute(data.held_out.cipher, key), data.held_out.plain)


@pytest.mark.parametrize(
    ("recipe", "period", "least"),
    [
        (word_fmd, 3, 0.999),
        (word_fmd, 16, 0.99),
        (mle, 1, 0.95),
        (mle, 3, 0.95),
        (frequency, 3, 0.55),
    ],
)
def test_random_substitutions_of_brown_are_read(recipe, period, least):
    assert solved(recipe, cipher="substitution", key_period=period) >= least


def test_word_fmd_reads_characters(brown):
    assert solved(word_fmd, char_level=True) >= 0.999


@pytest.mark.parametrize("period", [1, 2, 3, 4, 6, 7, 12, 16])
@pytest.mark.parametrize(("sentences", "length"), [(20_000, 100), (1000, 100), (20_000, 18)])
def test_period_is_found(period, sentences, length):
    text = plaintext.embedded_brown_w200()[0].take(slice(sentences)).cut(length)
    key = ciphers.random_key(period, 202, np.random.default_rng(period))
    assert period_of(text, key) == period


@pytest.mark.parametrize("period", [1, 2, 3, 5])
def test_period_is_found_in_short_formulaic_sentences(period):
    text, vocabulary = plaintext.index_corpus(map(str.split, demo.sentences(2000, None, 0)), 200)
    key = ciphers.random_key(period, len(vocabulary), np.random.default_rng(period))
    assert period_of(text, key) == period


@pytest.mark.parametrize("shifts", [[3, 3, 3, 3, 4], [1, 2, 1, 3], [3, 4, 5]])
@pytest.mark.parametrize("lines", [1, 2000])
def test_period_is_found_when_shifts_repeat_or_there_is_one_line(shifts, lines):
    ids = plaintext.embedded_brown_w200()[0].ids[:60_000]
    text = plaintext.Sentences(ids, np.full(2 * lines, 30_000 // lines))
    assert period_of(text, ciphers.shift_key(shifts, 202)) == len(shifts)


def test_order_of_ids_gives_nothing_away():
    """All symbols are alike here, so only a method that leans on ids could find this key."""
    symbols = plaintext.Sentences.of([[i] for i in range(1, 51)])
    statistics = Statistics.count(Unpaired(symbols, symbols), 1, dict.fromkeys(Side, 51), 0)
    for recipe in (frequency, word_fmd, mle):
        key = statistics.key(recipe.solve(statistics, recipe.Settings()))
        assert np.mean(key[0, 1:] == np.arange(1, 51)) < 0.2
