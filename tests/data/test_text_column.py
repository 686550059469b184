import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
SENTENCES = ['he said " no , thanks "', "a dog runs"]
QUOTED = '"he said "" no , thanks """'


def read(name, content, column=None, **more):
    Path(name).write_bytes(content.encode())
    return TextReader(text_column=column, **more).lines(name, "flag")


@pytest.mark.parametrize("name", ["samples.csv", "samples.jsonl"])
def test_a_table_scores_as_its_text_does_also_packed_or_piped(cli, monkeypatch, name):
    content = (INPUTS / name).read_bytes()
    Path(f"{name}.gz").write_bytes(gzip.compress(content))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    for file in (INPUTS / name, f"{name}.gz", "-"):
        files = [f"--input_file={file}", f"--reference_file={INPUTS / 'samples.txt'}"]
        assert json.loads(cli("--task=generate --mode=score", files).out)["bleu_4"] == 1


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.CSV", f"\ufeffID; Text \r\n1; {QUOTED}\r\n2;a dog runs\r\n", None),
        ("a.csv", f"sep=,\nMy samples,\n\n,text,\n0,{QUOTED},\n1,a dog runs\n", None),
        ("a.csv", f"id,text\n1,{QUOTED}\nid,text\n2,a dog runs", None),
        ("a.csv", f"Samples\n\ntext\n{QUOTED}\na dog runs", "text"),
        ("a.csv", f"sep=;\n1;{QUOTED}\n2;a dog runs", "2"),
        ("a.csv", f"text,My Output\nx,{QUOTED}\ny,a dog runs", "My Output"),
        ("a.csv", f"id,text\n1,{QUOTED}\n2,a dog runs", "output,text"),
        ("a.csv", f"1,{QUOTED}\n2,a dog runs", "2"),
        ("a.csv", f"sentence\n{QUOTED}\na dog runs", None),
        ("a.csv", f"{QUOTED}\na dog runs", None),
        ("a.csv", f"text\n{SENTENCES[0]}\na dog runs", None),
        ("a.tsv", f"id\ttext\n1\t{QUOTED}\n2\ta dog runs", None),
        ("a.tsv", f"id\ttext\n1\t{SENTENCES[0]}\n2\ta dog runs", None),
        ("a.txt", f"id\ttext\n1\t{QUOTED}\n2\ta dog runs", None),
        ("a.txt", f"1\t{SENTENCES[0]}\n2\ta dog runs", "2"),
        ("a.txt", f"Samples\nid\tout\n1\t{QUOTED}\n2\ta dog runs", "out"),
        ("a.txt", "\n".join(SENTENCES), "output"),
        ("a.jsonl", "\n\n".join(json.dumps({"line": s}) for s in SENTENCES), None),
        ("a.jsonl", "\n".join(json.dumps({"text": "x", "out": s}) for s in SENTENCES), "out"),
        ("a.jsonl", "\n".join(map(json.dumps, SENTENCES)), None),
        ("a.json", json.dumps([{"id": 1, "Text": s} for s in SENTENCES], indent=1), None),
    ],
)
def test_tables_as_people_save_them_give_their_sentences(name, content, column):
    assert read(name, content, column) == SENTENCES


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "id,source,output\n1,a b,c d", None, "'source', 'output'.*--text_column"),
        ("a.csv", "A title\nid,output\n1,a b\n2,c d", None, "'id', 'output'.*--text_column"),
        ("a.csv", "text,output\na b,c d", "outptu", "no column named 'outptu'"),
        ("a.tsv", "1\ta b\n2\tc d", None, "--text_column.*its number"),
        ("a.txt", "1\ta b\n2\tc d", None, "tabs.*--text_column.*--whole_lines"),
        ("a.txt", "Samples\n\n     1\tAda\n     2\tBo", None, "tabs.*--text_column"),
        ("a.txt", "a b\tgood\nc d\tbad", None, "tabs.*--text_column"),
        ("a.csv", "Alice\nBob", None, "--text_column=Alice.*--text_column=1"),
        ("a.csv", "Alice\nBob\ntext\nCarol", None, "row 3.*--text_column=1"),
        ("a.csv", "1,Alice\n2,text\n3,Carol", None, "row 2.*--text_column=1"),
        ("a.csv", '1,"a\nb\nc"\n2,"d\ne\nf"', None, "--text_column.*its number"),
        ("a.csv", "text,text\na,b", None, "heading text twice"),
        ("a.csv", "id,text\n1,a\n2,b, c", None, "row 3, has more cells"),
        ("a.csv", "id,label,text\n1,x,a\n2,b", None, "row 3, has no cell"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c', None, "row 3, has a quote"),
        ("a.csv", "id,text\n1,\n", None, "holds no text"),
        pytest.param("a.csv", "id,text\n1," + "a " * 10**5, None, "131,072 characters", id="long"),
        ("a.jsonl", '{"a": "x", "b": "y"}', None, "'a', 'b'.*--text_column"),
        ("a.jsonl", '{"text": "x"}\n{"id": "y"}', None, "line 2 has no column named 'text'"),
        ("a.jsonl", '{"text": "x"}\n{"text": ', None, "line 2, is not JSON"),
        ("a.jsonl", '{"id": 1}', None, "line 1 has no column named 'text'"),
        ("a.jsonl", '{"text": ["x"]}', None, "where text is needed"),
        ("a.jsonl", '{"text": "\\ud83d"}', None, "half of a character"),
    ],
)
def test_an_ambiguous_or_broken_table_names_the_cause(name, content, column, message):
    with pytest.raises(UserError, match=f"--flag: {name}.*{message}"):
        read(name, content, column)


