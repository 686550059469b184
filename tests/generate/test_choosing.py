import json
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.generate.evaluation.choosing import penalties_for_surprise

CHOOSE = "--task=generate --mode=choose --input_file=pool --reference_file=real"
REAL = demo.sentences(200, None, 0)
LIKE_REAL = demo.sentences(60, None, 1)
OTHERS = [f"stock {n} fell by {n % 7} points on monday ." for n in range(200)]


@pytest.fixture(autouse=True)
def files():
    Path("real").write_text("\n".join(REAL))
    Path("pool").write_text("\n".join(OTHERS + LIKE_REAL))


def test_the_command_and_python_choose_the_lines_that_are_like_the_references(cli):
    lines = cli(CHOOSE, "--num_samples=50").out.splitlines()
    assert lines == fm_gan_tf.choose(OTHERS + LIKE_REAL, REAL, 50)
    assert len(lines) == 50
    assert sum(line in LIKE_REAL for line in lines) >= 45


def test_lines_come_back_as_they_were_given_and_once_each():
    pool = ["It\u2019s  Fine. ", "it's fine .", "", "Two\nlines.", "=1+1", "=1+1"]
    assert fm_gan_tf.choose(pool, REAL, 3) == ["It\u2019s  Fine. ", "Two\nlines.", "=1+1"]
    with pytest.raises(ValueError, match="only 3 different lines"):
        fm_gan_tf.choose(pool, REAL, 4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (CHOOSE, "--num_samples is needed"),
        ("--task=generate --mode=choose --input_file=pool --num_samples=1", "--reference_file"),
        (f"{CHOOSE} --num_samples=1 --temperature=1", "--temperature has no effect"),
        ("--task=generate --mode=score --input_file=pool --fmd", "--reference_file"),
    ],
)
def test_mistakes_get_one_message(cli, flags, message):
    assert message in cli.error(flags)


def test_predict_keeps_the_draws_that_are_most_like_the_training_text(cli, stored):
    stored("generate_cooled", version=2)
    run = fm_gan_tf.load("generate_cooled")
    drawn = run.predict(400, temperature=1.5, sample_seed=0)
    chosen = run.predict(50, temperature=1.5, sample_seed=0, draws=8)
    assert len(set(chosen)) == 50 and set(chosen) < set(drawn)
    training = Path("generate_cooled/data/train.txt").read_text().splitlines()
    before, after = (fm_gan_tf.score(lines, training)["bleu_2"] for lines in (drawn, chosen))
    assert after > before
    predict = "--mode=predict --output_dir=generate_cooled --draws=8 --num_samples=50"
    assert cli(predict, "--temperature=1.5").out.splitlines() == chosen
    with pytest.raises(ValueError, match="Raise --draws or --temperature"):
        run.predict(2, temperature=0, draws=2)


@pytest.mark.usefixtures("unscored")
def test_likely_draws_are_preferred_unless_they_are_copies():
    run = fm_gan_tf.train(
        "generate",
        train_text=REAL,
        method="mle",
        output_dir="run",
        hidden_size=32,
        train_steps=150,
        learning_rate=0.02,
    )
    by_fmd = fm_gan_tf.choose(run.predict(400, sample_seed=0), REAL, 50)
    by_draws = run.predict(50, sample_seed=0, draws=8)
    assert sum(run.score(by_draws)) < 0.97 * sum(run.score(by_fmd))

    rows = [REAL[0].split(), REAL[0].split()[::-1]]
    if_new = penalties_for_surprise(rows, run.predictor, training=[["other"]])
    if_copied = penalties_for_surprise(rows, run.predictor, training=rows)
    assert if_new[0] < 0 < if_new[1]
    assert if_copied.tolist() == [0, if_new[1]]


def test_score_gives_fmd_with_its_interval(cli):
    scores = json.loads(
        cli("--task=generate --mode=score --input_file=pool --reference_file=real --fmd").out
    )
    assert 0.05 < scores["fmd_low"] < scores["fmd"] < scores["fmd_high"]
    assert (scores["fmd_features"], scores["fmd_block_size"]) == ("words", 25)
    assert fm_gan_tf.score(demo.sentences(200, None, 1), REAL, fmd=True)["fmd_low"] == 0
    with pytest.raises(ValueError, match="at least 4 samples"):
        fm_gan_tf.score(REAL[:3], REAL, fmd=True)
