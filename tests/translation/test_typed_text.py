"""Text and dictionaries as people type them. Nothing here trains."""

import itertools
import unicodedata
from pathlib import Path

import pytest

from fm_gan_tf.messages import UserError
from fm_gan_tf.translation import scoring

# Word for word. The wrong pairs are like those that training finds.
PARALLEL = [
    ("le chien court dans l' herbe .", "the dog runs in the grass ."),
    ("un chien court en 2012 .", "a dog runs in india ."),
    ("il a un petit chien , et un jean .", "he has a small dog , and a jeans ."),
    ("la pierre est à côté - oui .", "the stone is at side - yes ."),
    ("les chiens voient madame .", "the dogs see madame ."),
]
# Fifty commoner words, which any real text has.
FILLER = [" ".join(map("".join, itertools.product("qwxzk", "bcdfghjmpv")))] * 9
FRENCH = [french for french, _ in PARALLEL] + FILLER
ENGLISH = [english for _, english in PARALLEL] + FILLER


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Le chien court en 2012.", "the dog runs in 2012."),
        ("Il a 3,5 chiens à 10h30.", "he has 3,5 dogs at 10h30."),
        ("Pierre court dans l\u2019herbe.", "Pierre runs in the grass."),
        ("La pierre est à Pierre. Il court.", "the stone is at Pierre. he runs."),
        ("Madame Petit a un petit chien.", "Madame Petit has a small dog."),
        ("Le chien est à M. Petit.", "the dog is at M. Petit."),
        ("Jean-Pierre court dans l'Ardèche.", "Jean-Pierre runs in the Ardèche."),
        ("Zoë a un iPhone.", "Zoë has a iPhone."),
        ("LE CHIEN COURT.", "the dog runs."),
        ("Le Chien Court", "the dog runs"),
        ("Un chien court.\n\nIl court.", "a dog runs.\n\nhe runs."),
    ],
)
def test_numbers_and_names_are_carried_over_as_typed(texts_of, translator_of, line, expected):
    translator = translator_of(texts_of(FRENCH, ENGLISH))
    assert translator.predict([line], detokenize=True) == [expected]


def test_a_name_that_opens_the_training_texts_sentences_is_still_a_name(texts_of, translator_of):
    french = [*FRENCH, "Pierre court .", "le chien est à Pierre .", "il est à Pierre ."]
    english = [*ENGLISH, "Mary runs .", "the dog is at Mary .", "he is at Mary ."]
    assert translator_of(texts_of(french, english)).predict(["Pierre court"]) == ["Pierre runs"]


def test_german_nouns_are_no_names(texts_of, translator_of):
    german = ["der koch und die frau sehen ein kind im schnee ."]
    english = ["the cook and the woman see a child in snow ."]
    lines = ["Der Koch und die Frau sehen Schnee", "Frau Koch und Herr Kind sehen Zoë"]
    assert translator_of(texts_of(german, english)).predict(lines) == [
        "the cook and the woman see snow",
        "Frau Koch and Herr Kind see Zoë",
    ]


def test_a_language_written_in_numbers_is_translated(texts_of, translator_of):
    data = texts_of(["1 2 3 4 5 6 7 8 9 10"], ["a b c d e f g h i j"])
    assert translator_of(data).predict(["2 3 4"]) == ["b c d"]


def test_raw_test_text_is_split_as_predict_splits_it(texts_of, translator_of):
    Path("test.fr").write_text("Le chien court dans l\u2019herbe.\nPierre court dans l'eau.\n\n")
    Path("test.en").write_text("The dog runs in the grass.\nPierre runs in the eau.")
    data = texts_of(FRENCH, ENGLISH, "--test_cipher_file=test.fr --test_plain_file=test.en")
    scores, _ = scoring.score(translator_of(data), data, word_match=1, rare=0)
    assert scores["bleu"] == pytest.approx(100)


CHINESE = ["我的狗在草地上跑。", "他2012年见了Tom和我的小狗。"]
GLOSSES = ["i of dog at grass ground on runs .", "he 2012 year saw did tom and i of small dog ."]


