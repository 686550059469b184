import dataclasses
import hashlib
import http.server
import itertools
import json
import os
import re
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.main import main
from fm_gan_tf.models.infiller import BEGIN, END, PAD, Adapters, Infiller
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.infill import gaps
from fm_gan_tf.style_transfer.infill.confidence import fit_confidence
from fm_gan_tf.style_transfer.infill.packing import Row, stacked
from fm_gan_tf.style_transfer.infill.pieces import Pieces

pytest.importorskip("keras_hub", reason="The pretrained extra is not installed.")

TINY_BART = Path(__file__).parents[1] / "fixtures/v3/style_transfer_infill/pretrained_model"
INFILL = "--task=style_transfer --method=infill --dataset=demo"
SMALL = "--hidden_size=64 --batch_size=4 --learning_rate=0.01"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_judge):
    """The tiny model's weights are random, so the adapters have to learn the whole grammar."""
    parent = tmp_path_factory.mktemp("infill")
    shutil.copytree(TINY_BART, parent / "bart")
    flags = f"{INFILL} {SMALL} {small_judge} --train_steps=250 --eval_every=250".split()
    assert main([*flags, f"--pretrained_model={parent}/bart", f"--output_dir={parent}/run"]) == 0
    shutil.rmtree(parent / "bart")  # The run must need nothing but its own folder.
    return parent / "run"


@pytest.fixture(scope="module")
def run(folder):
    return fm_gan_tf.load(folder)


@pytest.fixture(scope="module")
def editor(run):
    return run.predictor.editor


def test_it_changes_style_and_keeps_content(run, folder, tags_of):
    scores = run.metrics
    assert scores["changed"] > 80 and scores["accuracy"] > 80 and scores["source_bleu"] > 30
    assert {"loss/filling", "dev/loss/spoilt"} <= tags_of(folder)
    assert json.loads((folder / "confidence.json").read_text())["model_step"] == 250


def test_names_numbers_and_typing_stay_and_the_controls_work(run):
    line = "Today  Zo\u00eb HATED the awful soup at 9:30 <mask>."
    (found,) = run.rewrites([line], "positive", 3, detokenize=True, strength=1)
    assert len({each.text for each in found}) == 3
    pattern = r"Today  Zo\u00eb (LOVED|ENJOYED|ADMIRED) the \w+ soup at 9:30 <mask>\."
    assert re.fullmatch(pattern, found[0].text) and "awful" not in found[0].text
    (kept,) = run.rewrites([line], 1, 5, detokenize=True, strength=1, keep="awful")
    assert all("awful" in each.text for each in kept)
    assert run.predict([line], 1, detokenize=True, strength=0) == [line]


def test_a_line_with_no_good_rewrite_comes_back_and_is_reported(run, capfd):
    lines = ["the soup .", "", "we hated the " + "\u4e2d" * 200 + " .", *demo.sentences(1, 0, 99)]
    *unchanged, (good,) = run.rewrites(lines, 1)
    assert unchanged == [[(line, 0)] for line in lines[:3]]
    assert good.text != lines[3] and good.confidence > 0.5
    said = capfd.readouterr().err
    assert "no style found to change: line 1." in said and "no good rewrite found: line 3." in said


def test_styles_that_the_model_cannot_tell_apart_get_a_higher_bar(editor):
    mixed = [line.split() for style in (0, 1) for line in demo.sentences(40, style, seed=3)]
    guessing = fit_confidence([mixed[::2], mixed[1::2]], editor.tables, editor.reader)
    assert editor.bar(0.5) == 0.5
    assert dataclasses.replace(editor, confidence=guessing).bar(0.5) == 0.95


def test_a_rewrite_that_moves_more_is_trusted_less(editor):
    rows = [line.split() for line in demo.sentences(3, 0, seed=99)]
    confidences = []
    for cost in (0.5, 2.5):
        mover = dataclasses.replace(editor, mover=lambda x, _, cost=cost: np.full(len(x), cost))
        confidences.append([best.confidence for (best,) in mover(rows, 1, strength=1.0)])
    assert np.all(np.less(confidences[1], confidences[0]))


