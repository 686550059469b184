import csv
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer import task
from fm_gan_tf.style_transfer.data import pivot
from fm_gan_tf.style_transfer.edits.stored import store_ranking

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
TASK = "--task=style_transfer"
DEMO = "--flagfile=style_transfer_demo"


@pytest.fixture
def run(trained):
    shutil.copytree(trained, "run")


def table_of(text):
    return list(csv.reader(text.splitlines(), delimiter="\t", strict=True))


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


@pytest.mark.parametrize("edit_search", [True, False])
def test_the_demo_changes_style_and_keeps_content(cli, run, small_judge, tags_of, edit_search):
    if not edit_search:
        cli("--mode=evaluate --output_dir=run --noedit_search", small_judge)
    scores = metrics("run")
    assert scores["edit_search"] == edit_search
    assert scores["changed"] > 90
    assert scores["classifier_dev_accuracy"] > 99
    assert scores["accuracy"] > 90 and scores["source_bleu"] > 30
    assert {"fmd", "gradient_share/generator/adversarial", "transfers/to_style_1"} <= tags_of("run")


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
    flags += " --noedit_search"
    cli(DEMO, small_judge, flags, critic, "--filters=8 --train_steps=600 --output_dir=run")
    scores = metrics("run")
    assert least <= scores["accuracy"] <= most
    assert scores["source_bleu"] > 30  # garbled text is in the target style half the time


@pytest.mark.parametrize(("beams", "edit_search"), [(1, False), (3, False), (1, True)])
def test_predict_keeps_lines_and_unknown_words(cli, run, beams, edit_search):
    first, second = demo.sentences(2, 0, seed=99)
    raw = first.capitalize().replace(" .", ".")
    lines = [first, "", raw, f"Zoë <unk> {second}", " ".join([first] * 30)]
    Path("in").write_text("\r\n".join(lines), encoding="utf-8-sig")
    flags = f"--target_style=1 --input_file=in --beam_size={beams} --edit_search={edit_search}"
    streams = cli(TASK, "--mode=predict --output_dir=run", flags)
    clean, blank, from_raw, named, long = streams.out.splitlines()
    assert clean != first and blank == "" and from_raw == clean
    assert named.split().count("Zoë") == named.split().count("<unk>") == 1
    assert "unchanged: 2." in streams.err
    assert len(long.split()) > 25 * len(first.split())
    predicted = fm_gan_tf.load("run").predict(lines, 1, beams, edit_search=edit_search)
    assert predicted == streams.out.splitlines()


@pytest.mark.parametrize("edit_search", [False, True])
@pytest.mark.parametrize("detokenize", [False, True])
def test_an_item_keeps_its_line_breaks(run, edit_search, detokenize):
    lines = demo.sentences(2, 0, seed=99)
    settings = {"edit_search": edit_search, "detokenize": detokenize}
    *apart, together = fm_gan_tf.load("run").predict([*lines, "\n".join(lines)], 1, **settings)
    assert together.split("\n") == apart


def test_predict_gives_candidates_and_says_which_lines_failed(cli, run):
    lines = ['We HATED the "awful" soup at 9:30!!!', "The cafe at 9:30.", "The soup was dull."]
    Path("in").write_text("\n".join(lines))
    command = "--mode=predict --output_dir=run --input_file=in --detokenize --target_style=Positive"
    streams = cli(command, "--num_candidates=3 --confidence --keep=Dull,soup --strength=1")
    changed, _, kept = table_of(streams.out)
    assert re.fullmatch(r'We (LOVED|ENJOYED|ADMIRED) the "\w+" soup at 9:30!!!', changed[0])
    assert "awful" not in changed[0] and len(set(changed[::2])) == 3 and float(changed[1]) > 0.9
    assert all("soup" in text and "dull" in text for text in filter(None, kept[::2]))
    assert float(kept[1]) < 0.5 and re.search(r"(found|not well): .*3\.", streams.err)
    strict = cli(command, "--confidence --keep=Dull,soup --strength=0.25")
    assert strict.out.splitlines()[1:] == [f"{line}\t0.00" for line in lines[1:]]
    assert "no style found to change: line 2." in strict.err
    assert re.search(r"no good rewrite found: .*3\.", strict.err)
    assert cli(command, "--strength=0").out.splitlines() == lines
    assert "no effect with --noedit_search" in cli.error(command, "--keep=a --noedit_search")
    assert "0 (negative) or 1 (positive), not '2'" in cli.error(command, "--target_style=2")


