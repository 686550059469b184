import csv
import json
import os
import random
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.metrics.encoders import SentenceEncoder, prompt_for
from fm_gan_tf.metrics.pretrained_judges import PretrainedLanguageModel

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SCORE = "--task=generate --mode=score --input_file=text --reference_file=text"
needs_hub = pytest.mark.skipif(
    not os.environ.get("FM_GAN_TEST_HUB"), reason="FM_GAN_TEST_HUB is not set"
)


@pytest.fixture(autouse=True)
def text():
    Path("text").write_text("\n".join(demo.sentences(30, None, 0)))


@pytest.fixture
def made_encoder():
    """A folder with an encoder that averages random word vectors."""
    library = pytest.importorskip("sentence_transformers")
    import tokenizers
    from sentence_transformers.sentence_transformer import modules

    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.train(["text"], tokenizers.trainers.WordLevelTrainer(special_tokens=["?"]))
    words = modules.StaticEmbedding(tokenizer, embedding_dim=8)
    library.SentenceTransformer(modules=[words]).save("encoder")
    return "--embedding_model=encoder"


@pytest.mark.slow
def test_score_sweep_and_compare_take_a_folder(cli, stored, made_encoder):
    scores = json.loads(cli(SCORE, made_encoder, "--fmd").out)
    assert (scores["fmd"], scores["fmd_features"]) == (0, "encoder")
    choose = "--task=generate --mode=choose --input_file=text --reference_file=text"
    assert len(cli(choose, "--num_samples=5", made_encoder).out.splitlines()) == 5
    assert scores["frechet_distance"] < 1e-6 and scores["mauve"] > 0.999
    stored("generate")
    cli("--mode=sweep --output_dir=generate --temperatures=0,1 --num_samples=50", made_encoder)
    greedy, plain = json.loads(Path("generate/sweep/sweep.json").read_text())["curves"][
        "temperature"
    ]
    assert plain["frechet_distance"] < greedy["frechet_distance"]
    report = cli("--task=generate --mode=compare --inputs=generate", made_encoder).out
    assert f"{plain['frechet_distance']:.4f} at 1" in report
    assert "could not be loaded" in cli.error(SCORE, "--embedding_model=./no/such/folder")


def test_without_the_extra_the_message_names_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "judges extra" in cli.error(SCORE, f"--embedding_model={ENCODER}")


def test_a_library_that_would_run_a_models_code_is_refused(cli, monkeypatch):
    old = types.SimpleNamespace(__version__="5.4.1")
    monkeypatch.setitem(sys.modules, "sentence_transformers", old)
    assert "sentence-transformers 6 or later" in cli.error(SCORE, f"--embedding_model={ENCODER}")


@pytest.mark.parametrize(
    ("path", "card", "stored", "default", "prompt"),
    [
        ("intfloat/e5-small-v2", "", {"query": "", "document": ""}, None, "query: "),
        ("models/mine", "model-index:\n- name: multilingual-e5-base\n", {}, None, "query: "),
        ("nomic-ai/nomic-embed-text-v1.5", "", {}, None, "clustering: "),
        ("cache/3fe5a1", "It beats e5.", {}, None, ""),
        ("a/retriever", "", {"query": "Find: ", "document": ""}, None, ""),
        ("a/retriever", "", {"query": "Find: ", "document": "Text: "}, None, "Text: "),
        ("a/generalist", "", {"query": "Find: ", "STS": "Alike: "}, "query", "Alike: "),
        ("a/generalist", "", {"plain": "Read: "}, "plain", "Read: "),
    ],
)
def test_an_encoder_gets_its_prompt_for_texts_of_one_kind(path, card, stored, default, prompt):
    assert prompt_for(path, card, stored, default) == prompt


@pytest.mark.slow
@needs_hub
def test_e5_embeds_as_its_card_says_under_any_name():
    library = pytest.importorskip("sentence_transformers")
    model = library.SentenceTransformer("intfloat/e5-small-v2")
    model.save("mine")
    expected = model.encode(["query: a dog runs"], normalize_embeddings=True)
    for name in ("intfloat/e5-small-v2", "mine"):
        np.testing.assert_allclose(SentenceEncoder(name)(["a dog runs"]), expected, atol=1e-5)


@pytest.mark.slow
def test_an_encoder_reads_words_where_the_tokens_are_letters(made_encoder):
    texts = (demo.sentences(30, None, 1), demo.sentences(30, None, 2))
    by_words = fm_gan_tf.score(*texts, embedding_model="encoder")
    by_letters = fm_gan_tf.score(*texts, embedding_model="encoder", tokenizer="characters")
    assert by_letters["frechet_distance"] == pytest.approx(by_words["frechet_distance"])


@pytest.mark.slow
def test_a_masked_model_judges_neither_fluency_nor_meaning(cli):
    transformers = pytest.importorskip("transformers")
    import tokenizers

    words = tokenizers.models.WordLevel({str(n): n for n in range(12)}, unk_token="0")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(words), bos_token="0", pad_token="1"
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    for name, is_decoder in (("masked", False), ("left_to_right", True)):
        config = transformers.RobertaConfig(vocab_size=12, is_decoder=is_decoder, **sizes)
        transformers.RobertaForCausalLM(config).save_pretrained(name)
        tokenizer.save_pretrained(name)
    with pytest.raises(ValueError, match="not a left-to-right"):
        PretrainedLanguageModel("masked")
    nats, _ = PretrainedLanguageModel("left_to_right")(["5"])
    assert nats[0] == pytest.approx(np.log(12), abs=0.3)
    assert "not a sentence encoder" in cli.error(SCORE, "--embedding_model=masked")


@pytest.mark.slow
@needs_hub
def test_the_scores_notice_shuffled_words_dropped_topics_and_repeats(cli, real_data):
    rng, lines = random.Random(0), (real_data / "coco" / "train.txt").read_text().splitlines()
    rng.shuffle(lines)
    people = {"man", "woman", "people", "person", "men", "boy", "girl", "group", "player"}
    texts = {
        "references": lines[-300:],
        "real": lines,
        "shuffled": [" ".join(rng.sample(x.split(), len(x.split()))) for x in lines[:300]],
        "dropped": [x for x in lines if people.isdisjoint(x.split())],
        "repeated": lines[:30] * 10,
    }
    for name, rows in texts.items():
        Path(name).write_text("\n".join(rows[:300]))
    cli(
        "--task=generate --mode=compare --inputs=real,shuffled,dropped,repeated --output_dir=out",
        f"--reference_file=references --embedding_model={ENCODER}",
    )
    real, *spoiled = csv.DictReader(Path("out/compare.csv").read_text().splitlines())
    assert len(spoiled) == 3
    for row in spoiled:
        assert float(row["frechet_distance"]) > float(real["frechet_distance"])
        assert float(row["mauve"]) < float(real["mauve"])
