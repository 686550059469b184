import csv
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.corpora import CORPORA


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
    Path("lines").write_text("Un chien noir.\n\nZoë court.\n")
    dog, blank, named = cli("--mode=predict --output_dir=run --input_file=lines").out.splitlines()
    assert dog == "a black dog ." and not blank and named.startswith("zoë run")
    cli("--output_dir=run")
    assert fm_gan_tf.Run("run").metrics == scores


def test_text_with_no_order_is_not_called_solved(cli):
    rng, lines = np.random.default_rng(0), demo.sentences(2000, None, 0)
    words = np.array(" ".join(lines[1000:]).split())
    shuffled = [" ".join(x) for x in np.array_split(np.char.add(rng.permutation(words), "x"), 1000)]
    texts = {"method": "translate", "plain_text": lines[:1000], "shared_spelling": False}
    assert not fm_gan_tf.train("decipher", cipher_text=shuffled, output_dir="a", **texts).metrics[
        "solved"
    ]
    assert fm_gan_tf.train("decipher", cipher_text=lines[1000:], output_dir="b", **texts).metrics[
        "solved"
    ]
    assert "no network" in cli.error("--mode=export --output_dir=b --export_dir=out")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--plain_file=text", "needed together"),
        ("--plain_file=text --cipher_file=short", "10 different words"),
        ("--plain_file=text --cipher_file=text --dictionary_file=text", "--dictionary_file"),
        ("--plain_file=text --cipher_file=text --period=3", "--period has no effect"),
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
