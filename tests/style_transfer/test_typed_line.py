import pytest
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.style_transfer.data.typed_line import TypedLine
from fm_gan_tf.style_transfer.edits import edit

KNOWN = set("i it the was is do did n't not never very bad good food service and said go".split())  # noqa: SIM905


@given(st.text("ab'nt .,\"!(’\tÉ9"), st.sampled_from(["words", "words_v1", "characters", "nltk"]))  # noqa: RUF001
def test_a_line_with_no_edits_comes_back_as_typed(line, rule):
    assert TypedLine.read(line, Tokenizer(rule), {"a", "n't", "'t"}).edited([]) == line


@pytest.mark.parametrize(
    ("line", "wanted", "expected"),
    [
        ("Bad food,  at 9:30.", "good food , at 9:30 .", "Good food,  at 9:30."),
        ("BAD FOOD, NEVER!!!", "very good food , go ! ! !", "VERY GOOD FOOD, GO!!!"),
        ("It was BAD.", "it was good .", "It was GOOD."),
        ("Not good.", "good .", "Good."),
        ("Good food.", "not good food .", "Not good food."),
        ("I go.", "never i go .", "Never I go."),
        ("Go.", "i go .", "I go."),
        ("It wasn't good.", "it was good .", "It was good."),
        ("It was good.", "it was n't good .", "It wasn't good."),
        ("Don\u2019t go", "did n't go", "Didn\u2019t go"),
        ("It isn't.", "it is very good .", "It is very good."),
        ('I said "not bad" and go.', 'i said " good " and go .', 'I said "good" and go.'),
        ('I said "good" (bad)', 'i said " not good " ( )', 'I said "not good" ()'),
        ("It was bad. Bad food!", "it was good . good food !", "It was good. Good food!"),
        ("It was bad, very.", "it was bad , .", "It was bad,."),
    ],
)
def test_edits_take_the_capitals_and_spacing_of_their_place(line, wanted, expected):
    typed = TypedLine.read(line, Tokenizer("words"), KNOWN)
    assert typed.edited(edit.between(typed.words, wanted.split())) == expected


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("Good food at Good Times, I said.", ["Good", "Times"]),
        ("Good Times is bad. Never go!", ["Good", "Times"]),
        ("I ate at Good Times", ["Good", "Times"]),
        ('She said "Never go"', []),
        ("Very Bad Food and Service", []),
        ("BAD FOOD", []),
    ],
)
def test_names_are_told_by_their_capitals(line, names):
    typed = TypedLine.read(line, Tokenizer("words"), KNOWN)
    assert [x.typed for x, name in zip(typed.tokens, typed.names(), strict=True) if name] == names
