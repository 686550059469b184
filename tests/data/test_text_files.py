import gzip
from pathlib import Path

import pytest

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import SPECIAL, Vocabulary
from fm_gan_tf.messages import UserError

CLEAN = "the café is\n\nopen .\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.rstrip(),
    ],
)
def test_files_as_people_save_them_read_like_a_clean_one(saved):
    Path("text").write_bytes(saved.encode())
    rows = list(map(Tokenizer(), TextReader().lines("text", "flag")))
    assert rows == [["the", "café", "is"], [], ["open", "."]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fine\nd\xa8\xa6cor\n", "text, line 2, is not utf-8.*--encoding"),
        ("wide".encode("utf-16-le"), "NUL.*--encoding"),
        (b" \n", "holds no text"),
        (gzip.compress(b"some text", mtime=0)[:-4], "damaged gzip"),
        (b"PK\x03\x04\x14\0", "Save the sheet as CSV"),
        (b"a\n" + b"x" * 51, "line 2.*--max_line_length"),
    ],
)
def test_unreadable_files_name_the_cause(content, message):
    Path("text").write_bytes(content)
    with pytest.raises(UserError, match=f"--flag: .*{message}"):
        TextReader(max_line_length=50).lines("text", "flag")


@pytest.mark.parametrize(("path", "message"), [(".", "is a folder"), ("gone", "does not exist")])
def test_wrong_paths_are_named(path, message):
    with pytest.raises(UserError, match=f"--flag: {path} {message}"):
        TextReader().lines(path, "flag")


def test_a_list_of_paths_may_name_only_its_last():
    for name in ("a", "b", "c,d"):
        Path(name).touch()
    assert split_paths("a,ours=b") == ["a", "ours=b"]
    assert split_paths("ours=c,d") == ["ours=c,d"]


def test_named_encoding_is_used():
    Path("text").write_bytes("décor".encode("utf-16"))
    assert TextReader("utf-16").lines("text", "flag") == ["décor"]


def test_words_spelled_like_special_tokens_stay_words():
    rows = [["<pad>", "<unk>", "<end>", "=1+1"]]
    vocabulary = Vocabulary.from_text(rows, SPECIAL)
    assert vocabulary.encode(rows).ids.min() == len(SPECIAL)
    assert vocabulary.decode(vocabulary.encode(rows)) == rows


def test_tables_hold_no_formulas():
    assert to_csv([["=1+1", "a,b", -1]]) == '\'=1+1,"a,b",-1\n'
