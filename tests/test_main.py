import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.cli.flags import parse
from fm_gan_tf.commands import TASKS, Command
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import FLAGS

pytestmark = pytest.mark.usefixtures("few_steps")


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
        ("--task=decipher --mode=solve --hidden_size=2", "--hidden_size has no effect"),
        ("--task=decipher --num_gpus=64", "--num_gpus=64"),
        ("--task=decipher --num_cpu_replicas=2 --batch_size=7", "does not divide"),
        ("--task=decipher --distribution_strategy=mirrored --num_gpus=0", "finds no GPU"),
        ("--task=decipher --distribution_strategy=multi_worker", "TF_CONFIG is not set"),
        ("--task=decipher --distribution_strategy=one_device --tpu=x", "--tpu has no effect"),
        ("--task=decipher --profile_steps=9,3", "first and last step"),
        ("--flagfile=gone", "decipher_narrow"),
        ("--flagfile=.", "--flagfile: . is not a file"),
        ("--task=decipher --mode=prepare_data --num_train=1000000000", "--num_train"),
        ("--task=generate --mode=score --text_column=a --whole_lines", "has no effect"),
    ],
)
def test_mistakes_get_one_message(cli, flags, message):
    assert message in cli.error(flags)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff--output_dir=my run\r\n--seed=3\r\n--nojit_compile\r\n",
        "# a remark\n  // another\n\n  --output_dir=my run \n--seed\n3\n--nojit_compile",
        '--output_dir="my run"  # a remark\n--seed = 3\n--nojit_compile # another\n',
        "--output_dir 'my run' \\\n  --seed 3 --nojit_compile\n",
        "--flagfile=inner\n--seed=3\n--flagfile=saved\n",
    ],
)
def test_flagfiles_as_people_save_and_type_them(saved):
    Path("inner").write_text("--output_dir=my run\n--seed=1\n--nojit_compile", "utf-8-sig")
    Path("saved").write_bytes(saved.encode())
    given = {"output_dir": "my run", "seed": 3, "jit_compile": False}
    assert parse(["--flagfile", "saved"]).given == given


def test_a_flagfile_in_another_encoding_is_named(cli):
    Path("wide").write_text("--seed=1", "utf-16")
    assert "wide is not UTF-8" in cli.error("--flagfile=wide")


def test_help_and_scoring_do_not_import_tensorflow():
    Path("text").write_text("a b c\na b d\n")
    program = (
        "import sys; from fm_gan_tf.main import main;"
        "main(['--helpfull']); print('~');"
        "main('--task=generate --mode=score --input_file=text --reference_file=text'.split());"
        "sys.exit('tensorflow' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    help_text, scores = done.stdout.split("~")
    assert "--vigenere_key" in help_text and "--top_p=1.0" in help_text
    assert json.loads(scores)["bleu_2"] == 1


def test_a_reader_that_leaves_early_gets_no_traceback(cli):
    process = cli.start("--help", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("task", TASKS)
def test_a_tasks_help_is_short_and_its_examples_parse(cli, task):
    lines = cli(f"--task={task} --help").out.splitlines()
    assert len(lines) <= 120 and max(map(len, lines)) <= 100
    named = {line.split()[0] for line in lines if line}
    assert {name for room in TASKS[task] for name in (*room.modes, *room.methods)} <= named
    for example in (example for room in TASKS[task] for example in room.examples):
        try:
            Command.of(parse(example.split()))
        except UserError as error:
            assert "holds no run" in str(error)


def test_helpfull_starts_a_line_with_every_flag_and_keeps_to_a_chosen_task(cli):
    every, own = (
        set(re.findall(r"^--(\w+)", cli("--helpfull", x).out, re.M))
        for x in ("", "--task=generate")
    )
    assert every >= FLAGS.keys()
    assert {"top_p", "rollouts", "num_gpus"} <= own and not own & {"vigenere_key", "strength"}


def test_version(cli):
    assert cli("--version").out == f"fm_gan_tf {fm_gan_tf.__version__}\n"


def test_a_run_knows_its_task_and_a_missing_one_names_the_others(cli, stored):
    stored("generate_mle", "decipher")
    predicted = cli("--mode=predict --output_dir=generate_mle").out.splitlines()
    assert predicted == fm_gan_tf.load("generate_mle").predict()
    assert "--task=decipher" in cli("--output_dir=decipher --help").out.splitlines()[0]
    assert "decipher, generate_mle" in cli.error("--mode=predict --output_dir=typo")
    Path("runs").mkdir()
    Path("generate_mle").rename("runs/generate-mle")
    assert "runs/generate-mle" in cli.error("--task=generate --mode=predict")
