import bz2
import gzip
import lzma
import textwrap
from pathlib import Path

import pytest

from fm_gan_tf.data import demo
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
        (gzip.compress(b"some text", mtime=0)[:-4], "damaged compressed"),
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


SENTENCES = [line.capitalize().replace(" .", ".") for line in demo.sentences(240, None, 0)]
SENTENCES = [line.replace(" !", "!").replace(" ,", ",") for line in SENTENCES]
PARAGRAPHS = [" ".join(SENTENCES[n : n + 8]) for n in range(0, 240, 8)]


@pytest.mark.parametrize(
    "lines", [SENTENCES, PARAGRAPHS, [textwrap.fill(x, 72) + "\n" for x in PARAGRAPHS]]
)
def test_a_book_gives_its_sentences(lines):
    Path("text").write_text("\n".join(lines))
    assert TextReader().sentences("text", "flag") == SENTENCES
    kept = TextReader(whole_lines=True).sentences("text", "flag")
    assert kept == "\n".join(lines).rstrip().splitlines()


def test_short_remarks_of_several_sentences_keep_their_lines():
    lines = [" ".join(SENTENCES[n : n + 1 + n % 3]) for n in range(99)]
    Path("text").write_text("\n".join(lines))
    assert TextReader().sentences("text", "flag") == lines


def test_real_books_are_split_and_real_corpora_are_not(real_data):
    book = real_data / "english" / "robert-louis-stevenson_treasure-island.txt.xz"
    sentences = TextReader().sentences(str(book), "flag")
    assert "Mr. Dance told me to jump down and knock" in [x[:40] for x in sentences]
    for name in ("news/test.txt", "shakespeare/test.0", "cub/test.txt"):
        path = str(real_data / name)
        assert TextReader().sentences(path, "flag") == TextReader().lines(path, "flag")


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
