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
from fm_gan_tf.style_transfer.edits.editor import Editor
from fm_gan_tf.style_transfer.edits.ranking import RANKING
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
    return Editor(tables, trainer.objective.average.averaged[0], RANKING)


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

    rewrites, _ = rewrite(editor, " ".join(row), 1.0, count=5, suggest=always(["good"]))
    assert all(untouchable(each) == untouchable(row) for each in rewrites)


def test_a_suggestion_is_taken_unless_it_stutters(bare):
    line = "the soup was awful ."
    for words, taken in (("superb", True), ("superb superb", False)):
        suggestion = line.replace("awful", words).split()
        rewrites, _ = rewrite(bare, line, 1.0, count=9, suggest=always(suggestion))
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
    editor = Editor(tables, StyleLanguageModel(len(tables.vocabulary), 2), RANKING)
    assert rewrite(editor, "a b")[0] == [["a", "b"]]


def test_a_wreck_is_trusted_less_than_a_sentence_and_is_not_returned(bare):
    line = "we hated the soup at this cafe ."
    confidences = {}
    for word in ("loved", "superb"):
        suggestion = line.replace("hated", word).split()
        rewrites, found = rewrite(bare, line, 1.0, count=9, suggest=always(suggestion))
        confidences[word] = found[rewrites.index(suggestion)].confidence
    assert confidences["superb"] < 0.5 < confidences["loved"]
    (best,), (found,) = rewrite(bare, line, 0.25, suggest=always(suggestion))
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
