import shutil
from pathlib import Path

import pytest

from fm_gan_tf.messages import UserError
from fm_gan_tf.style_transfer.data.rewrites import RewriteReader
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.settings import NamedData, Source

PUBLISHED = Path(__file__).parents[1] / "fixtures" / "inputs" / "references_two_columns.0"
SOURCES = ["the soup was cold .", "our waiter ignored us ."]
REWRITES = ["the soup was hot .", "our waiter looked after us ."]


def load(folder="."):
    return load_text(Source(NamedData(data_dir=folder)))


@pytest.fixture(autouse=True)
def folder():
    for style in "01":
        Path(f"sentiment.train.{style}").write_text("i did n't like it .\n")
        for split in ("dev", "test"):
            Path(f"sentiment.{split}.{style}").write_text("\n".join(SOURCES))


def read(lines):
    corpus = load()
    return [" ".join(row) for row in RewriteReader(corpus).rows(lines, corpus.test[0], "file")]


@pytest.mark.parametrize("name", ["reference0", "reference"])
def test_a_data_sets_references_may_have_the_published_columns(name):
    for style in "01":
        shutil.copy(PUBLISHED, f"{name}.{style}")
    assert load().references == [[[line.split() for line in REWRITES]] * 2]


@pytest.mark.parametrize("form", ["{0}\t{1}\t1", "{1}\t{0}", "7\t{1}", "{1}\t"])
def test_the_rewrites_column_is_found(form, capsys):
    assert read(list(map(form.format, SOURCES, REWRITES))) == REWRITES
    assert not capsys.readouterr().err


def test_blank_lines_are_rewrites_only_where_one_is_due():
    assert read(["", REWRITES[0], "", REWRITES[1], ""]) == REWRITES
    assert read(["", REWRITES[1], ""]) == ["", REWRITES[1]]


def test_other_columns_are_not_guessed():
    with pytest.raises(UserError, match=r"neither is the test sentences.*--text_column"):
        read([f"{line}\t{line}" for line in REWRITES])
    with pytest.raises(UserError, match="--text_column"):
        read(list(map("{0}\t{1}\t{1}".format, SOURCES, REWRITES)))


def test_raw_rewrites_are_split_and_cased_as_the_corpus_is():
    raw = ["The food was great!", "I didn\u2019t, Zoë."]
    assert read(raw) == ["the food was great !", "i did n't , zoë ."]


def test_the_published_captions_have_three_columns(real_data):
    for name in ("sentiment.test.0", "sentiment.test.1", "reference.0", "reference.1"):
        shutil.copyfile(real_data / "captions" / name, name)
    ((romantic, humorous),) = load().references
    assert len(romantic) == 300 and romantic[1][:3] == ["boy", "wearing", "swim"]
    assert humorous[1][-3:] == ["is", "lava", "."]
