import json
import re
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.plugins.hparams import metadata as hparams

import fm_gan_tf
from fm_gan_tf.data.ciphers import shift_key, substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.decipher.data.positions import PositionCounts
from fm_gan_tf.decipher.decipherer import Decipherer
from fm_gan_tf.decipher.evaluation.pictures import Readings
from fm_gan_tf.decipher.networks.reading import Reader
from fm_gan_tf.main import main
from fm_gan_tf.models.ciphergan import CipherGanGenerator
from fm_gan_tf.reports.figures import read_scalar

W10 = "--task=decipher --vocab_size=10 --vigenere_key=271 --percentage_training=0.995"
SMALL = (
    "--generator=ciphergan --network_length=12 --hidden_size=16 --generator_filters=8 "
    "--residual_blocks=1 --nojit_compile"
)
TINY = f"{W10} {SMALL} --batch_size=16 --eval_steps=1"
# With fewer filters or windows, the processor's rounding decides whether rare words are swapped.
LEARN = (
    f"{SMALL} --generator_filters=32 --hidden_size=64 --batch_size=1024 --feature_size=32 "
    "--eval_every=9999"
)


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid") / "run"
    flags = f"{W10} {LEARN} --plan=exact --sample_length=12 --train_steps=600"
    assert main([*flags.split(), f"--output_dir={folder}"]) == 0
    return folder


def test_both_generators_learn_the_key_and_tensorboard_shows_it(trained, tags_of):
    scores = metrics(trained)
    assert min(scores["accuracy"], scores["encipher_accuracy"]) > 0.97
    pictures = {"key", "accuracy_by_position", "timing_phases"}
    assert pictures | {"fmd/plain", "loss/cycle", "_hparams_/session_start_info"} <= tags_of(
        trained
    )
    curve = read_scalar(trained, "accuracy/decipher")
    assert list(curve) == [0, 160, 320, 480, 600] and curve[0] < 0.8
    assert min(tag for tag in tags_of(trained) if not tag.startswith("_")) == "accuracy/decipher"
    assert read_scalar(trained, "final/accuracy") == {600: pytest.approx(scores["accuracy"])}


def test_a_distance_that_needs_no_answers_falls_as_the_key_is_found(trained):
    distance = read_scalar(trained, "distance/pairs")
    of_the_true_key = read_scalar(trained / "baselines/word_fmd", "distance/pairs")[600]
    assert distance[0] > 0.5 and distance[600] < 0.1
    assert distance[600] == pytest.approx(of_the_true_key, abs=0.03)


def test_proofreading_goes_by_a_verdict_that_needs_no_answers(trained):
    shutil.copytree(trained, "run")
    for solved, accuracy in ((True, 0.0), (False, 1.0)):
        scores = metrics(trained) | {"solved": solved, "accuracy": accuracy}
        Path("run/metrics.json").write_text(json.dumps(scores))
        assert (fm_gan_tf.load("run").predictor.proofreader is not None) == solved
    assert metrics(trained)["solved"]


def test_an_earlier_run_that_has_no_verdict_is_still_proofread(stored):
    stored("decipher_grid", version=2)
    for accuracy in (0.5, 0.9):
        scores = metrics("decipher_grid") | {"accuracy": accuracy}
        scores.pop("solved", None)
        Path("decipher_grid/metrics.json").write_text(json.dumps(scores))
        proofreader = fm_gan_tf.load("decipher_grid").predictor.proofreader
        assert (proofreader is not None) == (accuracy == 0.9)


