"""The same careless or awkward input, given to every task and mode that reads text."""

import csv
import gzip
import json
import shutil
import unicodedata
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.text_files import TextReader, write_items
from fm_gan_tf.decipher.data.problem import load_problem

pytestmark = pytest.mark.usefixtures("few_steps")

ODD_WORDS = "café <pad> <unk> *x* a|b =1+1 <script>"
CLEAN = "\n".join([ODD_WORDS, *demo.sentences(5, 0, seed=0)] * 3) + "\n"
TASKS = ("decipher", "generate", "style_transfer")
PREDICT = {
    "decipher": "--input_file=text",
    "generate": "",
    "style_transfer": "--input_file=text --target_style=1",
}
CIPHER_READERS = [
    ("--task=decipher --method=frequency --cipher_file=text", "plain_file"),
    ("--task=decipher --method=frequency --plain_file=text", "cipher_file"),
]
# Each command, and the flag that it reads a file from.
READERS = [
    ("--task=decipher --mode=prepare_data", "corpus_file"),
    ("--task=decipher --mode=predict --output_dir=decipher", "input_file"),
    ("--task=generate --mode=prepare_data", "train_file"),
    ("--task=generate --mode=prepare_data --train_file=text", "test_file"),
    ("--task=generate --mode=score --reference_file=text", "input_file"),
    ("--task=generate --mode=score --input_file=text", "reference_file"),
    ("--task=style_transfer --mode=prepare_data --style1_file=text", "style0_file"),
    ("--task=style_transfer --mode=prepare_data --style0_file=text", "style1_file"),
    (
        "--task=style_transfer --mode=predict --output_dir=style_transfer --target_style=0",
        "input_file",
    ),
]


@pytest.fixture(autouse=True)
def files(stored):
    stored(*TASKS)
    Path("text").write_text(CLEAN, encoding="utf-8")


def results_of(cli, *arguments):
    printed = cli(*arguments).out
    written = {path: path.read_bytes() for path in Path().glob("tmp/**/*") if path.is_file()}
    for folder in ("tmp", "runs"):
        shutil.rmtree(folder, ignore_errors=True)
    return printed, written


@pytest.fixture
def messy_and_table():
    messy = unicodedata.normalize("NFD", CLEAN.rstrip()).replace(" the ", "\tthe\xa0")
    Path("messy").write_text(messy.replace("\n", " \r\n"), encoding="utf-8-sig")
    with gzip.open("table.csv.gz", "wt", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "review"), *enumerate(CLEAN.splitlines())])


@pytest.mark.parametrize(("command", "flag"), CIPHER_READERS)
def test_a_messy_file_or_a_table_gives_the_same_cipher(config_of, messy_and_table, command, flag):
    def problem(file):
        data = load_problem(config_of(command, f"--{flag}={file}"))
        return data.fingerprint, data.facts, list(data.held_out.cipher)

    assert problem("messy") == problem("table.csv.gz --text_column=review") == problem("text")
    with pytest.raises(ValueError, match="--text_column"):
        problem("table.csv.gz")


@pytest.mark.parametrize("files", ["--plain_file=han --cipher_file=han", "--corpus_file=han"])
def test_a_cipher_without_spaces_is_refused_as_words(config_of, files):
    Path("han").write_text("今天天气很好\n我们一起去公园\n他在家里看书\n", "utf-8")
    with pytest.raises(ValueError, match=r"without spaces.*--char_level"):
        load_problem(config_of("--task=decipher", files))
    data = load_problem(config_of("--task=decipher --char_level", files))
    assert "天" in data.alphabets.plain.index


def test_only_a_ciphers_plaintext_is_split_into_sentences(config_of, capsys):
    Path("book").write_text("He came. She left.\nThey met. We ran.\n")
    files = "--plain_file=book --cipher_file=book"
    load_problem(config_of("--task=decipher --split_sentences", files))
    shown = capsys.readouterr().err
    assert "--plain_file: book has 4 items. The first are:\n  'He came.'" in shown
    assert "--cipher_file: book has 2 items. The first are:\n  'He came. She left.'" in shown


@pytest.mark.parametrize(("command", "flag"), READERS)
def test_a_messy_file_or_a_table_gives_what_a_clean_file_does(cli, messy_and_table, command, flag):
    clean = results_of(cli, command, f"--{flag}=text")
    assert results_of(cli, command, f"--{flag}=messy") == clean
    assert results_of(cli, command, f"--{flag}=table.csv.gz --text_column=review") == clean
    assert "--text_column" in cli.error(command, f"--{flag}=table.csv.gz")


