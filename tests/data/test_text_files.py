from pathlib import Path

import pytest

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer, detokenize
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


def test_named_encoding_is_used():
    Path("text").write_bytes("décor".encode("utf-16"))
    assert TextReader("utf-16").lines("text", "flag") == ["décor"]


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        ("The food was great!", "the food was great !"),
        ("i do n't pay _num_ in the u.s. .", "i do n't pay _num_ in the u.s. ."),
        ("(Well, no.)", "( well , no . )"),
    ],
)
def test_words_rule_splits_raw_text_and_leaves_tokens_alone(line, tokens):
    assert Tokenizer("words", lowercase=True)(line) == tokens.split()


def test_detokenize_attaches_punctuation():
    tokens = ["i", "do", "n't", "(", "really", ")", "know", ",", "no", "."]
    assert detokenize(tokens) == "i don't (really) know, no."


def test_words_spelled_like_special_tokens_stay_words():
    rows = [["<pad>", "<unk>", "<end>", "=1+1"]]
    vocabulary = Vocabulary.from_text(rows, SPECIAL)
    assert vocabulary.encode(rows).ids.min() == len(SPECIAL)
    assert vocabulary.decode(vocabulary.encode(rows)) == rows


def test_tables_hold_no_formulas():
    assert to_csv([["=1+1", "a,b", -1]]) == '\'=1+1,"a,b",-1\n'
