import csv
import json
import os
import shutil
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.main import main

TASK = "--task=style_transfer"
DEMO = "--flagfile=style_transfer_demo"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, small_judge):
    folder = tmp_path_factory.mktemp("transfer") / "run"
    assert main([DEMO, f"--output_dir={folder}", *small_judge.split()]) == 0
    return folder


@pytest.fixture
def run(trained):
    shutil.copytree(trained, "run")


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def test_the_demo_changes_style_and_keeps_content(trained, tags_of):
    scores = metrics(trained)
    assert scores["classifier_dev_accuracy"] > 99
    assert scores["accuracy"] > 90 and scores["source_bleu"] > 30
    assert {"fmd", "gradient_share/generator/adversarial", "transfers/to_style_1"} <= tags_of(
        trained
    )


@pytest.mark.parametrize(
    ("critic", "least", "most"),
    [
        ("--method=cae --adversarial_weight=1", 50, 100),
        ("--method=fm_gan --critic_input=words --adversarial_weight=2", 50, 100),
        ("--method=fm_gan --critic_input=words --adversarial_weight=0", 0, 2),
    ],
)
@pytest.mark.slow
def test_a_critic_alone_changes_the_style(cli, small_judge, critic, least, most):
    """With no word hidden and no back-translation, likelihood only teaches copying (weight 0)."""
    flags = "--marker_noise=0 --marker_threshold=2 --word_noise=0 --back_translation_weight=0"
    cli(DEMO, small_judge, flags, critic, "--filters=8 --train_steps=600 --output_dir=run")
    scores = metrics("run")
    assert least <= scores["accuracy"] <= most
    assert scores["source_bleu"] > 30  # garbled text is in the target style half the time


@pytest.mark.parametrize("beams", [1, 3])
def test_predict_keeps_lines_and_unknown_words(cli, run, beams):
    first, second = demo.sentences(2, 0, seed=99)
    raw = first.capitalize().replace(" .", ".")
    lines = [first, "", raw, f"Zoë <unk> {second}", " ".join([first] * 30)]
    Path("in").write_text("\r\n".join(lines), encoding="utf-8-sig")
    flags = f"--target_style=1 --input_file=in --beam_size={beams}"
    streams = cli(TASK, "--mode=predict --output_dir=run", flags)
    clean, blank, from_raw, named, long = streams.out.splitlines()
    assert clean != first and blank == "" and from_raw == clean
    assert named.split().count("Zoë") == named.split().count("<unk>") == 1
    assert "unchanged: 2." in streams.err
    assert len(long.split()) > 25 * len(first.split())
    assert fm_gan_tf.load("run").predict(lines, 1, beams) == streams.out.splitlines()


def test_score_and_compare_agree_with_the_run(cli, run, small_judge):
    files = "--dataset=demo --input_file=run/transfers"
    scored = json.loads(cli(TASK, "--mode=score", files, small_judge).out)
    assert scored.items() <= metrics("run").items()
    one_way = cli(TASK, "--mode=score", f"{files}.0 --target_style=1", small_judge).out
    assert json.loads(one_way)["num_samples"] == scored["num_samples"] / 2
    assert "has 100 lines, for 200" in cli.error(TASK, "--mode=score", f"{files}.0")
    inputs = "--inputs=run,people=run/data/reference0 --output_dir=table"
    cli(TASK, "--mode=compare", inputs, small_judge)
    ours, people, copy = csv.DictReader(Path("table/compare.csv").read_text().splitlines())
    assert float(ours["reference_bleu"]) == pytest.approx(scored["reference_bleu"])
    assert float(people["reference_bleu"]) == float(copy["source_bleu"]) == 100
    assert float(copy["accuracy"]) < 1 and os.path.getsize("table/compare.png")


def test_score_reads_raw_outputs_and_references_in_columns(cli, run, small_judge):
    sources, rewrites = (demo.sentences(100, style, seed=4) for style in (0, 1))
    raw = (line.capitalize().replace(" .", ".").replace(" !", "!") for line in rewrites)
    Path("raw").write_text("\n".join(raw).replace(" ,", ","))
    Path("columns").write_text("\n".join(map("\t".join, zip(sources, rewrites, strict=True))))
    files = "--dataset=demo --input_file=raw --reference_file=columns --target_style=1"
    streams = cli(TASK, "--mode=score", files, small_judge)
    assert json.loads(streams.out)["reference_bleu"] == 100 and "Warning" not in streams.err


def test_a_blind_sheet_is_summarised_as_a_spreadsheet_saves_it(cli, run):
    cli(TASK, "--mode=rating_sheet --inputs=ours=run,lazy=run/data/sentiment.test --num_samples=9")
    text = Path("runs/rating/sheet.csv").read_text("utf-8-sig")
    assert "ours" not in text and "lazy" not in text
    rows = list(csv.DictReader(text.splitlines()))
    for row in rows:
        row["style_0_to_5"] = "0,5" if row["text"] == row["source"] else "4"
    lines = [";".join(cells) for cells in (rows[0], *(row.values() for row in rows))]
    Path("filled.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    table = cli(TASK, "--mode=rating_summary --inputs=filled.csv").out.splitlines()
    assert [line.split() for line in table[1:]] == [
        ["lazy", "style", "0.50", "0.00", "9"],
        ["ours", "style", "4.00", "0.00", "9"],
    ]
    Path("filled.csv").write_text("\n".join(lines).replace(";4;", ";9;"))
    assert "from 0 to 5" in cli.error(TASK, "--mode=rating_summary --inputs=filled.csv")
    assert "already holds" in cli.error(TASK, "--mode=rating_sheet --inputs=run")


def test_own_piles_may_be_tiny_and_unequal(cli):
    Path("sad").write_text("\n".join(demo.sentences(3, 0, seed=1)))
    Path("glad").write_text("\n".join(demo.sentences(50, 1, seed=2)))
    files = "--style0_file=sad --style1_file=glad"
    steps = "--train_steps=2 --classifier_steps=1 --scoring_steps=1 --nojit_compile"
    streams = cli(TASK, files, steps, "--method=mle --hidden_size=8 --output_dir=run")
    assert "Held out" in streams.err and "reference_bleu" not in metrics("run")
    assert "--style1_file is needed" in cli.error(TASK, "--style0_file=sad")
    assert "--target_style is needed" in cli.error(TASK, "--mode=predict --output_dir=run")