@pytest.mark.usefixtures("few_steps")
def test_a_curve_is_scored_on_the_same_lines_at_every_step_with_the_baselines_beside_it(cli):
    still = "--learning_rate=1e-30 --generator=table --batch_size=8 --feature_size=2 --eval_steps=2"
    cli("--task=decipher --nojit_compile --train_steps=2 --output_dir=run", still)
    first, last = read_scalar(Path("run"), "accuracy/decipher").values()
    assert first == last != pytest.approx(metrics("run")["accuracy"], abs=1e-3)
    levels = {x.name: read_scalar(x, "accuracy/decipher") for x in Path("run/baselines").iterdir()}
    assert levels.pop("paper_published") == pytest.approx({0: 0.772, 2: 0.772})
    assert levels["constant"][2] < levels["frequency"][2] < levels["word_fmd"][2]

    events = (tf.compat.v1.train.summary_iterator(str(x)) for x in Path("run").glob("events.*"))
    logged = (value for file in events for event in file for value in event.summary.value)
    (start,) = (v.metadata.plugin_data.content for v in logged if "session_start" in v.tag)
    assert hparams.parse_session_start_info_plugin_data(start).group_name == "run"

    cli(W10, "--method=frequency --output_dir=run --overwrite_output")
    assert not list(Path("run").glob("baselines/paper_published/*"))


@pytest.mark.usefixtures("few_steps")
def test_a_time_limit_starts_the_critic_lowers_the_rate_and_teaches_f(train, moved):
    trainer, _ = train(TINY, "--train_steps=100000 --train_minutes=0.001")
    assert trainer.step < 1000
    assert {"extractor/plain/kernel", "transforms/F-c1/kernel"} <= moved(trainer)
    assert trainer.losses["learning_rate/generators"] <= 0.5 * 1.001e-3
    assert trainer.losses["cycle_gan/lr"] == trainer.losses["learning_rate/generators"]


@pytest.mark.usefixtures("few_steps")
def test_text_is_enciphered_as_people_type_it(cli):
    cli("--task=decipher --method=word_fmd --vigenere_key=271 --output_dir=run")
    Path("typed").write_text("He was about two years old.\n")
    predict = "--mode=predict --output_dir=run"
    streams = cli(predict, "--direction=encipher --input_file=typed --output_file=secret")
    assert cli(predict, "--input_file=secret").out == "he was about two years old .\n"
    assert "lost" not in streams.err
    Path("rare").write_text("He was a Zebra.\n")
    assert "1 of 5 words" in cli(predict, "--direction=encipher --input_file=rare").err


def test_a_line_of_any_length_is_enciphered_and_read_back(cli, trained):
    words = np.random.default_rng(0).choice(["the", ",", "of", "zebra"], 500)
    Path("plain").write_text(" ".join(words))
    predict = f"--mode=predict --output_dir={trained}"
    cli(predict, "--direction=encipher --input_file=plain --output_file=secret")
    run = fm_gan_tf.load(trained).predictor
    plain = run.alphabets.plain.encode([words], unknown=1)
    secret = run.alphabets.cipher.encode([Path("secret").read_text().split()])
    assert np.mean(secret.ids == substitute(plain, shift_key([2, 7, 1], 12)).ids) > 0.9
    read = run.alphabets.plain.encode([cli(predict, "--input_file=secret").out.split()])
    assert np.mean(read.ids == plain.ids) > 0.9


def test_the_grid_has_the_logits_that_the_whole_network_gives():
    model = CipherGanGenerator(keras.layers.Embedding(8, 4), 6, "concat", 2, 2)
    model.set_weights([np.random.default_rng(0).normal(size=w.shape) for w in model.weights])
    sentence, ids = np.array([3, 7, 5, 3, 0, 0]), np.array([3, 5, 7])
    grid, own = model.grid_logits(tf.constant(sentence), tf.range(4), ids, np.arange(8), True)
    whole = model(sentence[None])[0]
    np.testing.assert_allclose(tf.nn.relu(own), whole, atol=1e-4)
    picked = grid.numpy()[range(4), np.searchsorted(ids, sentence[:4])]
    np.testing.assert_allclose(np.maximum(picked, 0), whole[:4], atol=1e-4)


def test_text_is_read_with_the_logits_of_the_keras_model():
    model = CipherGanGenerator(keras.layers.Embedding(8, 4), 6, "concat", 2, 2)
    model.set_weights([np.random.default_rng(0).normal(size=w.shape) for w in model.weights])
    text = Sentences.of([[3, 7, 5, 3], [], [1], [2, 2, 4, 6, 7, 1]])
    expected = model(text.padded(6)).numpy()[text.owners, text.positions]
    np.testing.assert_allclose(Reader(model, runs_blocks=True).logits(text), expected, atol=1e-4)


