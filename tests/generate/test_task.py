import csv
import itertools
import json
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.generate import oracle
from fm_gan_tf.language_modeling.mle import LikelihoodObjective
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.main import main

MLE = "--task=generate --method=mle --num_samples=300 --nojit_compile"
TINY = f"{MLE} --hidden_size=8 --train_steps=2 --output_dir=run"
SWEEP = "--task=generate --mode=sweep --output_dir=run --num_samples=300"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main([*MLE.split(), "--flagfile=generate_demo_mle", f"--output_dir={folder}"]) == 0
    return folder


@pytest.fixture(scope="module")
def loaded(trained):
    """Tests share it, so that its sampler is traced once."""
    return fm_gan_tf.load(trained)


@pytest.fixture
def run(trained):
    return shutil.copytree(trained, Path("run"))


def read_json(path):
    return json.loads(Path(path).read_text())


def test_mle_learns_the_demo_grammar(run, tags_of):
    assert read_json("run/metrics.json")["bleu_4"] > 0.8
    assert {"loss/generator", "validation/nll", "samples", "gradient_norm/generator"} <= tags_of(
        run
    )


def test_predict_is_seeded_and_greedy_at_zero(cli, run, loaded):
    predict = "--task=generate --mode=predict --output_dir=run"
    lines = cli(predict, "--num_samples=7 --temperature=0.8 --top_k=5").out.splitlines()
    assert lines == loaded.predict(900, 0.8, top_k=5, sample_seed=0)[:7]
    assert lines != loaded.predict(7, 0.8, top_k=5, sample_seed=1)
    assert loaded.predict(7) != loaded.predict(7)
    assert len(set(cli(predict, "--temperature=0 --detokenize").out.splitlines())) == 1
    assert "no z" in cli.error(predict, "--interpolate")


def test_samples_are_as_frequent_as_their_likelihood_says(loaded):
    generator = loaded.predictor
    lines, counts = np.unique(generator.predict(4000, 0.2, sample_seed=0), return_counts=True)
    commonest = np.argsort(-counts)[:5]
    nats = generator.likelihood([line.split() for line in lines[commonest]], [0.2]).nats[0]
    assert counts[commonest].sum() / 4000 == pytest.approx(np.exp(-nats).sum(), rel=0.25)


def test_sweep_trades_quality_for_diversity_and_compare_ranks_it(cli, run, tags_of):
    assert "equals real text's" in cli(SWEEP, "--temperatures=0,0.5,1,1.5,3").out
    rows = list(csv.DictReader(Path("run/sweep/sweep.csv").read_text().splitlines()))
    assert [row["temperature"] for row in rows] == ["0.0", "0.5", "1.0", "1.5", "3.0", "real"]
    assert sorted((row["self_bleu_4"] for row in rows[:-1]), key=float, reverse=True) == [
        row["self_bleu_4"] for row in rows[:-1]
    ]
    assert min(rows[1:-1], key=lambda row: float(row["nll_test"]))["temperature"] == "1.0"
    assert {"by_temperature/bleu_4", "by_temperature/samples", "curves/bleu_4"} <= tags_of(
        "run/sweep"
    )
    assert Path("run/sweep/bleu_5.png").read_bytes().startswith(b"\x89PNG")
    backwards = (" ".join(line.split()[::-1]) for line in demo.sentences(200, None, 5))
    Path("backwards.txt").write_text("\n".join(backwards))
    Path("given.csv").write_text("self_bleu_4,bleu_4\n0.3,0.01\n0.9,0.02\n")
    streams = cli("--task=generate --mode=compare --inputs=ours=run,$x_$=backwards.txt,given.csv")
    assert "sample counts differ" in streams.err
    assert "ours and given: ours is better from 0.300 to 0.900" in streams.out
    assert "ours is better; the curve leads by +0." in streams.out
    assert Path("runs/comparison/compare_bleu_4.png").exists()
    other = cli("--task=generate --mode=compare --inputs=run --reference_file=backwards.txt")
    assert "references differ" in other.err


