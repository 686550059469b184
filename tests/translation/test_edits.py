"""A user's edits of dictionary.tsv, in a run that an earlier release stored."""

from pathlib import Path

import pytest

import fm_gan_tf

FILE = Path("translate/dictionary.tsv")
LINE = "we loved the library this morning ."


@pytest.fixture
def run(stored):
    stored("translate", version=2)
    return fm_gan_tf.load("translate")


def test_an_unedited_dictionary_is_written_again_as_it_was(run):
    before = FILE.read_bytes()
    assert "your edits" not in run.evaluate().text
    assert FILE.read_bytes() == before
    assert not FILE.with_suffix(".new.tsv").exists()


def test_an_edit_outlives_evaluation_and_changes_no_score(run, cli):
    scores = run.metrics
    edited = FILE.read_text() + "library\tbookshop\n"
    FILE.write_text(edited)
    assert "Translations follow your edits" in cli("--mode=evaluate --output_dir=translate").out
    assert FILE.read_text() == edited
    assert run.metrics == scores
    Path("lines").write_text(LINE)
    assert "bookshop" in cli("--mode=predict --output_dir=translate --input_file=lines").out


def test_an_open_run_follows_changed_added_and_removed_rows(run, capsys):
    (before,) = run.predict([LINE])
    assert "morning" in before
    rows = [row for row in FILE.read_text().splitlines() if not row.startswith("loved\t")]
    rows += ["morning\tearly hour\t0.001", "zoo menagerie", "Noël\tChristmas", "# A remark"]
    FILE.write_text("\n".join(rows))
    after, added = run.predict([LINE, "the zoo at Noël"])
    assert "loved" in after and "loved" not in before
    assert "early hour" in after and "morning" not in after
    assert added == "the menagerie at Christmas"
    assert "3 words changed, 1 removed" in capsys.readouterr().err


def test_a_dictionary_that_a_spreadsheet_only_saved_again_has_no_edits(run, capsys):
    before = run.predict([LINE])
    saved = FILE.read_text().replace("\t0.", "\t0,").replace("\t1.0", "\t1").replace("\n", "\r\n")
    FILE.write_bytes(saved.encode("utf-8-sig"))
    assert run.predict([LINE]) == before
    assert "edits" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("row", "message"), [("library", "needs a word and a translation"), ("a\tb\tmuch", "weight")]
)
def test_a_row_that_cannot_be_read_is_named(run, row, message):
    FILE.write_text(FILE.read_text() + row)
    with pytest.raises(ValueError, match=message):
        run.predict([LINE])
