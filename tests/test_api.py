"""The package from Python, as a notebook uses it."""

import json
import os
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
