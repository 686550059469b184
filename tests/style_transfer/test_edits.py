import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data import demo
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import Trigrams, framed
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.edits import edit, language_model, lexicon
from fm_gan_tf.style_transfer.edits.confidence import fit_ranking, logistic_regression
from fm_gan_tf.style_transfer.edits.editor import Editor
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.settings import NamedData, Source
from fm_gan_tf.training.loop import fit

CORPUS = load_text(Source(NamedData("demo")))
PILES = CORPUS.train
SOUR, SWEET = (set().union(*PILES[s]) - set().union(*PILES[1 - s]) for s in (0, 1))


@pytest.fixture(scope="module")
def tables():
    return Tables.from_arrays(Tables.fit(PILES).to_arrays())


@pytest.fixture(scope="module")
def editor(tables):
    settings = {"batch_size": 24, "train_steps": 160, "train_minutes": None, "hidden_size": 32}
    run = RunFolder(None, {"settings": settings | {"seed": 0}})
    stage = language_model.stage(run, CORPUS, tables)
    trainer = fit(stage.build, stage.settings.train_steps, jit_compile=False)
    model = trainer.objective.average.averaged[0]
    return Editor(tables, model, fit_ranking(tables, model, CORPUS.dev))


@pytest.fixture(scope="module")
def bare(editor):
    """An editor whose only new words are those that it is suggested."""
    empty = [lexicon.Choices.none()] * 2
    tables = dataclasses.replace(editor.tables, partners=empty, fillers=empty)
    return dataclasses.replace(editor, tables=tables)


def always(suggestion):
    return lambda rows, style: [suggestion] * len(rows)


def rewrite(editor, line, strength=0.5, **options):
    (found,) = editor([line.split()], 1, strength, **options)
    return [edit.applied(line.split(), each.edits) for each in found], found


@pytest.mark.parametrize("context", [(END, END), (END, 3), (3, 9), (9, 9), (UNKNOWN, UNKNOWN)])
def test_the_trigram_model_gives_a_distribution_in_any_context(tables, context):
    windows = Sentences.of([*context, word] for word in range(len(tables.vocabulary)))
    assert np.exp(tables.fluency[1](Trigrams.of(windows))).sum() == pytest.approx(1, abs=1e-5)


def test_the_style_model_tells_new_sentences_apart(tables):
    for style in (0, 1):
        ids = tables.vocabulary.encode(map(str.split, demo.sentences(50, style, 7)))
        odds = tables.style(Trigrams.of(Sentences.of(map(framed, ids))))
        assert ((2 * style - 1) * odds > 1).all()


def test_the_lexicon_pairs_verbs_with_verbs(tables):
    partners = tables.partners[1][(tables.vocabulary.index["hated"],)]
    (best,) = tables.vocabulary.decode([max(partners, key=partners.get)])
    assert best in (["loved"], ["enjoyed"], ["admired"])


def test_only_the_words_of_style_change(editor):
    rows = [line.split() for line in demo.sentences(100, 0, seed=10)]
    for row, (found,) in zip(rows, editor(rows, 1, 0.5), strict=True):
        assert found.confidence > 0.5
        for before, after in zip(row, edit.applied(row, found.edits), strict=True):
            assert after in SWEET if before in SOUR else after == before


@given(st.lists(st.sampled_from(["awful", "hated", "the", "cafe", "45", "Zoë", ",", "!", "."])))
def test_numbers_punctuation_and_unknown_words_stay_whatever_is_suggested(editor, row):
    def untouchable(words):
        return [word for word in words if not word.isascii() or not word.isalpha()]

    rewrites, _ = rewrite(editor, " ".join(row), 1.0, count=5, suggest=always(["good"]))
    assert all(untouchable(each) == untouchable(row) for each in rewrites)


def test_a_suggestion_is_taken_unless_it_stutters(bare):
    line = "the soup was awful ."
    for words, taken in (("superb", True), ("superb superb", False)):
        suggestion = line.replace("awful", words).split()
        rewrites, _ = rewrite(bare, line, 1.0, count=9, suggest=always(suggestion))
        assert (suggestion in rewrites) == taken


def test_each_sentence_of_a_line_is_transferred_and_a_failed_one_holds_the_line_back(editor):
    line = "we hated the soup . the cafe . i found the hotel dull today ."
    (best,), (found,) = rewrite(editor, line)
    assert not SOUR & set(best) and found.confidence > 0.5
    fixed = [[word == "dull" for word in line.split()]]
    (best,), (found,) = rewrite(editor, line, fixed=fixed)
    assert best == line.split() and found.had_style and found.confidence == 0
    (best,), (found,) = rewrite(editor, line, strength=1.0, fixed=fixed)
    assert SOUR & set(best) == {"dull"} and found.confidence < 0.5


