import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fm_gan_tf.data.tables import to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths, write_items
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
        (gzip.compress(b"some text", mtime=0)[:-4], "damaged compressed"),
        (b"PK\x03\x04\x14\0", "Save the sheet as CSV"),
        (b"a\n" + b"x" * 51, "line 2.*--max_line_length.*--split_sentences"),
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


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_packed_files_are_read_unless_they_expand_past_the_limit(packer):
    Path("text").write_bytes(packer.compress(CLEAN.encode()))
    assert TextReader().lines("text", "flag") == CLEAN.splitlines()
    Path("text").write_bytes(packer.compress(b"a b\n" * 2**16) * 40)
    with pytest.raises(UserError, match="over 100 times its size"):
        TextReader().lines("text", "flag")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("text", [CLEAN, "plain text\n\n", "é\n", "¿Qué? ½ £5 «Señor» ÿ\n"])
def test_a_named_encoding_garbles_no_file_in_utf_8(encoding, text):
    for saved in (encoding, "utf-8", "utf-8-sig"):
        Path("text").write_bytes(text.encode(saved))
        assert TextReader(encoding).lines("text", "flag") == text.splitlines()


@pytest.mark.parametrize(("encoding", "text"), [("utf-16", "décor"), ("iso2022_jp", "日本")])
def test_named_encoding_is_used(encoding, text):
    Path("text").write_bytes(text.encode(encoding))
    assert TextReader(encoding).lines("text", "flag") == [text]


def test_a_corpus_has_no_blank_lines_or_curly_apostrophes_and_other_text_keeps_them():
    Path("text").write_text("\nit\u2019s\n \n\u2018here\u2019\n", "utf-8")
    assert TextReader().sentences("text", "flag") == ["it's", "'here'"]
    assert TextReader().lines("text", "flag") == ["", "it\u2019s", " ", "\u2018here\u2019"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("a\nb\n\n", "x\ny", [["a", "b"], ["x", "y"]]),
        ("\na\n\nb", "x\ny", [["a", "b"], ["x", "y"]]),
        ("a\n\nb", "x\n\ny", [["a", "b"], ["x", "y"]]),
        ("a\nb\nc", "x\n\nz", [["a", "b", "c"], ["x", "", "z"]]),
        ("a\nb", "x\n\n", [["a", "b"], ["x", ""]]),
        ("\nb\nc", "x\n\nz", [["", "b", "c"], ["x", "", "z"]]),
        ("One. Two.", "x", [["One. Two."], ["x"]]),
    ],
)
def test_files_that_match_line_for_line_stay_in_step(first, second, expected):
    Path("a").write_text(first)
    Path("b").write_text(second)
    assert TextReader(split_sentences=True).aligned({"one": "a", "other": "b"}) == expected


def test_files_that_do_not_match_are_refused():
    Path("a").write_text("a\nb\nc")
    Path("b").write_text("x\ny")
    with pytest.raises(UserError, match=r"--one and --other must match.* 3 and 2 lines"):
        TextReader().aligned({"one": "a", "other": "b"})


ITEMS = st.lists(st.text('ab ,\t"\n', max_size=8).map(lambda x: f"a{x}b"), min_size=1, max_size=3)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ITEMS)
def test_written_items_are_read_back_as_they_were(items):
    items = ["one\n\nmore", *(item.replace(" \n", "\n") for item in items)]
    for name in ("out.txt", "out.jsonl", "out.json", "out.csv", "out.tsv"):
        write_items(name, items)
        assert TextReader().lines(name, "flag") == items


def test_items_go_to_stdout_as_lines_unless_they_hold_line_breaks(capfd):
    write_items("-", ["a, b", ""])
    assert capfd.readouterr() == ("a, b\n\n", "")
    write_items("-", ["é\nb", ""])
    assert capfd.readouterr().out == '{"text": "é\\nb"}\n{"text": ""}\n'


def test_words_spelled_like_special_tokens_stay_words():
    rows = [["<pad>", "<unk>", "<end>", "=1+1"]]
    vocabulary = Vocabulary.from_text(rows, SPECIAL)
    assert vocabulary.encode(rows).ids.min() == len(SPECIAL)
    assert vocabulary.decode(vocabulary.encode(rows)) == rows


def test_tables_hold_no_formulas():
    assert to_csv([["=1+1", "a,b", -1]]) == '\'=1+1,"a,b",-1\n'