def test_candidates_and_confidences_are_a_true_table(cli, run):
    lines = ['"Awful soup', "we hated the soup .", "=1+2", "", 'a\t"b" c', "@home we hated it"]
    Path("in").write_text("\n".join(lines))
    command = "--mode=predict --output_dir=run --input_file=in --detokenize --target_style=1"
    rows = table_of(cli(command, "--whole_lines --confidence --num_candidates=2").out)
    assert [len(row) for row in rows] == [4] * len(lines)
    assert rows[0][0].startswith('"') and rows[2] == ["'=1+2", "0.00", "", ""]
    assert rows[4][0] == 'a "b" c' and rows[5][0].startswith("'@")


def test_predict_says_which_lines_an_emoji_held_back(cli, run):
    Path("in").write_text("We hated the awful hotel😡", encoding="utf-8")
    command = "--mode=predict --output_dir=run --input_file=in --detokenize --target_style=1"
    streams = cli(command)
    assert streams.out == "We hated the awful hotel😡\n"
    assert re.search(r"emoji.*line 1\.", streams.err)
    assert re.fullmatch(
        r"We (?!hated)\w+ the (?!awful)\w+ hotel😡\n", cli(command, "--keep=😡").out
    )


def test_training_says_plainly_when_it_cannot_do_the_styles():
    assert "changed 40.0%" in task.verdict(40) and "cannot" not in task.verdict(40)
    assert "cannot rewrite these styles" in task.verdict(2)


def test_a_stored_run_keeps_its_confidence_until_it_is_given_its_own(stored):
    name = "style_transfer_language_model"
    lines = stored(name, version=2)["arguments"]["lines"]
    inherited = [best.confidence for (best,) in fm_gan_tf.load(name).rewrites(lines, 1)]
    assert inherited == pytest.approx([0.362, 0.418], abs=1e-3)
    store_ranking(RunFolder.open(name))
    # Its model has four units and 40 lines, and cannot tell the styles apart.
    assert fm_gan_tf.load(name).predict(lines, 1) == lines


@pytest.mark.slow
@pytest.mark.usefixtures("unscored")
def test_ordinary_reviews_come_back_whole_or_unchanged(cli, real_data):
    small = "--hidden_size=64 --batch_size=24 --train_steps=400 --nojit_compile"
    flags = f"--method=mle --back_translation_weight=0 {small} --output_dir=run"
    cli(TASK, flags, [f"--data_dir={real_data / 'yelp'}"])
    loaded = fm_gan_tf.load("run")
    rewrites = {}
    for name, target in (("negative", 1), ("positive", 0)):
        lines = (INPUTS / f"reviews.{name}").read_text("utf-8").splitlines()
        rewrites |= zip(lines, loaded.predict(lines, target, detokenize=True), strict=True)
    # No few edits turn these into whole, consistent sentences.
    beyond = ("patio is lovely", "worse than", "hit the spot", "like the plague", "terrible😡")
    held_back = [line for line in rewrites if any(phrase in line for phrase in beyond)]
    assert len(held_back) == len(beyond)
    assert [rewrites[line] for line in held_back] == held_back
    assert "not" not in rewrites["I would not recommend this place to anyone."]
    assert sum(before != after for before, after in rewrites.items()) >= 6


def test_a_run_of_the_first_release_edits_only_when_asked(stored):
    old = stored("style_transfer")
    loaded = fm_gan_tf.load("style_transfer")
    line, _ = old["arguments"]["lines"]
    for control in ({"strength": 0.5}, {"keep": ["service"]}):
        with pytest.raises(ValueError, match=r"needs.*edit_search"):
            loaded.predict([line], 1, **control)
    (edited,) = loaded.predict([line], 1, edit_search=True)
    assert re.fullmatch(line.replace("hated", "(loved|enjoyed|admired)"), edited)
    assert loaded.predict(**old["arguments"]) == old["predicted"]