@pytest.mark.parametrize("line", ["the market at the museum .", "we loved the soup ."])
def test_a_sentence_without_the_sources_style_is_left_alone(editor, line):
    (best,), (found,) = rewrite(editor, line, strength=1.0)
    assert best == line.split() and not found.had_style


def test_piles_with_nothing_to_tell_them_apart_change_nothing():
    tables = Tables.fit([[["a"]], [["a"]]])
    model = StyleLanguageModel(len(tables.vocabulary), 2)
    editor = Editor(tables, model, fit_ranking(tables, model, [[["a"]], [["a"]]]))
    assert rewrite(editor, "a b")[0] == [["a", "b"]]
    assert editor.bar(0.5) == 0.75  # The bar for styles that a run cannot do.


def test_a_wreck_is_trusted_less_than_a_sentence_and_is_not_returned(bare):
    line = "we hated the soup at this cafe ."
    confidences = {}
    for word in ("loved", "superb"):
        suggestion = line.replace("hated", word).split()
        rewrites, found = rewrite(bare, line, 1.0, count=9, suggest=always(suggestion))
        confidences[word] = found[rewrites.index(suggestion)].confidence
    assert confidences["superb"] < 0.5 < confidences["loved"]
    (best,), (found,) = rewrite(bare, line, suggest=always(suggestion))
    assert best == line.split() and found.confidence == 0


def test_a_sound_rewrite_is_trusted(editor):
    _, (found,) = rewrite(editor, "we hated the awful soup .")
    assert found.confidence > 0.9


def test_no_candidate_is_more_likely_bad_than_good(editor):
    """Sentences with their words in a random order give rewrites of every quality."""
    rng = np.random.default_rng(0)
    rows = CORPUS.test[0][:20] + [rng.permutation(row).tolist() for row in CORPUS.test[0][:20]]
    at_any_cost = [x.confidence for line in editor(rows, 1, 1.0, count=5) for x in line if x.edits]
    by_default = [x.confidence for line in editor(rows, 1, 0.5, count=5) for x in line if x.edits]
    assert min(at_any_cost) < 0.2 and min(by_default) >= 0.5


def test_half_of_a_contrast_is_not_turned(editor):
    line = "the hotel was lovely , but the soup was awful ."
    (best,), (found,) = rewrite(editor, line)
    assert best == line.split() and found.had_style
    (best,), (found,) = rewrite(editor, line, strength=1.0)
    assert "awful" not in best and found.confidence <= 0.25


def test_an_emoji_holds_its_line_back_unless_it_is_kept(editor):
    line = "we hated the awful hotel 😡"
    assert rewrite(editor, line, strength=1.0)[0] == [line.split()]
    (kept,), (found,) = rewrite(editor, line, fixed=[[False] * 5 + [True]])
    for end in (" .", ""):  # It then reads as a full stop does, and so does no mark at all.
        (plain,), (expected,) = rewrite(editor, line.replace(" 😡", end))
        assert kept[:5] == plain[:5] != line.split()[:5]
        assert found.confidence == pytest.approx(expected.confidence, abs=1e-4)


def test_a_verb_is_like_a_verb_and_not_like_an_adjective(tables):
    index = tables.vocabulary.index
    ids = [index[word] for word in ("we", "hated", "the")]
    changes = [(ids, [edit.Edit(1, 2, (index[word],))]) for word in ("hated", "loved", "superb")]
    same, verb, adjective = tables.likeness(changes)
    assert same == pytest.approx(1) and verb > 0.8 and adjective < 0.2


def test_the_regression_finds_true_weights_and_none_of_the_wrong_sign():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(3, 2, 20_000) for name in ("up", "down", "wrong")}
    odds = 0.5 + columns["up"] - 0.7 * columns["down"]
    labels = rng.logistic(size=20_000) < odds
    columns["wrong"] += odds / 10
    terms = logistic_regression(columns, labels, {"up": 1, "down": -1, "wrong": -1})
    assert terms == pytest.approx({"up": 1, "down": -0.7, "wrong": 0, "constant": 0.5}, abs=0.08)
    assert logistic_regression(columns, labels, {"up": -1})["up"] == 0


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