def test_top_p_is_a_second_curve(cli, run):
    cli(SWEEP, "--temperatures=0.5,1 --top_ps=0.3,1 --fmd")
    curves = read_json("run/sweep/sweep.json")["curves"]
    narrow, whole = curves["top_p"]
    assert narrow["fmd_low"] > whole["fmd_high"]
    assert narrow["self_bleu_4"] > whole["self_bleu_4"] == curves["temperature"][1]["self_bleu_4"]
    assert "run, top-p at 1" in cli("--task=generate --mode=compare --inputs=run").out


def test_extreme_temperatures_are_swept_or_refused(cli, run):
    cli(SWEEP, "--temperatures=1e-15,1e15 --num_samples=5")
    assert "0, or from" in cli.error(SWEEP, "--temperatures=1e-30")
    assert "0, or from" in cli.error(SWEEP, "--temperatures=1,1e30")


def test_lm_scores_tell_collapse_from_noise(cli, run):
    scoring = "--lm_scores --scoring_size=24 --scoring_steps=150"
    cli(SWEEP, "--temperatures=0.05,1,4", scoring)
    cold, plain, hot = read_json("run/sweep/sweep.json")["curves"]["temperature"]
    assert cold["lm_score"] < plain["lm_score"] < hot["lm_score"]
    assert plain["reverse_lm_score"] < min(cold["reverse_lm_score"], hot["reverse_lm_score"])
    streams = cli("--task=generate --mode=compare --inputs=run", scoring)
    assert "Training a reverse model" not in streams.err
    assert f"{plain['lm_score']:.3f}" in streams.out


def test_a_small_corpus_keeps_its_best_weights_and_stops_soon_after(cli, weights_of):
    """Its words are random, so all that is left to learn after their frequencies is its lines."""
    words = np.random.default_rng(0).choice([f"w{number}" for number in range(40)], (100, 6))
    Path("text").write_text("\n".join(map(" ".join, words)))
    cli(MLE, "--train_file=text --hidden_size=64 --learning_rate=0.03 --dropout=0 --output_dir=run")
    metrics = read_json("run/metrics.json")
    assert metrics["best_step"] < metrics["step"] < 200
    assert metrics["copied"] == 0
    # The weights that were kept are the ones that had the best loss.
    generator = fm_gan_tf.load("run").predictor
    validation = [line.split() for line in Path("run/data/validation.txt").read_text().splitlines()]
    loss = generator.likelihood(validation).per_known_token()
    assert loss == pytest.approx(float(weights_of("run")["best_score"]), rel=1e-5)


@pytest.mark.usefixtures("few_steps", "unscored")
def test_patience_counts_evaluations_and_the_last_step_is_validated_too(cli, monkeypatch):
    monkeypatch.setattr(SampleMonitor, "__call__", lambda *_: {})

    def progress(losses, flags):
        monkeypatch.setattr(LikelihoodObjective, "validation_loss", lambda _: losses.pop(0))
        cli(TINY, "--dataset=demo --batch_size=2 --overwrite_output", flags)
        metrics = read_json("run/metrics.json")
        return metrics["step"], metrics["best_step"]

    assert progress([2, 1, 1.01, 1.01], "--eval_every=1 --patience=2 --train_steps=9") == (4, 2)
    assert progress([2, 1], "--eval_every=2 --train_steps=3") == (3, 3)


def test_vae_puts_the_sentence_in_z_and_is_swept_over_its_scale(cli):
    words = (("cats", "dogs"), ("eat", "run"), ("here", "now"))
    grammar = [" ".join(row) for row in itertools.product(*words)]
    Path("text").write_text("\n".join(grammar * 20))
    cli(
        "--task=generate --method=vae --train_file=text --test_file=text --num_samples=50",
        "--hidden_size=16 --latent_size=4 --learning_rate=0.02 --dropout=0 --kl_weight=0.3",
        "--train_steps=500 --output_dir=run",
    )
    run = fm_gan_tf.load("run")
    draws = run.predict(600)
    assert np.isin(draws, grammar).mean() > 0.8 and len(set(draws)) >= 6
    assert "collapsed" in cli("--mode=evaluate --output_dir=run --latent_scale=0").out
    cli(SWEEP, "--num_samples=50 --latent_scales=0,1 --temperatures=1,2")
    narrow, wide = read_json("run/sweep/sweep.json")["curves"]["latent_scale"]
    assert narrow["distinct_3"] < wide["distinct_3"]
    assert "run, scale of z at 1" in cli("--task=generate --mode=compare --inputs=run").out
    path = run.predict(600, interpolate=True, sample_seed=0)
    assert [path[0], path[-1]] == draws[:2]
    assert np.not_equal(path[1:], path[:-1]).sum() < 20 < np.not_equal(draws[1:], draws[:-1]).sum()
    assert {len(line.split()) for line in run.predict(9, interpolate=True, max_length=2)} == {2}