@pytest.mark.parametrize(("command", "flag"), CIPHER_READERS + READERS)
def test_an_unusable_file_is_named_with_its_flag(cli, command, flag):
    Path("empty").touch()
    Path("folder").mkdir()
    Path("latin").write_bytes(b"fine\nd\xa8\xa6cor\n")
    Path("huge").write_text("a " * 600_000)
    causes = {
        "gone": "does not exist",
        "empty": "holds no text",
        "folder": "is a folder",
        "latin": "line 2, is not utf-8. Name its encoding with --encoding",
        "huge": "--max_line_length",
    }
    for file, cause in causes.items():
        message = cli.error(command, f"--{flag}={file}")
        assert f"--{flag}: {file}" in message and cause in message
    assert not Path("runs").exists() and not Path("tmp").exists()


@pytest.mark.parametrize("task", ["decipher", "style_transfer"])
def test_predict_keeps_blank_unknown_and_long_lines(cli, task):
    Path("text").write_text(f"\n{ODD_WORDS}\n\n" + "zebra " * 700, encoding="utf-8")
    streams = cli(f"--task={task} --mode=predict --output_dir={task}", PREDICT[task])
    lengths = [len(line.split()) for line in streams.out.splitlines()]
    assert lengths[0] == lengths[2] == 0 and lengths[1] >= 7 and lengths[3] >= 700
    assert "unknown" in streams.err.lower()


@pytest.mark.parametrize("task", TASKS)
def test_only_a_whole_run_of_this_task_and_format_predicts(cli, task):
    command = f"--task={task} --mode=predict {PREDICT[task]} --output_dir={task}"
    other = TASKS[TASKS.index(task) - 1]
    assert f"holds a {other} run" in cli.error(command, f"--output_dir={other}")
    assert "--batch_size has no effect" in cli.error(command, "--batch_size=2")
    for data in Path(task).glob("checkpoints/*.data*"):
        data.write_bytes(data.read_bytes()[:20])
    assert "damaged" in cli.error(command)
    shutil.rmtree(f"{task}/checkpoints")
    assert "no checkpoint" in cli.error(command)
    config = Path(task, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    assert "Upgrade" in cli.error(command)


@pytest.mark.parametrize("task", TASKS)
def test_load_names_a_file_that_the_run_lacks(task):
    needed = ("config.json", "vocabulary.json", "checkpoints/*.index", "checkpoints/*.data*")
    for (file,) in (Path(task).glob(pattern) for pattern in needed):
        file.rename("aside")
        with pytest.raises(ValueError, match=task):
            fm_gan_tf.load(task)
        Path("aside").rename(file)


def test_three_lines_of_cipher_fill_a_large_batch(cli, unscored):
    Path("text").write_text("a b a c\nb a c\na a b\n")
    files = "--plain_file=text --cipher_file=text --output_dir=run"
    cli("--task=decipher --batch_size=64 --train_steps=1 --nojit_compile", files)
    flat, broken = fm_gan_tf.load("run").predict(["a b c", "a b\nc"])
    first, second, third = flat.split()
    assert broken == f"{first} {second}\n{third}"


def test_odd_words_and_line_breaks_reach_the_samples_and_an_edited_file_is_read_anew(cli, unscored):
    poem = f"{ODD_WORDS}\n\nend"
    write_items("poems.jsonl", [poem] * 9 + [f"{poem} café"])
    command = (
        "--task=generate --method=mle --train_file=poems.jsonl --test_file=poems.jsonl "
        "--tokenizer=whitespace --output_dir=run --hidden_size=24 --batch_size=2 --dropout=0 "
        "--recurrent_dropout=0 --word_dropout=0 --average_decay=0 --learning_rate=0.08 "
        "--train_steps=16 --eval_every=16 --nojit_compile"
    )
    assert f"has 10 items. The first are:\n  {poem!r}\n" in cli(command).err
    (events,) = Path("run").glob("events.*")
    assert f"    {ODD_WORDS}".encode() in events.read_bytes()  # Markdown's literal block.

    cli("--mode=predict --output_dir=run --temperature=0 --num_samples=2 --output_file=out")
    assert TextReader().lines("out", "flag") == [poem, poem]

    write_items("poems.jsonl", ["other words"] * 9 + ["more"])
    assert "other data" in cli.error(command)
    cli("--task=generate --mode=prepare_data --train_file=poems.jsonl --test_file=poems.jsonl")
    (prepared,) = Path("tmp").glob("**/train.txt")
    assert "other words" in prepared.read_text()


@pytest.mark.parametrize(
    "command",
    [
        "--task=generate --train_file=book",
        "--task=style_transfer --style0_file=book --style1_file=text",
    ],
)
def test_a_book_is_refused_with_the_flag_that_reads_it(cli, command):
    sentences = [f"Mr. Brown saw {number} ships go by." for number in range(200)]
    Path("book").write_text("\n".join(" ".join(sentences[n : n + 80]) for n in (0, 80, 160)))
    assert "--split_sentences" in cli.error(command, "--mode=prepare_data")
    shown = cli(command, "--mode=prepare_data --split_sentences").err
    assert f"has 200 items. The first are:\n  {sentences[0]!r}" in shown