def test_the_model_fills_gaps_in_the_style_that_it_is_given(editor):
    counts = editor.tables.counts
    is_positive = (counts[0] == 0) & (counts[1] > 0)
    is_negative = (counts[1] == 0) & (counts[0] > 0)
    for style, wanted, unwanted in ((1, is_positive, is_negative), (0, is_negative, is_positive)):
        rows = [line.split() for line in demo.sentences(12, 1 - style, seed=99)]
        sentences = [Sentence.alone(ids) for ids in editor.tables.vocabulary.encode(rows, 0)]
        proposals = itertools.chain(*editor.propose(rows, sentences, style))
        written = [word for edits in proposals for edit in edits for word in edit.words]
        # A model that ignored the style would write as many of each.
        assert wanted[written].sum() > max(len(rows), 4 * unwanted[written].sum())


def test_a_sentence_is_read_alike_alone_and_packed_with_others(editor):
    rows = [line.split() for line in demo.sentences(60, 0, seed=5)]
    together = editor.reader.logs(rows), editor.reader.odds(rows)
    for number in (0, 31, 59):
        alone = rows[number : number + 1]
        np.testing.assert_allclose(editor.reader.logs(alone)[0], together[0][number], atol=1e-3)
        np.testing.assert_allclose(editor.reader.odds(alone)[0], together[1][number], atol=1e-3)


def restored_logs(model, template):
    """With another sentence before it in the row, which must make no difference."""
    row = Row(40)
    other = row.add([END, 20, 21, END])
    places = row.add(template.target)
    sources = np.full((1, 40), PAD, np.int32)
    sources[0, other[:3]] = [BEGIN, model.gap, END]
    sources[0, places[: len(template.source)]] = template.source
    return model.restore(sources, stacked([row]), tf.constant(1)).numpy()[0, places[1:]]


def test_untrained_adapters_leave_the_pretrained_model_as_it_was(editor):
    backbone = editor.reader.model.backbone
    every_token = np.arange(backbone.vocabulary_size, dtype=np.int32)
    model = Infiller(backbone, Adapters(backbone, 4), every_token, editor.pieces.gap)
    template = gaps.Template.of(["we", "hated", "the", "soup", "."], ((1, 2),), editor.pieces)
    inputs = {}
    for side, tokens in (("encoder", template.source), ("decoder", template.target)):
        inputs[f"{side}_token_ids"] = np.array([tokens])
        inputs[f"{side}_padding_mask"] = np.ones((1, len(tokens)), np.int32)
    states = backbone(inputs)["decoder_sequence_output"][0]
    logs = tf.nn.log_softmax(backbone.token_embedding(states, reverse=True)).numpy()
    expected = [logs[time, token] for time, token in enumerate(template.target[1:])]
    np.testing.assert_allclose(restored_logs(model, template), expected, atol=1e-3)


def test_what_a_rewrite_moves_is_pots_transport_cost(editor):
    import ot

    source = ["we", "hated", "the", "soup", "."]
    rewrites = [source, ["we", "loved", "the", "soup", "."], ["the", "hotel", "was", "lovely"]]
    model = editor.reader.model
    centre = np.mean(model.embed(model.outputs), 0)
    expected = []
    for rewrite in rewrites:
        sides = []
        for words in (source, rewrite):
            sides.append([np.mean(model.embed(x), 0) for x in editor.pieces.of_words(words)])
        cost = ot.dist(sides[0] - centre, sides[1] - centre, "cosine")
        expected.append(ot.emd2([], [], cost) * max(cost.shape))
    assert editor.mover([source] * 3, rewrites) == pytest.approx(expected, rel=0.01, abs=1e-3)


def test_words_reach_the_model_as_people_type_them(editor):
    words = ["i", "do", "n't", "think", "it", "'s", "good", ",", "</s>", "!"]
    tokens = editor.pieces.of_sentence(words)
    assert editor.pieces.text(tokens) == " i don't think it's good, </s>!" and END not in tokens
    everything = np.ones(len(words), bool)
    assert gaps.spans_of(np.arange(len(words)) == 2, words, everything) == ((1, 3),)