def test_windows_are_drawn_by_their_discounted_counts():
    counts = PositionCounts(Sentences.of([[1, 2]] * 9 + [[2, 2, 1]] + [[2]] * 3), 4, 2, 0.5)
    drawn = counts.windows(tf.zeros(3000, tf.int32), tf.range(3000.0) / 3000).numpy()
    windows, seen = np.unique(drawn, axis=0, return_counts=True)
    own, first, second = np.array([[9, 1, 3], [9, 4, 4], [10, 10, 3]])
    expected = own / own**0.5 / (first * second) ** 0.25
    assert windows.tolist() == [[0, 1], [1, 1], [1, 2]]
    np.testing.assert_allclose(seen / 3000, expected / expected.sum(), atol=1e-3)


@pytest.mark.usefixtures("few_steps", "no_word_fmd", "unscored")
def test_training_never_uses_the_period_and_resumes_exactly(cli, weights_of):
    cli(TINY, "--train_blocks --train_steps=3 --checkpoint_every=1 --period=3 --output_dir=whole")
    shutil.copytree("whole", "broken")
    for file in Path("broken/checkpoints").glob("ckpt-3.*"):
        file.unlink()
    Path("broken/checkpoints/checkpoint").unlink()
    config = json.loads(Path("broken/config.json").read_text())
    config["settings"]["period"] = 5
    Path("broken/config.json").write_text(json.dumps(config))
    streams = cli(TINY, "--train_blocks --train_steps=3 --period=5 --output_dir=broken")
    assert "Resuming from step 2" in streams.err
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))
    moved = {name: x.any() for name, x in weights_of("whole").items() if name.endswith(":v")}
    assert all(
        moved[f"adam:transforms:{g}-{layer}:v"]
        for g in "GF"
        for layer in ("c1:kernel", "r0-c2:scale")
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--method=ciphergan --window_length=3 --nohard_samples --critic_steps=2 --train_blocks",
        "--critic=ciphergan --window_length=8 --critic_layers=2 --critic_filters=2 --debiased",
    ],
)
@pytest.mark.usefixtures("few_steps")
def test_other_critics_train_on_own_files_whose_vocabularies_differ(
    train, moved, own_cipher, flags
):
    trainer, data = train(
        own_cipher, SMALL, flags, "--vocab_size=20 --batch_size=8 --train_steps=2"
    )
    assert any(re.match(r"(extractor|discriminators)/.*kernel", name) for name in moved(trainer))
    decipherer = Decipherer.of_generators(data.alphabets, trainer.objective.generators)
    assert len(decipherer.predict(["S1 S2 " * 40])[0].split()) == 80


@pytest.mark.usefixtures("few_steps")
def test_compare_sets_runs_side_by_side(cli, trained):
    cli(W10, "--method=frequency --sample_length=12 --output_dir=ranks")
    streams = cli(f"--task=decipher --mode=compare --inputs=net={trained},ranks")
    net, ranks = streams.out.splitlines()[1:3]
    assert f"{metrics(trained)['encipher_accuracy']:.2%}" in net and "ciphergan" in net
    assert f"{metrics('ranks')['accuracy']:.2%}" in ranks and "Warning" not in streams.err
    assert Path("runs/comparison/compare.png").read_bytes().startswith(b"\x89PNG")


def test_a_key_enciphers_what_it_deciphers(stored):
    stored("decipher_frequency")
    run = fm_gan_tf.load("decipher_frequency")
    (secret,) = run.predict(["the tea"], direction="encipher")
    assert run.predict([secret]) == ["t h e t e a"]


def test_a_wrong_key_is_drawn_red_and_a_right_one_blue():
    truth = Sentences.of([[1, 1, 1, 2, 2, 3]])

    def red_minus_blue(guess):
        png = Readings.count(truth, guess, 1, truth).heat_map(np.bincount(truth.ids))
        pixels = tf.io.decode_png(png).numpy().astype(int)
        return np.mean(pixels[..., 0] - pixels[..., 2])

    assert red_minus_blue(truth.with_ids(truth.ids % 3 + 1)) > 5 > -5 > red_minus_blue(truth)
