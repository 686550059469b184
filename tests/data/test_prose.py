"""A line is an item, unless --split_sentences says that the file is running text."""

import re
import textwrap
from pathlib import Path

import pytest

from fm_gan_tf.data import demo
from fm_gan_tf.data.text_files import TextReader

SENTENCES = [re.sub(r" ([.,!])", r"\1", x.capitalize()) for x in demo.sentences(48, None, 0)]
SENTENCES[1:5] = [
    "Mr. Bennet met Mrs. Long and Dr. Watson in London.",
    '"It is late.',
    'Shall we go?" said Mr. Darcy.',
    "They went.",
]
PARAGRAPHS = [" ".join(SENTENCES[start : start + 8]) for start in range(0, 48, 8)]
WRAPPED = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in PARAGRAPHS)
LAYOUTS = {
    "sentences": "\n".join(SENTENCES),
    "paragraphs": "\n".join(PARAGRAPHS),
    "spaced paragraphs": "\n\n".join(PARAGRAPHS),
    "one line": " ".join(SENTENCES),
    "wrapped": WRAPPED,
    "double-spaced": WRAPPED.replace("\n", "\n\n"),
    "evenly double-spaced": re.sub(r"\n+", "\n\n", WRAPPED),
}


def read(text, name="text", **settings):
    Path(name).write_text(text)
    return TextReader(**settings).sentences(name, "flag")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_without_the_flag_every_line_is_an_item(layout):
    assert read(LAYOUTS[layout]) == [line for line in LAYOUTS[layout].split("\n") if line]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_book_gives_its_sentences_in_any_layout(layout):
    assert read(LAYOUTS[layout], split_sentences=True, max_line_length=100) == SENTENCES


@pytest.mark.parametrize("layout", ["paragraphs", "wrapped", "double-spaced"])
def test_a_heading_joins_no_sentence(layout):
    found = read(f"Chapter One\n\n{LAYOUTS[layout]}", split_sentences=True)
    assert found == ["Chapter One", *SENTENCES]


def test_text_in_lower_case_is_split_too():
    lines = ["mr. bennet met dr. watson.", "was it late?", *demo.sentences(5, None, 0)]
    assert read(" ".join(lines), split_sentences=True) == lines


def test_the_cells_of_a_table_are_split_and_never_joined():
    table = 'text\n"It was good. We\nstayed"\nand so on'
    found = read(table, "a.csv", split_sentences=True)
    assert found == ["It was good.", "We stayed", "and so on"]


def test_a_real_book_has_whole_sentences(real_data):
    book = real_data / "english" / "jane-austen_pride-and-prejudice.txt.xz"
    chapters = "\n".join(TextReader().lines(str(book), "flag")[:400])
    sentences = read(chapters, split_sentences=True)
    assert "Mr. Bennet replied that he had not." in sentences
    assert not [x for x in sentences if x.endswith(("Mr.", "Mrs.", "Dr.")) or x[0].islower()]
    assert max(len(x.split()) for x in sentences) < 150