@pytest.mark.slow
def test_a_pretrained_classifier_judges_too(cli, run, small_judge):
    """Its only weights that count say that a sentence with `awful` in it has style 0."""
    transformers, torch = map(pytest.importorskip, ("transformers", "torch"))
    words = {
        word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "awful"])
    }
    config = transformers.DistilBertConfig(
        vocab_size=len(words), n_layers=1, n_heads=1, dim=2, hidden_dim=2
    )
    model = transformers.DistilBertForSequenceClassification(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_("norm.weight" in name.lower())
        model.distilbert.embeddings.word_embeddings.weight[words["awful"], 0] = 1
        attention = model.distilbert.transformer.layer[0].attention
        for layer in (attention.v_lin, attention.out_lin, model.pre_classifier, model.classifier):
            layer.weight.copy_(torch.eye(2))
        model.classifier.bias[1] = 0.5
    model.save_pretrained("model")
    transformers.DistilBertTokenizer(words).save_pretrained("model")
    command = f"{TASK} --mode=score --dataset=demo --target_style=0 {small_judge}"
    Path("out").write_text("the soup was awful .\n" * 30 + "the soup was dull .\n" * 70)
    scores = json.loads(cli(command, "--input_file=out --judge_model=model").out)
    assert scores["pretrained_accuracy"] == pytest.approx(30) and scores["accuracy"] > 30
    assert "could not be loaded" in cli.error(command, "--input_file=out --judge_model=./run")


@pytest.mark.skipif(not os.environ.get("FM_GAN_TEST_HUB"), reason="FM_GAN_TEST_HUB is not set")
@pytest.mark.slow
def test_a_good_transfer_has_the_style_and_is_as_fluent_as_its_source(cli, run, small_judge):
    """Half of the transfers are people's, and half have the same words backwards."""
    rewrites = Path("run/data/reference0.0").read_text().splitlines()
    Path("out").write_text(
        "\n".join(rewrites[:50] + [" ".join(x.split()[::-1]) for x in rewrites[50:]])
    )
    command = f"{TASK} --mode=score --dataset=demo --target_style=1 --input_file=out {small_judge}"
    scores = json.loads(cli(command, "--fluency_model=distilbert/distilgpt2").out)
    assert scores["accuracy"] > 90 and 40 < scores["good"] <= 50 and scores["fluency_loss"] > 0.5
    assert "could not be loaded" in cli.error(command, "--fluency_model=./run")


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
    assert float(copy["changed"]) == 0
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


SMALL = "--dataset=demo --hidden_size=32 --filters=4 --batch_size=24 --nojit_compile"


@pytest.mark.slow
def test_the_controllable_generator_learns_style_from_its_classifier(cli, small_judge):
    steps = "--pretrain_steps=400 --train_steps=700 --eval_every=100 --pretrain_learning_rate=0.02"
    cli(
        TASK,
        SMALL,
        small_judge,
        steps,
        "--method=controllable --learning_rate=0.01 --output_dir=run",
    )
    assert metrics("run")["accuracy"] > 80 and metrics("run")["source_bleu"] > 20


@pytest.mark.slow
@pytest.mark.usefixtures("few_steps")
@pytest.mark.skipif(not os.environ.get("FM_GAN_TEST_HUB"), reason="FM_GAN_TEST_HUB is not set")
def test_back_translation_reads_french(cli, scalars_of):
    Path("sad").write_text("\n".join(demo.sentences(6, 0, seed=1)))
    Path("glad").write_text("\n".join(demo.sentences(6, 1, seed=2)))
    flags = "--style0_file=sad --style1_file=glad --hidden_size=8 --batch_size=2 --output_dir=run"
    steps = "--pretrain_steps=1 --train_steps=2 --classifier_steps=1 --scoring_steps=1"
    cli(TASK, "--method=bst", flags, steps)
    assert scalars_of("run")["loss/generator/style"] > 0
    assert "soupe" in pivot.translator()(["the soup was cold."])[0]
    assert len(fm_gan_tf.load("run").predict(["the soup was cold ."], 1)) == 1
    assert "no effect with --method=bst" in cli.error("--output_dir=run --critic_steps=2")
