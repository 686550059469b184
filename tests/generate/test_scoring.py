import json
import re
from pathlib import Path

import pytest

import fm_gan_tf

SCORE = "--task=generate --mode=score"


@pytest.fixture
def score_seqgan(cli, real_data):
    samples = real_data / "published" / "coco_small_samples" / "seqgan.txt"
    files = f"--input_file={samples} --reference_file={real_data / 'coco_small' / 'test.txt'}"
    return lambda *flags: json.loads(cli(SCORE, files, *flags).out)


def test_published_seqgan_samples(score_seqgan):
    scores = score_seqgan()
    assert (scores["bleu_4"], scores["self_bleu_4"]) == pytest.approx((0.2955, 0.6703), abs=5e-5)


def test_nltk_tokens_reproduce_texygens_table(score_seqgan):
    scores = score_seqgan("--tokenizer=nltk")
    ours = [scores[f"bleu_{n}"] for n in range(2, 6)]
    assert ours == pytest.approx([0.745, 0.498, 0.294, 0.180], abs=0.002)


def test_blank_lines_are_no_samples(cli):
    Path("text").write_text("\ufeffa b\n\n\n\ufeffa b\n\n\n")
    scores = json.loads(cli(SCORE, "--input_file=text --reference_file=text").out)
    assert (scores["bleu_2"], scores["num_samples"], scores["num_references"]) == (1, 2, 2)


@pytest.mark.usefixtures("few_steps")
def test_raw_and_tokenised_text_score_alike_either_way_round(cli, real_data):
    tokenised = (real_data / "coco_small" / "train.txt").read_text().splitlines()[:300]
    raw = [re.sub(r" ([.,]|'s)", r"\1", line).capitalize() for line in tokenised]
    test = (real_data / "coco_small" / "test.txt").read_text().splitlines()[:1000]
    clean = fm_gan_tf.score(tokenised, test, train_text=tokenised)
    assert (clean["tokenizer"], clean["lowercase"]) == ("whitespace", False)
    for samples, training in ((raw, tokenised), (tokenised, raw)):
        scores = fm_gan_tf.score(samples, test, train_text=training)
        assert scores["copied"] == 1
        assert (scores["tokenizer"], scores["lowercase"]) == ("words", True)
        assert scores["bleu_4"] == pytest.approx(clean["bleu_4"], abs=0.001)
    report = fm_gan_tf.compare({"raw": raw, "clean": tokenised}, reference_text=test)
    assert report[0]["bleu_4"] == pytest.approx(report[1]["bleu_4"], abs=1e-4)
    assert "--tokenizer=words" in str(report)


def test_a_single_sample_gets_bleu_and_no_self_bleu(cli):
    Path("one").write_text("a b c d e\n")
    streams = cli(SCORE, "--input_file=one --reference_file=one")
    scores = json.loads(streams.out)
    assert scores["bleu_4"] == 1 and "self_bleu_4" not in scores and "Self-BLEU" in streams.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--mode=score --input_file=two --embedding_model=m", "--reference_file"),
        ("--mode=score --input_file=two --scoring_size=8", "no --lm_scores"),
        ("--mode=score --input_file=two --lm_scores", "--train_file"),
        ("--mode=compare --inputs=two", "--reference_file"),
        ("--mode=compare --inputs=two,./two", "NAME=PATH"),
        ("--mode=compare --inputs=bad.csv", "row 2"),
        ("--mode=compare --inputs=.", "holds no run"),
    ],
)
def test_mistakes_get_one_message(cli, flags, message):
    for name, text in (("two", "a\nb\n"), ("bad.csv", "bleu_4;self_bleu_4\n1;x\n")):
        Path(name).write_text(text)
    assert message in cli.error("--task=generate", flags)
