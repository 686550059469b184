import csv
import json
import os
import random
import sys
from pathlib import Path

import pytest

from fm_gan_tf.data import demo

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SCORE = "--task=generate --mode=score --input_file=text --reference_file=text"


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


def test_score_sweep_and_compare_take_a_folder(cli, stored, made_encoder):
    scores = json.loads(cli(SCORE, made_encoder).out)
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


@pytest.mark.skipif(not os.environ.get("FM_GAN_TEST_HUB"), reason="FM_GAN_TEST_HUB is not set")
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
