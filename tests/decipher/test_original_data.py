import collections
import json
from pathlib import Path

import pytest
import tensorflow as tf

pytestmark = pytest.mark.usefixtures("few_steps", "no_word_fmd")

PREPARE = "--task=decipher --mode=prepare_data --output_dir=data"
SKEWED = "--plain_vocab=a,b,c,d --distribution=0.4,0.3,0.2,0.1 --num_train=600 --num_test=30"
READ = "--task=decipher --method=frequency --data_dir=data --output_dir=run"


def records(*paths):
    found = collections.Counter()
    for record in tf.data.TFRecordDataset(list(map(str, paths))).as_numpy_iterator():
        features = tf.train.Example.FromString(record).features.feature
        found[tuple((name, *features[name].int64_list.value) for name in sorted(features))] += 1
    return found


def accuracy():
    return json.loads(Path("run/metrics.json").read_text())["accuracy"]


@pytest.mark.slow
def test_brown_w200_is_the_originals(cli, real_data):
    names = (
        "--train_name=vigenere345-brown200-train --test_name=vigenere345-brown200-eval "
        "--vocab_filename=vigenere345_brown200_vocab.txt"
    )
    recipe = "--cipher=vigenere --vigenere_key=345 --percentage_training=0.9 --vocab_size=200"
    cli(PREPARE, recipe, "--corpus=brown", names)
    theirs = sorted((real_data / "ciphergan" / "w200").iterdir())
    assert sorted(path.name for path in Path("data").iterdir()) == [path.name for path in theirs]
    for path in theirs:
        read = Path.read_bytes if path.suffix == ".txt" else records
        assert read(Path("data", path.name)) == read(path)


@pytest.mark.parametrize(
    ("folder", "flag"), [("custom", ""), ("separate_domains", "--separate_domains")]
)
def test_custom_corpus_matches_the_originals_and_its_folder_trains(cli, real_data, folder, flag):
    theirs = real_data / "ciphergan" / folder
    cli(PREPARE, flag, "--num_train=20 --num_test=5")
    assert Path("data/vocab.txt").read_bytes() == (theirs / "vocab.txt").read_bytes()
    assert "accuracy" in cli(READ, f"--data_dir={theirs}").out


@pytest.mark.parametrize(
    "flags",
    [
        "--num_shards=3",
        "--separate_domains --cipher=vigenere --vigenere_key=1,14,3",
        "--shift_amount=-1",
    ],
)
def test_prepared_folders_are_read_back(cli, flags):
    cli(PREPARE, SKEWED, flags)
    cli(READ, "--period=3")
    assert accuracy() == 1


def test_shards_share_out_the_records(cli):
    cli(PREPARE, SKEWED, "--num_shards=2")
    assert sum(records("data/data-train-1of2", "data/data-train-2of2").values()) == 600
    assert sum(records("data/data-eval-2of2").values()) == 15


def test_damaged_records_name_their_file(cli):
    cli(PREPARE, SKEWED)
    assert "no file matches" in cli.error(READ, "--train_name=other*")
    vocabulary = Path("data/vocab.txt").read_text()
    Path("data/vocab.txt").write_text(vocabulary.replace("4. d\n", ""))
    assert "data-train-1of1, record 1, has an id outside" in cli.error(READ)
    Path("data/vocab.txt").write_text(vocabulary)
    Path("data/data-eval-1of1").write_bytes(Path("data/data-eval-1of1").read_bytes()[:-9])
    assert "data-eval-1of1 is truncated" in cli.error(READ)


def test_the_originals_folders_are_never_written_to(cli):
    cli(PREPARE, SKEWED)
    before = {path: path.read_bytes() for path in Path("data").iterdir()}
    assert "already holds" in cli.error(PREPARE, SKEWED)
    assert "not a run of ours" in cli.error(READ, "--output_dir=data --overwrite_output")
    assert {path: path.read_bytes() for path in Path("data").iterdir()} == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--hparam_sets=vigenere_brown_vocab_200", "tmp/data is not a folder"),
        ("--train_name=data-train*", "tmp/data is not a folder"),
        ("--hparam_sets=other", "other is not supported"),
        ("--hparams=magic=1", "magic is not supported"),
        ("--hparams=batch_size=many", "batch_size must be of type int"),
        (
            "--hparam_sets=simple_cipher --hparams=wasserstein_loss=1",
            "wasserstein_loss has no effect",
        ),
        ("--hparams=lp_distance=l2", "--model=cycle_gan"),
        ("--model=cycle_gan --method=fm_gan", "--method=ciphergan"),
    ],
)
def test_the_originals_flags_bring_its_defaults_or_are_refused_by_name(cli, flags, message):
    assert message in cli.error("--task=decipher", flags)
