"""The same text scores the same, from a file or from Python, however it is laid out."""

import json
from pathlib import Path

import pandas as pd
import pytest

import fm_gan_tf
from fm_gan_tf.api.arguments import as_file, lines_of
from fm_gan_tf.data import demo
from fm_gan_tf.data.agreement import Agreement
from fm_gan_tf.data.text_files import TextReader

LINES = [f"we don't think {line}" for line in demo.sentences(20, None, 0)]
TEXT = "\n".join(LINES) + "\n"


def from_files(cli, samples, references, *flags):
    Path("samples.txt").write_text(samples, "utf-8")
    Path("real.txt").write_text(references, "utf-8")
    files = "--input_file=samples.txt --reference_file=real.txt --train_file=real.txt"
    return json.loads(cli("--task=generate --mode=score", files, *flags).out)


def from_python(samples, references, **settings):
    return fm_gan_tf.score(samples, references, train_text=references, **settings)


@pytest.mark.parametrize(
    "saved", [TEXT, "\n" + TEXT.replace("\n", "\n\n"), TEXT.replace("'", "\u2019")]
)
def test_blank_lines_and_curly_apostrophes_change_no_score(cli, saved):
    clean = from_python(LINES, LINES)
    assert clean["bleu_4"] == clean["copied"] == 1
    assert from_files(cli, saved, TEXT) == clean
    assert from_files(cli, TEXT, saved) == clean
    assert from_python(saved.split("\n"), LINES) == clean
    assert from_python(saved.splitlines(keepends=True), LINES) == clean


def test_curly_quotes_score_as_straight_ones():
    assert from_python(["“Go on now,” he said."], ['"Go on now," he said.'])["copied"] == 1


def test_reviews_of_several_sentences_stay_whole(cli):
    sentences = [line.capitalize().replace(" .", ".") for line in demo.sentences(160, 0, 1)]
    reviews = [" ".join(sentences[start : start + 8]) for start in range(0, 160, 8)]
    texts = ["\n".join(reviews[:10]), "\n".join(reviews[10:])]
    whole = from_files(cli, *texts)
    assert whole["num_samples"] == 10
    assert whole == from_python(reviews[:10], reviews[10:])
    split = from_files(cli, *texts, "--split_sentences")
    assert split["num_samples"] == 80
    assert split == from_python(reviews[:10], reviews[10:], split_sentences=True)


def test_line_breaks_count_in_a_score_as_in_a_comparison():
    poems = [line.replace(" think ", " think\n") for line in LINES]
    assert from_python(poems, poems)["bleu_4"] == 1
    flat = from_python(LINES, poems)["bleu_4"]
    rows = fm_gan_tf.compare({"poems": poems, "flat": LINES}, reference_text=poems)
    assert [row["bleu_4"] for row in rows] == [1, flat]
    assert flat < 1


@pytest.mark.parametrize("offset", [0, 1])
def test_every_line_has_a_say_in_how_text_is_split(offset):
    lines = ["so it goes"] * 1500
    lines[offset::2] = ["So, it goes."] * 750
    names = Agreement.of([lines, ["so , it goes ."]], None, None).names
    assert names == {"tokenizer": "words", "lowercase": True}


def test_numbered_lines_are_refused_from_python_as_from_a_file():
    numbered = [f"{number}\t{line}" for number, line in enumerate(LINES)]
    with pytest.raises(ValueError, match="--text_column"):
        from_python(numbered, LINES)
    assert from_python(numbered, LINES, text_column=2) == from_python(LINES, LINES)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"id": range(21), "Text": [*LINES, None]}),
        pd.DataFrame([*LINES, None]),
        pd.Series([*LINES, float("nan")], index=range(100, 121)),
        {"id": range(21), "text": [*LINES, ""]},
        [{"id": 1, "text": line} for line in [*LINES, None]],
    ],
)
def test_a_table_in_python_gives_its_column_of_text(table):
    assert from_python(table, table) == from_python(LINES, LINES)
    assert lines_of(table, "lines") == [*LINES, ""]


def test_a_table_with_no_column_of_text_is_refused_until_one_is_named():
    table = pd.DataFrame({"id": range(20), "review": LINES})
    with pytest.raises(ValueError, match=r"samples.*'id', 'review'.*text_column"):
        from_python(table, LINES)
    with pytest.raises(ValueError, match=r"lines.*'id', 'review'"):
        lines_of(table, "lines")
    assert from_python(table, LINES, text_column="review") == from_python(LINES, LINES)


@pytest.mark.parametrize(
    "text", ["one string", None, ["a", None], {"a": "b"}, [["a"]], pd.Series([1, 2])]
)
def test_what_is_no_text_is_refused_by_the_arguments_name(text):
    with pytest.raises(ValueError, match="samples"):
        fm_gan_tf.score(text)


@pytest.mark.parametrize(
    "dictionary",
    [
        ["the le", "the la", "dog chien"],
        [("the", "le"), ("the", "la"), ("dog", "chien")],
        {"the": ["le", "la"], "dog": "chien"},
        pd.DataFrame({"en": ["the", "the", "dog"], "fr": ["le", "la", "chien"]}),
    ],
)
def test_a_dictionary_in_python_gives_its_pairs(dictionary):
    cells = TextReader().cells(as_file(dictionary, "dictionary_text"), "dictionary_file")
    assert cells == [["the", "le"], ["the", "la"], ["dog", "chien"]]
