import csv
import json
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.corpora import CORPORA

UNSPELLED = {"method": "translate", "shared_spelling": False, "output_dir": "run"}


def test_french_is_read_and_sentences_beat_words(cli, real_data, tags_of):
    dictionary = real_data / "multi30k" / "dictionary.fr"
    flags = [f"--data_dir={real_data}", f"--dictionary_file={dictionary}", "--output_dir=run"]
    cli("--task=decipher --dataset=multi30k --noshared_spelling --vocab_size=1000", flags)
    scores = fm_gan_tf.Run("run").metrics
    assert scores["solved"] and scores["precision_500"] > 0.55
    assert scores["bleu"] > scores["word_by_word_bleu"] + 2 > 18
    assert {"fmd", "precision_500", "dictionary"} <= tags_of("run")
    rows = list(csv.reader(Path("run/dictionary.tsv").read_text().splitlines(), delimiter="\t"))
    assert next(row for row in rows if row[0] == "chien")[1] == "dog"
    Path("lines").write_text(
        "Un chien noir.\n\nZoë court.\nPierre court en 2012. Deux femmes voient M. Blanc.\n"
    )
    output = cli("--mode=predict --output_dir=run --input_file=lines").out
    dog, blank, unknown_name, known_name = output.splitlines()
    assert (dog, blank) == ("a black dog .", "")
    assert unknown_name.startswith("Zoë run")
    assert known_name.startswith("Pierre run") and "2012 . two women" in known_name
    assert "M . Blanc" in known_name


def test_text_with_no_order_is_not_called_solved_and_python_says_so(capsys):
    lines = demo.sentences(2000, None, 0)
    words = np.random.default_rng(0).permutation(" ".join(lines[1000:]).split())
    shuffled = [" ".join(line) for line in np.array_split(np.char.add(words, "x"), 1000)]
    run = fm_gan_tf.train("decipher", plain_text=lines[:1000], cipher_text=shuffled, **UNSPELLED)
    assert not run.metrics["solved"]
    assert "did not solve" in capsys.readouterr().err
    run.predict(shuffled[:1])
    assert "did not solve" in capsys.readouterr().err
    assert "Not solved" in repr(run)


def test_matching_words_are_no_solution_if_much_of_the_text_is_rare_words(capsys):
    lines = demo.sentences(2000, None, 0)
    source = [f"{line} rare{number} scarce{number}" for number, line in enumerate(lines[1000:])]
    target = [f"{line} odd{number} scant{number}" for number, line in enumerate(lines[:1000])]
    run = fm_gan_tf.train(
        "decipher", plain_text=target, cipher_text=source, vocab_size=100, **UNSPELLED
    )
    assert run.metrics["word_match"] > 0.45
    assert run.metrics["rare_share"] == pytest.approx(2000 / len(" ".join(source).split()))
    assert not run.metrics["solved"]
    assert "too rare to learn" in str(run.evaluate())


def test_a_language_without_spaces_is_learned_as_if_it_had_them(cli, capfd, texts_of):
    lines = demo.sentences(2000, None, 0)
    words = sorted(set(" ".join(lines).split()))
    characters = {word: chr(0x4E00 + number) for number, word in enumerate(words)}
    unspaced = ["".join(characters[word] for word in line.split()) for line in lines]
    run = fm_gan_tf.train(
        "decipher",
        plain_text=lines[:1000],
        cipher_text=unspaced[1000:],
        test_plain_text=lines[:50],
        test_cipher_text=unspaced[:50],
        **UNSPELLED,
    )
    assert run.metrics["solved"]
    # The grammar's words of one class cannot be told apart, so no dictionary gets much more.
    assert run.metrics["bleu"] > 10
    without = texts_of(unspaced[1000:], lines[:1000]).training.cipher
    assert list(without) == list(texts_of(lines[1000:], lines[:1000]).training.cipher)
    run.predict(unspaced[:1])
    assert "Warning" not in capfd.readouterr().err
    scores = run.metrics
    cli("--output_dir=run")
    assert fm_gan_tf.Run("run").metrics == scores
    assert "no network" in cli.error("--mode=export --output_dir=run --export_dir=out")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--plain_file=text", "needed together"),
        ("--plain_file=text --cipher_file=short", "10 different words"),
    ],
)
def test_mistakes_get_one_message(cli, flags, message):
    Path("text").write_text("\n".join(demo.sentences(50, None, 0)))
    Path("short").write_text("a b c")
    assert message in cli.error("--task=decipher --method=translate", flags)


def test_multi30k_pins_match_the_real_files(real_data):
    corpus = CORPORA["multi30k"]
    for split, file in corpus.files.items():
        assert corpus.sources[split].matches((real_data / "multi30k" / file).read_bytes()), file


def test_an_unsolved_cipher_says_so_from_python_too(stored, capsys):
    arguments = stored("decipher")["arguments"]
    run = fm_gan_tf.load("decipher")
    Path("decipher/metrics.json").write_text(json.dumps(run.metrics | {"solved": False}))
    capsys.readouterr()
    run.predict(**arguments)
    assert "did not solve" in capsys.readouterr().err