@pytest.mark.parametrize(
    "decoding", [{}, {"temperature": 0}, {"top_k": 2, "top_p": 0.8}, {"prompt": "this cafe"}]
)
def test_samples_keep_to_any_limits_on_their_length(loaded, decoding):
    for least, most in ((6, 7), (2, 2), (30, 30)):
        lines = loaded.predict(5, min_length=least, max_length=most, **decoding)
        assert len(lines) == 5 and all(least <= len(line.split()) <= most for line in lines)


def test_limits_choose_among_whole_sentences_where_they_can(cli, run, loaded):
    free = loaded.predict(400, sample_seed=0)
    usual = int(np.median([len(line.split()) for line in free]))
    short = [line for line in free if len(line.split()) < usual]
    long = [line for line in free if len(line.split()) > usual]
    assert loaded.predict(10, max_length=usual - 1, sample_seed=0) == short[:10]
    predict = "--mode=predict --output_dir=run"
    assert cli(predict, f"--min_length={usual + 1}").out.splitlines() == long[:10]
    assert "must not be above" in cli.error(predict, "--min_length=5 --max_length=4")
    with pytest.raises(ValueError, match="counts the prompt"):
        loaded.predict(prompt="this cafe is", max_length=2)


@pytest.mark.usefixtures("few_steps")
def test_three_sentences_train_and_test_words_stay_out_of_the_vocabulary(cli):
    Path("text").write_text("One <pad>, two.\n\nOne <script>!\nOne =1+1\n")
    assert "No --test_file" in cli(TINY, "--train_file=text").err
    Path("test").write_text("One unseen\n")
    cli(TINY, "--train_file=text --test_file=test --overwrite_output")
    assert "unseen" not in read_json("run/vocabulary.json")["tokens"]
    scores = read_json("run/metrics.json")
    assert scores["num_unknown_test_tokens"] == 1 and scores["nll_test"] > np.log(1e6) / 3


@pytest.mark.usefixtures("few_steps", "unscored")
def test_characters_come_out_as_words(cli):
    Path("text").write_text("Golden Honey\nHoney Chip\nChip Swirl\nMaple Swirl\n")
    cli(TINY, "--train_file=text --tokenizer=characters")
    lines = fm_gan_tf.load("run").predict(20, detokenize=True, prompt="Honey C")
    assert all(line.startswith("Honey C") for line in lines) and "▁" not in "".join(lines)


def test_an_unknown_word_never_beats_a_known_one(loaded):
    line = "we found the {} lovely today ."
    *known, unknown = loaded.score(map(line.format, [*loaded.predictor.vocabulary.index, "xqzzy"]))
    assert unknown > max(known)


def test_an_export_writes_sentences_without_this_package(cli, run):
    printed = cli("--mode=export --output_dir=run --export_dir=out").out
    names = {}
    exec(textwrap.dedent(printed.split("alone:\n")[1]), names)
    (greedy,) = names["sampler"].sample(1, 0, 0.0).numpy()
    assert [greedy.decode()] == fm_gan_tf.load(run).predict(1, 0, detokenize=True)
    assert len(set(names["sampler"].sample(20).numpy())) > 15


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--train_file=text --max_tokens=2", "--max_tokens"),
        ("--train_file=text --max_vocab_size=2", "--max_vocab_size"),
        ("--train_file=text --dataset=demo", "--dataset has no effect"),
        ("--train_file=short", "at least 3"),
        ("--dataset=news --data_dir=.", "train.txt and test.txt"),
        ("--dataset=demo --temperatures=1", "--temperatures has no effect"),
    ],
)
def test_mistakes_get_one_message_and_leave_no_run(cli, flags, message):
    Path("text").write_text("a b c\nd e f\ng h i\nj k l\n")
    Path("short").write_text("a\nb\nA\n")
    assert message in cli.error(TINY, flags)
    assert not Path("run").exists()