@given(st.lists(st.lists(st.integers(3, 5), min_size=1, max_size=5), max_size=8), st.integers(0, 5))
def test_a_packed_token_sees_just_those_before_it_in_its_sentence(sentences, most_shared):
    row = Row(40)
    paths = [row.add(tokens, most_shared) for tokens in sentences]
    packed = row.arrays
    for tokens, path in zip(sentences, paths, strict=True):
        assert packed.tokens[path].tolist() == tokens
        assert packed.parents[path[1:]].tolist() == path[:-1]
        seen = [place for place in range(path[-1] + 1) if path[-1] < packed.ends[place]]
        assert seen == path


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--mode=predict --target_style=1 --noedit_search", "no effect with --method=infill"),
        ("--mode=predict --target_style=1 --beam_size=2", "no effect with --method=infill"),
        ("--mode=export --export_dir=out", "no one model can be exported"),
    ],
)
def test_what_only_our_own_network_can_do_is_refused(cli, folder, flags, said):
    assert said in cli.error(f"--output_dir={folder}", flags)


def test_without_the_extra_the_message_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    assert "pip install -r requirements-pretrained.txt" in cli.error(INFILL, "--output_dir=run")
    assert not Path("run").exists()


def test_a_model_that_is_no_bart_is_refused(cli):
    Path("gpt").mkdir()
    Path("gpt/config.json").write_text('{"model_type": "gpt2"}')
    assert "must be a BART" in cli.error(INFILL, "--pretrained_model=gpt --output_dir=run")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Serves the tiny model on loopback, as the hub would."""

    class Files(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.removeprefix("/ours/tiny/resolve/main/")
            if name not in os.listdir(TINY_BART):
                self.send_error(404)
                return b""
            content = (TINY_BART / name).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files)
    threading.Thread(target=server.serve_forever).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    yield
    server.shutdown()
    server.server_close()


@pytest.mark.usefixtures("hub", "few_steps", "unscored")
def test_a_name_is_downloaded_into_the_run_and_a_failure_says_what_to_do(cli):
    flags = f"{INFILL} {SMALL} --train_steps=1 --output_dir=run"
    assert "or give a folder that holds" in cli.error(flags, "--pretrained_model=ours/missing")
    cli(flags, "--pretrained_model=ours/tiny")
    for file in TINY_BART.iterdir():
        assert Path("run/pretrained_model", file.name).read_bytes() == file.read_bytes()


@pytest.mark.slow
def test_the_real_bart_gives_what_transformers_does(cli, few_steps, unscored):
    if not os.environ.get("FM_GAN_TEST_HUB"):
        pytest.skip("FM_GAN_TEST_HUB is not set")
    import torch
    import transformers

    from fm_gan_tf.runs.run_folder import RunFolder
    from fm_gan_tf.style_transfer.infill import bart

    cli(INFILL, "--train_steps=1 --batch_size=1 --output_dir=run")
    backbone, tokenizer = bart.load(RunFolder.open("run"))
    pieces = Pieces(tokenizer)
    every_token = np.arange(backbone.vocabulary_size, dtype=np.int32)
    model = Infiller(backbone, Adapters(backbone, 4), every_token, pieces.gap)
    template = gaps.Template.of(["we", "did", "n't", "like", "it", "."], ((3, 4),), pieces)
    assert template.target[1:] == tokenizer.encode(" we didn't like it.").ids[1:]
    theirs = transformers.BartForConditionalGeneration.from_pretrained("run/pretrained_model")
    source, target = torch.tensor([template.source]), torch.tensor([template.target])
    logs = theirs(source, decoder_input_ids=target).logits[0].log_softmax(-1).detach().numpy()
    expected = [logs[time, token] for time, token in enumerate(template.target[1:])]
    np.testing.assert_allclose(restored_logs(model, template), expected, atol=0.02)