@pytest.mark.parametrize("flags", ["", "--tokenizer=characters"])
def test_each_side_is_split_in_its_own_way(texts_of, translator_of, flags):
    into_english = translator_of(texts_of(CHINESE, GLOSSES, flags))
    assert into_english.predict(["他1999年见了Anna和我。"]) == ["he 1999 year saw did Anna and i ."]
    into_chinese = translator_of(texts_of(GLOSSES, CHINESE, flags))
    line = "He 1999 year saw did Anna Lee and I."
    assert into_chinese.predict([line], detokenize=True) == ["他1999年见了Anna Lee和我。"]


WORDS = [
    ("the", ["le", "les", "la"]),
    ("dog", ["chien"]),
    ("side", ["côté"]),
    ("at", ["à"]),
    ("stone", ["pierre", "caillou"]),
]
PAIRS = [(english, french) for english, listed in WORDS for french in listed]
SAVED = {
    "clean": [f"{english} {french}" for english, french in PAIRS],
    "reversed": [f"{french}\t{english}" for english, french in PAIRS],
    "list_in_a_cell": [f"{english}\t{', '.join(listed)}" for english, listed in WORDS],
    "quoted_list": [f'{english},"{", ".join(listed)}"' for english, listed in WORDS],
    "list_after_a_space": [f"{english} {', '.join(listed)}" for english, listed in WORDS],
    "list_in_columns": [",".join([english, *listed]) for english, listed in WORDS],
    "slashes": [f"{english};{' / '.join(listed)}" for english, listed in WORDS],
    "decomposed": [unicodedata.normalize("NFD", " ".join(pair)) for pair in PAIRS],
    "third_column": [f"{english},{french},a" for english, french in PAIRS],
    "remarks": [f"{english}\t{french} (m)" for english, french in PAIRS],
    "index_and_headings": [",English,French"]
    + [f"{n},{english.title()},{french}" for n, (english, french) in enumerate(PAIRS)],
}


@pytest.mark.parametrize("name", SAVED)
def test_a_dictionary_as_people_save_it_gives_the_clean_files_pairs(texts_of, name):
    Path("words").write_text("\n".join(SAVED[name]))
    pairs = texts_of(FRENCH, ENGLISH, "--dictionary_file=words").answers.dictionary
    assert pairs == [[french, english] for english, french in PAIRS if french != "caillou"]


def test_rows_that_cannot_be_scored_are_counted(texts_of, capsys):
    Path("words").write_text("dog\tchien\npotato\tpomme de terre\nstone\tpierre\ngrass\t")
    assert len(texts_of(FRENCH, ENGLISH, "--dictionary_file=words").answers.dictionary) == 2
    assert "2 of 4 rows, such as 'potato pomme de terre'" in capsys.readouterr().err


def test_a_runs_own_dictionary_is_a_dictionary_file(texts_of, translator_of):
    french = [*FRENCH, 'dit " -t-il ; "']
    english = [*ENGLISH, 'says " =he ; "']
    translator = translator_of(texts_of(french, english))
    Path("own.tsv").write_text(translator.dictionary.as_tsv)
    data = texts_of(french, english, "--dictionary_file=own.tsv")
    covered = {word for word, _ in data.answers.dictionary}
    assert covered == data.languages.source.index.keys() - {"2012"}
    assert scoring.score(translator, data, word_match=1, rare=0)[0]["precision"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--test_plain_file=target", "needed together"),
        ("--test_plain_file=target --test_cipher_file=short", "line for line"),
        ("--dictionary_file=short", "--dictionary_file"),
        ("--period=3", "--period has no effect"),
        ("--vocab_size=9", "from 10 to 10,000"),
    ],
)
def test_mistakes_are_named(texts_of, flags, message):
    Path("short").write_text("aa bb cc")
    with pytest.raises(UserError, match=message):
        texts_of(FRENCH, ENGLISH, flags)
