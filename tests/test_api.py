"""The package from Python, as a notebook uses it."""

import concurrent.futures
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

import fm_gan_tf
from fm_gan_tf.data import demo

pytestmark = pytest.mark.usefixtures("few_steps")

LINES = demo.sentences(200, None, 0)
TINY = {"method": "mle", "hidden_size": 8, "jit_compile": False, "num_samples": 20}


def test_lists_train_sweep_and_compare_as_files_do(cli, capfd):
    steps = {"train_steps": np.int64(2), "learning_rate": 1}
    run = fm_gan_tf.train("generate", train_text=iter(LINES), output_dir=Path("a"), **TINY, **steps)
    assert capfd.readouterr().out == ""
    Path("text").write_text("\n".join(LINES))
    flags = "--method=mle --hidden_size=8 --nojit_compile --num_samples=20 --learning_rate=1"
    cli("--task=generate --train_file=text --train_steps=2 --output_dir=b --seed=1", flags)
    other = fm_gan_tf.load("b")
    assert type(other) is type(run) is fm_gan_tf.GenerateRun
    assert Path("a/data/train.txt").read_text() == Path("b/data/train.txt").read_text()
    assert run.metrics == json.loads(Path("a/metrics.json").read_text())
    assert run.predict(5) == fm_gan_tf.load(run).predict(5) and len(run.score(LINES[:2])) == 2

    points = run.sweep(temperatures=[0.7, 1.0], num_samples=20)
    assert [point["temperature"] for point in points] == [0.7, 1.0]
    assert points[1]["nll_test"] == pytest.approx(run.metrics["nll_test"])
    report = fm_gan_tf.compare({"ours": run, "unswept": other, "theirs": LINES[:20]})
    assert [row["system"] for row in report] == ["ours", "ours", "unswept", "theirs", "real text"]
    assert ["--seed", "0", "1"] in [line.split() for line in str(report).splitlines()]
    assert "--hidden_size" not in str(report)
    assert report.files["compare_bleu_4.png"].startswith(b"\x89PNG") and not os.path.exists("runs")


def test_a_cipher_is_read_from_lists():
    plain, hidden = demo.sentences(600, None, 1), demo.sentences(600, None, 2)
    cipher = [line.upper() for line in hidden]
    run = fm_gan_tf.train("decipher", plain_text=plain, cipher_text=cipher, method="word_fmd")
    assert run.predict(["THE ."]) == ["the ."] and run.metrics["period"] == 1
    assert isinstance(run, fm_gan_tf.DecipherRun) and not hasattr(run, "sweep")


def test_score_gives_nltks_bleu_without_tensorflow():
    samples, references = LINES[:5], LINES[5:]
    program = (
        "import json, sys, fm_gan_tf; texts = json.load(sys.stdin);"
        "print(fm_gan_tf.score(*texts, tokenizer='whitespace')['bleu_4']);"
        "sys.exit('tensorflow' in sys.modules)"
    )
    texts = json.dumps([samples, references])
    ours = subprocess.check_output([sys.executable, "-c", program], input=texts, text=True)
    split, smooth = [line.split() for line in references], SmoothingFunction().method1
    theirs = [sentence_bleu(split, line.split(), smoothing_function=smooth) for line in samples]
    assert float(ours) == pytest.approx(np.mean(theirs))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hiden_size": 8}, "Did you mean hidden_size"),
        ({"hidden_size": "8"}, "type int"),
        ({"hidden_size": 8.5}, "type int"),
        ({"hidden_size": True}, "type int"),
        ({"hidden_size": None}, "type int"),
        ({"hidden_size": 0}, "at least 1"),
        ({"train_text": "one string"}, "list of strings"),
        ({"train_text": [["a", "b"]]}, "list of strings"),
        ({"train_text": []}, "holds no text"),
        ({"train_file": LINES}, "train_text takes the lines"),
        ({"train_file": "a", "train_text": LINES}, "already set"),
        ({"mode": "predict"}, "already set"),
        ({"vigenere_key": 345}, "no effect"),
        ({"generator": dict, "dataset": "demo"}, "not a LanguageModel"),
    ],
)
def test_a_mistake_is_a_value_error(settings, message):
    with pytest.raises(ValueError, match=message):
        fm_gan_tf.train("generate", **TINY | settings)


def test_a_run_prints_its_scores_and_outlives_a_change_of_folder(stored, monkeypatch):
    stored("generate", version=2)
    run = fm_gan_tf.load("generate")
    assert f"bleu_4  {run.metrics['bleu_4']:.4f}".split() in map(str.split, str(run).splitlines())
    start = fm_gan_tf.load("generate/pretrained")
    assert "no scores yet" in str(start)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    report = start.evaluate(num_samples=5)
    assert list(report) == [start.metrics] and "nll_test" in str(start)
    start.export("exported")
    assert Path("exported/model.keras").exists()


def test_scores_are_never_those_of_earlier_weights(stored):
    stored("decipher_table", version=2)
    run = fm_gan_tf.load("decipher_table")
    scores = Path("decipher_table/metrics.json").read_text()
    assert run.train(train_steps=4).settings["train_steps"] == 4
    Path("decipher_table/metrics.json").write_text(scores)  # As if it had been stopped.
    assert "no scores yet" in str(run) and run.metrics["step"] == 4


@pytest.mark.usefixtures("unscored")
def test_no_call_draws_from_the_callers_generators():
    random.seed(5)
    np.random.seed(5)
    run = fm_gan_tf.train("generate", train_text=LINES, train_steps=1, **TINY)
    fm_gan_tf.load(run).predict(1)
    assert random.random() == random.Random(5).random()
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_threads_may_score_at_once_since_no_call_touches_the_process(monkeypatch):
    for name in ("dup2", "umask"):
        monkeypatch.delattr(os, name)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda _: fm_gan_tf.score(LINES[:9], LINES[9:]), range(8)))
    monkeypatch.undo()
    assert scores == [scores[0]] * 8


def test_reports_with_only_text_are_true_and_differ():
    first, same, other = (fm_gan_tf.Report(text) for text in "aab")
    assert first and not fm_gan_tf.Report("")
    assert first == same and first != other
    assert fm_gan_tf.Report("a", [{"x": 1}]) == [{"x": 1}]


@pytest.mark.parametrize(
    ("name", "call", "argument"),
    [
        ("decipher", lambda run: run.predict(None), "lines"),
        ("decipher", lambda run: run.predict(["a", None]), "lines"),
        ("decipher", lambda run: run.predict(["a"], direction=None), "direction"),
        ("decipher", lambda run: run.export(None), "export_dir"),
        ("generate_mle", lambda run: run.predict(None), "num_samples"),
        ("generate_mle", lambda run: run.predict(1, seed=3), "'seed'.*sample_seed"),
        ("generate_mle", lambda run: run.predict(1, prompt=3), "prompt"),
        ("generate_mle", lambda run: run.score("one string"), "lines"),
        ("style_transfer_mle", lambda run: run.predict(["a"]), "target_style"),
        ("style_transfer_mle", lambda run: run.predict(["a"], 1, keep=None), "keep"),
        ("decipher", lambda _: fm_gan_tf.solve(["a b c"]), "cipher"),
        ("decipher", lambda _: fm_gan_tf.load(None), "run_folder"),
        ("decipher", lambda _: fm_gan_tf.search("generate", ["seed"]), "vary"),
    ],
)
def test_a_wrong_argument_is_a_value_error_that_names_it(stored, name, call, argument):
    stored(name)
    with pytest.raises(ValueError, match=argument):
        call(fm_gan_tf.load(name))
