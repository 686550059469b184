"""Curves and rating sheets, as they come back from a spreadsheet."""

import csv
import io
import shutil
from pathlib import Path

import pytest

from fm_gan_tf.generate.evaluation.given_curves import read_curve

CURVE = "temperature,self_bleu_4,bleu_4\n0.5,0.9,0.75\n1,0.3,0.25\n"
POINTS = [
    {"temperature": 0.5, "self_bleu_4": 0.9, "bleu_4": 0.75},
    {"temperature": 1, "self_bleu_4": 0.3, "bleu_4": 0.25},
]
COMPARE, SUMMARY = "--task=generate --mode=compare", "--task=generate --mode=rating_summary"


@pytest.mark.parametrize(
    "saved",
    [
        CURVE.replace(",", "\t"),
        CURVE.replace(",", ";").replace(".", ","),
        "sep=;\n" + CURVE.replace(",", ";"),
        "Our curve,,\n\n" + CURVE + ",,\n",
        'Temperature, Self-BLEU-4, BLEU 4,note\n"0,5",90%,0.75,cold\n1,0.3,0.25\nreal,0.2,0.2',
    ],
)
def test_a_curve_reads_like_the_clean_one(saved):
    assert read_curve(saved.splitlines(), "file") == POINTS


def test_compare_tells_curves_from_samples_by_their_headings(cli):
    Path("curve.tsv").write_text(CURVE.replace(",", "\t"))
    Path("samples.csv").write_text("id,text,bleu_4,self_bleu_4\n1,a b c d,0,0\n2,a b c e,0,0\n")
    cli(COMPARE, "--inputs=curve.tsv,samples.csv --reference_file=samples.csv")
    rows = csv.DictReader(Path("runs/comparison/compare.csv").read_text().splitlines())
    bleus = [(row["system"], float(row["bleu_4"])) for row in rows]
    assert bleus == [("curve", 0.75), ("curve", 0.25), ("samples", 1)]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CURVE.replace("0.25", "n/a"), "row 3, has 'n/a' under bleu_4"),
        (CURVE.replace(".", ","), "row 2, has more cells"),
        (CURVE.replace("temperature", "bleu_4"), "bleu_4 twice"),
        ("system,bleu_4,self_bleu_4\na,0.1,0.2\nb,0.3,0.4", "more than one system"),
    ],
)
def test_a_broken_curve_names_the_cause(cli, saved, message):
    Path("curve.csv").write_text(saved)
    assert message in cli.error(COMPARE, "--inputs=curve.csv")


@pytest.fixture
def filled(cli):
    """The sheet's text, with the ratings 1, 2, 3 and 4."""
    Path("ours.jsonl").write_text("".join(f'{{"id": 1, "text": "{n} cats"}}\n' for n in range(4)))
    cli("--task=generate --mode=rating_sheet --inputs=ours.jsonl")
    heading, *rows = Path("runs/rating/sheet.csv").read_text("utf-8-sig").splitlines()
    assert all(row.endswith(" cats,") for row in rows)
    return "\n".join([heading, *(f"{row}{n}" for n, row in enumerate(rows, 1))]) + "\n"


def summary(cli, inputs):
    streams = cli(SUMMARY, f"--inputs={inputs}")
    return streams.out.splitlines()[1].split(), streams.err


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "Ratings by Ana,,\n\n" + text,
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: text.replace("quality_0_to_5", "Quality"),
        lambda text: text.replace("\n", ",remark\n"),
        lambda text: text.replace("\n", ",\n"),
    ],
)
def test_a_sheet_reads_like_the_clean_one(cli, filled, save):
    Path("a.csv").write_text(save(filled))
    assert summary(cli, "a.csv") == (["ours", "quality", "2.50", "1.29", "4"], "")


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda text: text.replace("quality_0_to_5", "score"), "row 2, has a number under 'score'"),
        (lambda text: text.replace("text", "quality_0_to_5"), "row 1, has the heading quality_0"),
        (lambda text: text.replace("-2,", '-2,"'), "row 3, has a quote"),
        (lambda text: text.replace("-2,", '-2,"').replace(",3\n", '",3\n'), "row 3, has a stray"),
        (lambda text: text + text, "row 7, repeats the id of row 2"),
        (lambda text: "PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_no_rating_is_dropped_or_doubled_in_silence(cli, filled, save, message):
    Path("a.csv").write_text(filled)
    Path("b.csv").write_text(save(filled))
    assert message in cli.error(SUMMARY, "--inputs=a.csv,b.csv")


def test_a_name_that_the_locale_lacks_is_escaped(cli, filled, monkeypatch):
    Path("a.csv").write_text(filled)
    key = Path("runs/rating/key.csv")
    key.write_text(key.read_text().replace("ours", "Zoë"), "utf-8")
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii"))
    cli(SUMMARY, "--inputs=a.csv")
    stdout.flush()
    assert rb"Zo\xeb" in stdout.buffer.getvalue()


def test_one_sheet_given_twice_counts_once_and_a_copy_is_pointed_out(cli, filled):
    Path("a.csv").write_text(filled)
    assert summary(cli, "a.csv,./a.csv")[0][-1] == "4"
    shutil.copy("a.csv", "b.csv")
    assert "b.csv has the same ratings as a.csv" in summary(cli, "a.csv,b.csv")[1]
