"""A run of the first release reads text as it did, though tables and tokens have changed since."""

import json
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.cli.flags import parse
from fm_gan_tf.cli.program import configure
from fm_gan_tf.tasks.generate.data.sources import load_text

LINE = "Wow ! «Good», cheap."
TABLE = f'id,text\n1,"{LINE}"\n2,¿Qué? Dr. No.\n3,a b\n4,"c, d"\n5,e f\n'
# What the first release stored for a run on that file.
FINGERPRINT = "11a6f182f35c1fdbed2d2318b81deb8a263ae78ff6c1c7be82072d844a54e915"


def config_of(*commands):
    return configure(parse(" ".join(commands).split()))[1]


@pytest.mark.parametrize("flag", ["", "--tokenizer=words"])
def test_its_command_finds_the_same_data_until_the_run_is_overwritten(stored, flag):
    command = stored("generate_mle")["command"]
    Path("a.csv").write_text(TABLE, encoding="utf-8")
    resuming = config_of(command, "--train_file=a.csv", flag)
    assert load_text(resuming.source).fingerprint == FINGERPRINT
    # What resuming stores must say the same the next time.
    path = Path("generate_mle/config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": resuming.values}))
    assert config_of(command, "--train_file=a.csv", flag).source == resuming.source
    afresh = load_text(config_of(command, "--train_file=a.csv --overwrite_output", flag).source)
    assert "Wow ! « Good » , cheap ." in map(" ".join, afresh.whole_training_text() + afresh.test)


def test_a_run_that_starts_from_it_takes_its_rule(stored):
    stored("generate_mle")
    flags = "--task=generate --train_file=short0.txt --init_checkpoint=generate_mle"
    assert config_of(flags, "--tokenizer=words").source.data.tokenizer == "words_v1"


@pytest.mark.parametrize("name", ["generate_mle", "style_transfer"])
def test_it_splits_raw_text_as_it_did(stored, name):
    stored(name)
    assert fm_gan_tf.load(name).tokenizer(LINE) == LINE.lower().split()


def test_a_rewriter_of_a_named_data_set_keeps_its_rule_when_it_resumes(stored):
    stored("style_transfer")
    config = config_of("--task=style_transfer --dataset=demo --output_dir=style_transfer")
    assert config.source.raw_rule == "words_v1"