def test_plain_text_that_resembles_a_table_stays_whole(capsys):
    lines = ["call, text, or write", "we answer", "soon"]
    assert read("a.txt", "\n".join(lines)) == lines
    assert read("a.csv", "id,text\n1,a", whole_lines=True) == ["id,text", "1,a"]
    assert read("a.txt", "1\ta b\n2\tc d", whole_lines=True) == ["1\ta b", "2\tc d"]
    assert read("a.txt", "1\t2\t3\t4\n5\t6\t7\t8") == ["1\t2\t3\t4", "5\t6\t7\t8"]
    assert not capsys.readouterr().err


def test_a_lone_column_loses_no_row():
    names = ["Alice", "Bob", "text", "Carol"]
    assert read("a.csv", "\n".join(names), "1") == names
    assert read("a.csv", "\n".join(["text", *names])) == names
    assert read("a.csv", "Mary Ann\nBob") == ["Mary Ann", "Bob"]


def test_rows_far_down_a_file_count_as_the_first_ones_do():
    lines = ["call, text, or write"] * 250 + ["we answer"] * 300
    assert read("a.txt", "\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\r\n1,"a\r\nb\r\n\r\nc\r\nd"\r\n2,e'),
        ("a.txt", 'id,text\n1,"a\nb\n\nc\nd"\n2,e'),
        ("a.jsonl", '{"text": "a\\r\\nb\\n\\nc\\nd\\n"}\n{"text": "e"}'),
    ],
)
def test_a_cell_keeps_its_line_breaks(name, content):
    assert read(name, content) == ["a\nb\n\nc\nd", "e"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "l\u2019eau water\n\ne\u0301te\u0301  summer"),
        ("a.txt", "l'eau\twater\nété\tsummer"),
        ("a.csv", '"l\'eau"; water\r\nété;summer'),
        ("a.jsonl", '{"fr": "l\'eau", "en": "water"}\n["été", "summer"]'),
    ],
)
def test_a_dictionary_gives_its_cells(name, content):
    Path(name).write_bytes(content.encode())
    assert TextReader().cells(name, "flag") == [["l'eau", "water"], ["été", "summer"]]


@pytest.mark.parametrize(
    "content", ["text\na\n\nb", 'text\na\n""\nb', "id,text\n1,a\n2,\n3,b", "id,text\n1,a\n,\n3,b"]
)
def test_an_empty_row_is_a_blank_line_in_any_table(content):
    assert read("a.csv", content) == ["a", "", "b"]


def test_a_tsv_without_quoting_keeps_its_rows_and_quotes():
    assert read("a.tsv", 'id\ttext\n1\t" a\n2\tb\n3\tc "') == ['" a', "b", 'c "']


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;|\t"é', max_size=8), max_size=5), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(cells, delimiter):
    written, cells = io.StringIO(), [*cells, "last"]
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(cells)])
    assert read("a.csv", written.getvalue()) == [cell.strip() for cell in cells]