@pytest.mark.usefixtures("few_steps", "unscored")
def test_prepared_data_trains_as_its_source_does(cli, run):
    cli("--task=generate --mode=prepare_data --dataset=demo --output_dir=data")
    cli(TINY, "--train_file=data/train.txt --test_file=data/test.txt --output_dir=again")
    assert read_json("again/config.json")["data_hash"] == read_json("run/config.json")["data_hash"]


def test_oracle_is_the_lstm_that_its_weights_describe():
    weights = {name: value.astype(float) for name, value in oracle.find_weights(None).items()}
    output, cell, last, nats = np.zeros(32), np.zeros(32), 0, 0.0
    for word in (17, 4999, 0):
        x = weights["embedding"][last]
        sums = {
            g: x @ weights[f"w{g}"] + output @ weights[f"u{g}"] + weights[f"b{g}"]
            for g in ("i", "f", "c", "og")
        }
        gates = {gate: 1 / (1 + np.exp(-value)) for gate, value in sums.items()}
        cell = gates["f"] * cell + gates["i"] * np.tanh(sums["c"])
        output, last = gates["og"] * np.tanh(cell), word
        logits = output @ weights["wo"] + weights["bo"]
        nats += np.log(np.exp(logits).sum()) - logits[word]
    ours = oracle.make_generator(weights).likelihood([["17", "4999", "0"]])
    assert ours.nats[0, 0] == pytest.approx(nats, abs=1e-3)


def test_published_oracle_scores_its_own_samples_as_known(real_data):
    generator = oracle.make_generator(oracle.find_weights(str(real_data)))
    samples = generator.sample(Sampling(2000))
    assert set(map(len, samples)) == {20}
    assert generator.likelihood(samples).per_token()[0] == pytest.approx(5.74, abs=0.05)


def test_every_sample_goes_on_from_the_prompt(cli, run):
    lines = cli("--mode=predict --output_dir=run --num_samples=30", ["--prompt=This cafe"]).out
    assert all(line.startswith("This cafe ") for line in lines.splitlines())
    assert np.mean([line.split()[2] == "is" for line in lines.splitlines()]) > 0.8
    long = "zebra " * 40
    assert all(line.startswith(long) for line in fm_gan_tf.load(run).predict(prompt=long + "the"))


def test_score_reads_raw_lines_as_the_run_does_and_charges_unknown_words(run):
    generator, line = fm_gan_tf.load(run).predictor, "we found the cafe lovely today ."
    lines = [line, "We found the cafe lovely today.", line.replace("cafe", "zebra"), ""]
    clean, raw, unknown, empty = generator.score(lines)
    ids = np.array([[END, *generator.vocabulary.encode([line.split()]).ids, END]])
    logs = tf.nn.log_softmax(generator.model(ids[:, :-1])).numpy()[0]
    assert clean == raw == pytest.approx(-logs[range(8), ids[0, 1:]].sum(), abs=1e-3)
    assert unknown > clean + 1 and empty > 0 and generator.score([]) == []
    with pytest.raises(TypeError):
        generator.score(line)


@pytest.mark.parametrize(
    "method", ["mle --train_steps=40", "fm_gan --pretrain_steps=40 --train_steps=0"]
)
@pytest.mark.usefixtures("unscored")
def test_fine_tuning_learns_new_words_and_keeps_the_old_ones(cli, run, method):
    Path("new").write_text("\n".join(demo.sentences(300, None, 7)).replace("hotel", "hostel"))
    command = f"{MLE} --init_checkpoint=run --train_file=new --output_dir=tuned --method={method}"
    assert "with 1 new words" in cli(command, "--dropout=0").err
    before, tuned = fm_gan_tf.load(run).predictor, fm_gan_tf.load("tuned").predictor
    assert tuned.vocabulary.tokens == (*before.vocabulary.tokens, "hostel")
    assert any("hostel" in line for line in tuned.predict(300, temperature=1))
    line = ["we found the cafe lovely today ."]
    assert tuned.score(line)[0] < before.score(line)[0] + 2
