"""Runs without a known answer, and runs with large vocabularies."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.data import ciphers, plaintext
from fm_gan_tf.decipher import word_fmd_blocks
from fm_gan_tf.metrics.fluency import PLAIN_COUNTS, FluencyJudge, counts_to_judge_by, trigrams

pytestmark = pytest.mark.usefixtures("few_steps")


def metrics():
    return json.loads(Path("run/metrics.json").read_text())


def test_fluency_runs_from_shuffled_tokens_to_real_text():
    text, vocabulary = plaintext.embedded_brown_w200()
    plain, other = (text.take(slice(start, None, 10)) for start in (0, 5))
    counts = counts_to_judge_by(plain, other, 1)
    model = FluencyJudge(*(counts[name] for name in PLAIN_COUNTS), len(vocabulary))

    def judge(text):
        return model(trigrams(text))

    shuffled = judge(other.with_ids(np.random.default_rng(1).permutation(other.ids)))
    assert judge(other).value == pytest.approx(1, abs=0.1) and judge(other).shows_solution(0)
    assert shuffled.value == pytest.approx(0, abs=0.1) and not shuffled.shows_solution(0)
    assert not judge(other.with_ids(np.ones_like(other.ids))).shows_solution(0)  # one token only
    assert not judge(other.take(slice(0))).shows_solution(0)


def test_a_fluent_reading_of_too_little_ciphertext_is_not_solved(cli, no_word_fmd):
    text, vocabulary = plaintext.embedded_brown_w200()
    lines = list(map(" ".join, vocabulary.decode(text.take(slice(3000)))))
    Path("plain").write_text("\n".join(lines[10:]))
    Path("cipher").write_text("\n".join(lines[:10]).upper())
    command = "--task=decipher --plain_file=plain --cipher_file=cipher --period=1 --output_dir=run"
    assert "Not solved" in cli(command, "--method=mle").out
    assert metrics()["fluency"] > 0.95 and metrics()["rare_share"] > 0.2
    reading = fm_gan_tf.load("run").predict([" ".join(lines[:10]).upper()])[0]
    assert np.mean(np.array(reading.split()) == " ".join(lines[:10]).split()) < 0.9


@pytest.mark.parametrize(("method", "solved"), [("word_fmd", True), ("frequency", False)])
def test_a_run_on_own_files_says_whether_it_solved_them(cli, method, solved):
    text, vocabulary = plaintext.embedded_brown_w200()
    text, vocabulary = plaintext.index_corpus(vocabulary.decode(text.take(slice(5000))), 60)
    rows = list(vocabulary.decode(text))
    cipher = [[f"{word}{i % 3}" for i, word in enumerate(row)] for row in rows[1::2]]
    for name, lines in {"plain": rows[::2], "cipher": cipher, "truth": rows[1::2]}.items():
        Path(name).write_text("\n".join(map(" ".join, lines)))
    command = "--task=decipher --plain_file=plain --cipher_file=cipher --period=3 --output_dir=run"
    assert ("Not solved" not in cli(command, f"--method={method}").out) == solved
    trained = metrics()
    assert trained["solved"] is solved
    stored = np.load("run/held_out.npz")
    assert len(stored["lengths"]) == 50 and not any(name.startswith("judged") for name in stored)
    for name in (*PLAIN_COUNTS, "trigrams_cipher"):  # sorted, so they hold no order
        assert (np.diff(stored[name][:, ::-1] @ [1000**3, 1000**2, 1000, 1]) >= 0).all()
    Path("plain").unlink()
    cli("--mode=evaluate --output_dir=run")
    assert metrics() == trained
    output = cli("--mode=predict --output_dir=run --input_file=cipher")
    assert ("did not solve" not in output.err) == solved
    right = np.array(output.out.split()) == Path("truth").read_text().split()
    assert (right.mean() > 0.9) == solved


@pytest.mark.parametrize("runs_on", [False, True])
def test_either_convention_is_read_and_a_slipped_key_is_found_again(capsys, runs_on):
    text, vocabulary = plaintext.embedded_brown_w200()
    text, vocabulary = plaintext.index_corpus(vocabulary.decode(text.take(slice(8000))), 60)
    plain, hidden = (text.take(slice(start, None, 2)) for start in (0, 1))
    phases = (np.arange(len(hidden.ids)) if runs_on else hidden.positions) % 3
    key = ciphers.random_key(3, len(vocabulary), np.random.default_rng(0))
    cipher = [" ".join(map(str, row)) for row in hidden.with_ids(key[phases, hidden.ids])]
    lines = list(map(" ".join, vocabulary.decode(plain)))
    run = fm_gan_tf.train("decipher", plain_text=lines, cipher_text=cipher, method="word_fmd")
    assert run.metrics["solved"] and ("runs_on" in run.metrics) == runs_on
    cipher, truth = cipher[:200], np.concatenate(vocabulary.decode(hidden.take(slice(200))))

    def accuracy(lines):
        read = " ".join(run.predict(lines)).split()
        return np.mean(
            np.delete(read, np.flatnonzero(np.array(" ".join(lines).split()) == ",")) == truth
        )

    clean = accuracy(cipher)
    assert clean > 0.97
    assert accuracy([part for line in cipher for part in textwrap.wrap(line, 40)]) > clean - 0.02
    assert accuracy([re.sub(r"^((\d+ ){7})", r"\1, ", line) for line in cipher]) > clean - 0.04
    capsys.readouterr()
    run.predict([cipher[0], " ".join(map(str, range(1, 60)))])
    assert "unlike the plaintext: line 2." in capsys.readouterr().err


def test_a_plan_in_blocks_reads_a_cipher_whose_table_is_too_large(cli, monkeypatch):
    monkeypatch.setattr(word_fmd_blocks, "_MAX_WHOLE_PLAN", 1000)
    monkeypatch.setattr(word_fmd_blocks, "_BLOCK", 25)
    monkeypatch.setattr(word_fmd_blocks, "_CANDIDATES", 50)
    command = "--task=decipher --vocab_size=99 --max_table_size=1000 --output_dir=run"
    assert "--method=word_fmd" in cli.error(command, "--method=mle")
    cli(command, "--method=word_fmd")
    assert metrics()["accuracy"] > 0.98 and metrics()["frequency_accuracy"] < 0.8


def test_a_corpus_without_spaces_needs_the_character_level(cli):
    corpus = Path(__file__).parents[1] / "fixtures" / "inputs" / "chinese.txt"
    command = ("--task=decipher --mode=prepare_data", [f"--corpus_file={corpus}"])
    assert "--char_level" in cli.error(*command, "--output_dir=words")
    assert "one token" not in cli(*command, "--output_dir=characters --char_level").err
