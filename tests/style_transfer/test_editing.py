import dataclasses

import numpy as np
import ot
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, framed
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.data.typed_line import TypedLine
from fm_gan_tf.style_transfer.editing import edits, lexicon
from fm_gan_tf.style_transfer.editing.editor import Editor
from fm_gan_tf.style_transfer.editing.tables import Tables

PILES = [[line.split() for line in demo.sentences(400, style, style)] for style in (0, 1)]
SOUR, SWEET = (set().union(*PILES[s]) - set().union(*PILES[1 - s]) for s in (0, 1))
KNOWN = set("i it the was is do did n't not never very bad good food service and said go".split())  # noqa: SIM905


@pytest.fixture(scope="module")
def tables():
    return Tables.from_arrays(Tables.fit(PILES).to_arrays())


@pytest.fixture(scope="module")
def editor(trained):
    run = fm_gan_tf.load(trained).predictor
    return Editor(run.tables, run.language_model, lambda rows, _: rows)


def rewrite(editor, line, strength=0.5, **options):
    (found,) = editor([line.split()], 1, strength, **options)
    return [edits.applied(line.split(), each.edits) for each in found], found


@pytest.mark.parametrize("context", [(END, END), (END, 3), (3, 9), (9, 9), (UNKNOWN, UNKNOWN)])
def test_the_trigram_model_gives_a_distribution_in_any_context(tables, context):
    windows = Sentences.of([*context, word] for word in range(len(tables.vocabulary)))
    assert np.exp(tables.fluency[1](Trigrams.of(windows))).sum() == pytest.approx(1, abs=1e-5)


def test_the_style_model_tells_new_sentences_apart(tables):
    for style in (0, 1):
        ids = tables.vocabulary.encode(map(str.split, demo.sentences(50, style, 7)))
        odds = tables.style(Trigrams.of(Sentences.of(map(framed, ids))))
        assert ((2 * style - 1) * odds > 1).all()


def test_the_lexicon_is_the_entropic_plan_that_pot_finds():
    rng = np.random.default_rng(0)
    cost, rows, columns = rng.uniform(0, 0.5, (5, 7)), rng.uniform(1, 3, 5), rng.uniform(1, 3, 7)
    expected = ot.sinkhorn(rows / rows.sum(), columns / columns.sum(), cost, lexicon.EPSILON)
    np.testing.assert_allclose(
        lexicon.plan(cost.astype("float32"), rows, columns), expected, atol=3e-3
    )


def test_the_lexicon_pairs_verbs_with_verbs(tables):
    partners = tables.partners[1][(tables.vocabulary.index["hated"],)]
    (best,) = tables.vocabulary.decode([max(partners, key=partners.get)])
    assert best in (["loved"], ["enjoyed"], ["admired"])


@given(st.integers(10, 10_000))
def test_only_the_words_of_style_change(editor, seed):
    (line,) = demo.sentences(1, 0, seed)
    (best,), (found,) = rewrite(editor, line)
    assert found.confidence > 0.5
    for before, after in zip(line.split(), best, strict=True):
        assert after in SWEET if before in SOUR else after == before


@given(st.lists(st.sampled_from(["awful", "hated", "the", "cafe", "45", "Zoë", ",", "!", "."])))
def test_numbers_punctuation_and_unknown_words_stay_whatever_is_suggested(editor, row):
    def untouchable(words):
        return [word for word in words if not word.isascii() or not word.isalpha()]

    suggesting = dataclasses.replace(editor, suggest=lambda rows, _: [["good"]] * len(rows))
    rewrites, _ = rewrite(suggesting, " ".join(row), 1.0, count=5)
    assert all(untouchable(each) == untouchable(row) for each in rewrites)


def test_a_suggestion_is_taken_unless_it_stutters(editor):
    empty = [lexicon.Choices(*np.zeros((3, 0), int))] * 2
    bare = dataclasses.replace(editor.tables, partners=empty, fillers=empty)
    line = "the soup was awful ."
    for words, taken in (("superb", True), ("superb superb", False)):
        suggestion = line.replace("awful", words).split()
        suggesting = Editor(bare, editor.model, lambda *_, row=suggestion: [row])
        rewrites, _ = rewrite(suggesting, line, 1.0, count=9)
        assert (suggestion in rewrites) == taken


def test_each_sentence_of_a_line_is_transferred_and_a_failed_one_shows(editor):
    line = "we hated the soup . the cafe . i found the hotel dull today ."
    (best,), (found,) = rewrite(editor, line)
    assert not SOUR & set(best) and found.confidence > 0.5
    (best,), (found,) = rewrite(editor, line, fixed=[[word == "dull" for word in line.split()]])
    assert SOUR & set(best) == {"dull"} and found.confidence < 0.5


@pytest.mark.parametrize("line", ["the market at the museum .", "we loved the soup ."])
def test_a_sentence_without_the_sources_style_is_left_alone(editor, line):
    (best,), (found,) = rewrite(editor, line, strength=1.0)
    assert best == line.split() and not found.had_style


def test_piles_with_nothing_to_tell_them_apart_change_nothing():
    tables = Tables.fit([[["a"]], [["a"]]])
    editor = Editor(tables, StyleLanguageModel(len(tables.vocabulary), 2), lambda rows, _: rows)
    assert rewrite(editor, "a b")[0] == [["a", "b"]]


def test_a_wreck_is_trusted_less_than_a_sentence_and_is_not_returned(editor):
    empty = [lexicon.Choices(*np.zeros((3, 0), int))] * 2
    bare = dataclasses.replace(editor.tables, partners=empty, fillers=empty)
    line, confidences = "we hated the soup at this cafe .", {}
    for word in ("loved", "superb"):
        suggestion = line.replace("hated", word).split()
        suggesting = Editor(bare, editor.model, lambda *_, row=suggestion: [row])
        rewrites, found = rewrite(suggesting, line, 1.0, count=9)
        confidences[word] = found[rewrites.index(suggestion)].confidence
    assert confidences["superb"] < 0.5 < confidences["loved"]
    (best,), (found,) = rewrite(suggesting, line, 0.25)
    assert best == line.split() and found.confidence == 0


def test_the_language_model_is_nearly_normalised(editor):
    first = editor.tables.vocabulary.index["we"]
    rows = Sentences.of([first, word] for word in range(1, editor.model.symbols))
    np.testing.assert_allclose(np.exp(editor.model.read(rows).logs[:, 1]).sum(0), 1, atol=0.25)


@given(st.lists(st.lists(st.integers(3, 5), min_size=1, max_size=4), min_size=1, max_size=6))
def test_reading_with_shared_prefixes_equals_reading_each_row(editor, rows):
    model, text = editor.model, Sentences.of(rows)
    ids = tf.constant(text.ending_with(END).padded(text.lengths.max() + 1))
    (states, odds), reading = model(ids), model.read(text)
    logits = tf.reduce_sum(model.outputs(states, 1.0) * model.embedding.rows(ids), -1)
    expected = np.where(ids > 0, logits + model.bias.rows(ids)[..., 1], 0)
    np.testing.assert_allclose(reading.logs[..., 1], expected, atol=1e-4)
    np.testing.assert_allclose([reading.odds, reading.edited], np.transpose(odds), atol=1e-4)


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
    assert typed.edited(edits.between(typed.words, wanted.split())) == expected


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
