"""The solver's models and compiled loops, against plain Python."""

import collections
import importlib.resources
import lzma
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data import demo
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.ciphertext import BREAK
from fm_gan_tf.solver.counts import Counts, encode
from fm_gan_tf.solver.keywords import Beaufort, Vigenere
from fm_gan_tf.solver.language import english
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.substitutions import Substitution

ALPHABET = "abcdefghijklmnopqrstuvwxyz"
GO_ON = np.zeros(1, np.uint8)


def cipher_of(text):
    return Layout.of(text, "letters", ALPHABET).ciphers[0]


def test_counts_match_a_counter_and_survive_packing():
    words = list(filter(str.isalpha, " ".join(demo.sentences(1000, None, 0)).split()))
    counts = Counts.unpack(Counts.of(" ".join(words).upper()).pack())
    stride = max(len(words) // 40, 250)
    assert counts.sample.split() == [x for i, x in enumerate(words) if i % stride < 25]
    text = " ".join(x for i, x in enumerate(words) if i % stride >= 25)
    digits = np.transpose(np.unravel_index(counts.spaced[0], [27] * 5))
    grams = ("".join(f"{ALPHABET} "[i] for i in row) for row in digits)
    expected = collections.Counter(text[i : i + 5] for i in range(len(text) - 4))
    assert dict(zip(grams, counts.spaced[1], strict=True)) == expected


def test_the_shipped_counts_are_small():
    package = importlib.resources.files("fm_gan_tf.solver")
    assert len((package / "english" / "counts.npz").read_bytes()) < 3_000_000


@pytest.mark.slow
def test_the_shipped_counts_are_those_of_the_books(real_data):
    books = sorted((real_data / "english").glob("*.txt.xz"))
    made = Counts.of("\n".join(lzma.decompress(book.read_bytes()).decode() for book in books))
    np.testing.assert_equal(vars(Counts.english()), vars(made))


@pytest.mark.parametrize("spaced", [False, True])
def test_the_letter_model_is_a_distribution_in_every_context(spaced):
    costs = english().costs(spaced).reshape(-1, 27)[::97]
    totals = np.exp(-(costs / kernels.COST_PER_NAT)).sum(1)
    np.testing.assert_allclose(totals, 1, atol=0.1)  # a cost is rounded to a twelfth of a nat


def test_the_word_model_is_a_distribution_after_a_word():
    model, words = english().words, english().counts.words.split()
    for previous in (words.index("of"), words.index("lamp"), len(words)):
        chances = (kernels._word_after(model, previous, x) for x in range(len(words) + 1))
        assert sum(map(math.exp, chances)) == pytest.approx(1, abs=1e-3)


@given(st.text(ALPHABET + " ", min_size=1, max_size=30))
def test_both_compiled_scores_add_up_the_table(text):
    language, reading = english(), encode("    " + text, ALPHABET)
    table = language.costs(True).reshape([27] * 5)
    nats = sum(int(table[tuple(reading[i : i + 5])]) for i in range(len(text))) / 12
    assert language.letter_scores(reading[None], True)[0] == pytest.approx(-nats)
    score, _ = kernels.score(reading, language.costs(True), 27, True, language.words)
    assert score == pytest.approx(-nats)


@pytest.mark.parametrize(("kind", "period"), [(Vigenere, 3), (Beaufort, 2), (Substitution, 2)])
def test_a_climb_ends_where_rescoring_the_whole_text_finds_nothing_better(kind, period):
    """The loops update only the n-grams that a change touches."""
    language, rng = english(), np.random.default_rng(0)
    kind = kind(cipher_of("Zou qussk vuqz iuqdsu ltmr, trl ik zou zhpu zzzz"), language, period)
    key = kind.attempt(1, rng, GO_ON)
    if isinstance(kind, Substitution):
        kernels.anneal_swaps(key, *kind._model, kind._pairs, np.zeros(30), rng, GO_ON)
    near = np.concatenate([kind.neighbours(key, x) for x in np.flatnonzero(kind.counts)])
    scores = language.letter_scores(np.vstack([key, near]).take(kind.entries, axis=1), True)
    assert scores[0] == scores.max() > scores.min()


@pytest.mark.parametrize(
    ("text", "unit", "lengths"),
    [
        ("Don't stop--it's 5 o'clock,\nAl.", "letters", [4, 4, 3, 6, 2]),
        ("ABCDE FGHIJ KLMNO PQRST UVWXY ZABCD EF", "letters", []),
        ("a b c d e f g", "characters", []),
        ("20-8-5 5-14-4\n9-19", "tokens", [3, 3, 2]),
        ("20 8 5 / 5 14 4 / 9 19", "tokens", [3, 3, 2]),
        ("115, 73, 24,\n807, 37, 52,\n" * 4, "tokens", []),
    ],
)
def test_word_breaks_are_used_only_where_they_look_real(text, unit, lengths):
    ends = np.flatnonzero(Layout.of(text, unit, ALPHABET).ciphers[0].ids == BREAK)
    assert (np.diff(ends, prepend=-1) - 1).tolist() == lengths


@given(st.text("abXY .,1\n\t'", max_size=30))
def test_a_text_filled_with_its_own_letters_is_unchanged(rest):
    layout = Layout.of("Ab" + rest, "letters", ALPHABET)
    cipher = layout.ciphers[0]
    assert layout.fill("".join(cipher.names[i] for i in cipher.symbols)) == "Ab" + rest
