import dataclasses
import functools
import hashlib
import http.server
import json
import subprocess
import threading
import zipfile
from pathlib import Path

import pytest

from fm_gan_tf.data import builders
from fm_gan_tf.data.corpora import CORPORA, Pinned
from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.settings import NamedData, Source


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Points a corpus at files of this folder, on a loopback server."""
    monkeypatch.setenv("no_proxy", "*")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def pin(name, *files):
            address = f"http://127.0.0.1:{server.server_port}"
            digests = {file: hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files}
            sources = {file: Pinned(f"{address}/{file}", digests[file]) for file in files}
            monkeypatch.setitem(CORPORA, name, dataclasses.replace(CORPORA[name], sources=sources))

        yield pin
        server.shutdown()


def write(**files):
    for name, text in files.items():
        Path(name).write_text(text)


def test_download_keeps_order_and_is_cached(serve):
    lines = [f"Line {i} ." for i in range(50)]
    write(train="\n".join(lines), test="held out")
    serve("news", "train", "test")
    serve("coco_small", "train", "test")
    splits = load_corpus("news", None, TextReader())
    assert splits == CORPORA["coco_small"].download() == {"train": lines, "test": ["held out"]}
    Path("train").unlink()
    assert load_corpus("news", None, TextReader())["train"] == lines


def test_cub_is_tokenised(serve):
    write(train="A bird, red.\n", test="b\n")
    serve("cub", "train", "test")
    assert CORPORA["cub"].download()["train"] == ["a bird , red ."]


def test_coco_takes_test_captions_from_test_images(serve):
    images = [{"split": s, "sentences": [{"tokens": ["a", s]}]} for s in ("restval", "test")]
    with zipfile.ZipFile("captions", "w") as archive:
        archive.writestr("dataset_coco.json", json.dumps({"images": images}))
    serve("coco", "captions")
    assert CORPORA["coco"].download() == {
        "train": ["a restval ."],
        "test": ["a test ."],
    }


def test_altered_or_missing_source_is_refused_with_the_alternatives(serve):
    write(train="a", test="b")
    serve("news", "train", "test")
    write(train="altered")
    with pytest.raises(UserError, match="pinned checksum"):
        load_corpus("news", None, TextReader())
    Path("train").unlink()
    with pytest.raises(UserError, match=r"127\.0\.0\.1.*--data_dir.*train\.txt.*--dataset=demo"):
        load_corpus("news", None, TextReader())


def test_edited_source_folder_gives_fresh_data():
    for text in ("before", "after"):
        write(**{"train.txt": text, "test.txt": "x"})
        builder = builders.builder("news", source_dir=".")
        builder.download_and_prepare()
        assert next(iter(builder.as_dataset(split="train")))["text"] == text


def test_pins_are_git_blob_ids():
    blob = subprocess.run(["git", "hash-object", "--stdin"], input=b"text", capture_output=True)
    assert Pinned("", blob.stdout.decode().strip()).matches(b"text")


def test_news_pin_matches_the_real_file(real_data):
    assert CORPORA["news"].sources["test"].matches((real_data / "news" / "test.txt").read_bytes())


def test_yelp_pins_match_the_real_files(real_data):
    corpus = CORPORA["yelp"]
    files = {"test_0": "sentiment.test.0", "test_1": "sentiment.test.1", **corpus.optional_files}
    del files["reference2_0"]  # the test data has its one word of GBK replaced
    for split, file in files.items():
        content = (real_data / "yelp" / file).read_bytes()
        # Some of the published files lack the last line end.
        assert any(map(corpus.sources[split].matches, (content, content.rstrip()))), file


def test_shakespeare_pins_match_the_real_files(real_data):
    corpus = CORPORA["shakespeare"]
    for split, file in corpus.files.items():
        assert corpus.sources[split].matches((real_data / "shakespeare" / file).read_bytes()), file


def test_shakespeare_is_downloaded_and_trained_on_without_its_pairs(serve, monkeypatch):
    monkeypatch.setattr(builders, "load", lambda name: CORPORA[name].download())  # With no cache.
    names = CORPORA["shakespeare"].files
    write(**{name: "".join(f"{name.title()} {n}\n" for n in range(4)) for name in names})
    serve("shakespeare", *names)
    corpus = load_text(Source(NamedData("shakespeare")))
    for piles in (corpus.train, corpus.dev):
        assert [[number for _, number in pile] for pile in piles] == [["0", "2"], ["1", "3"]]
    assert corpus.test[1] == [["test_1", str(n)] for n in range(4)]
    assert corpus.references == [corpus.test[::-1]]
