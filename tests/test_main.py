import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seed=1", "--task is needed"),
        ("--task=decipher --train_step=5", "Did you mean: train_steps"),
        ("--task=decipher --train_steps=many", "train_steps"),
        ("--task=decipher --batch_size=0", "--batch_size must be at least 1"),
        ("--task=decipher --learning_rate=nan", "finite"),
        ("--task=decipher --mode=sweep", "has no mode 'sweep'"),
        ("--task=decipher --method=magic", "has no method 'magic'"),
        ("--task=decipher stray", "Unexpected argument"),
        ("--task=decipher --mode=predict", "holds no run"),
        ("--task=decipher --mode=evaluate --seed=2", "--seed has no effect"),
        ("--task=decipher --num_gpus=64", "--num_gpus=64"),
        ("--task=decipher --num_cpu_replicas=2 --batch_size=7", "does not divide"),
        ("--task=decipher --distribution_strategy=mirrored --num_gpus=0", "finds no GPU"),
        ("--task=decipher --distribution_strategy=multi_worker", "TF_CONFIG is not set"),
        ("--task=decipher --distribution_strategy=one_device --tpu=x", "--tpu has no effect"),
        ("--task=decipher --profile_steps=9,3", "first and last step"),
        ("--flagfile=gone", "decipher_narrow"),
    ],
)
def test_mistakes_get_one_message(cli, flags, message):
    assert message in cli.error(flags)


def test_help_and_scoring_do_not_import_tensorflow():
    Path("text").write_text("a b c\na b d\n")
    program = (
        "import sys; from fm_gan_tf.main import main;"
        "main(['--help']); print('~');"
        "main('--task=generate --mode=score --input_file=text --reference_file=text'.split());"
        "sys.exit('tensorflow' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    help_text, scores = done.stdout.split("~")
    assert "--task=decipher" in help_text and "--top_p=1.0" in help_text
    assert json.loads(scores)["bleu_2"] == 1


def test_a_reader_that_leaves_early_gets_no_traceback(cli):
    process = cli.start("--help", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
