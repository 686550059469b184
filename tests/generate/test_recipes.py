"""Which recipe a command picks, what it refuses, and how its stages are budgeted and resumed."""

import json
import shutil
import signal
from pathlib import Path

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.generate import compiling
from fm_gan_tf.generate.config import recipe_named
from fm_gan_tf.generate.feature_gan import Transport, fmd_critic
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError
from fm_gan_tf.training.loop import Trainer

TASK = "--task=generate"
TINY = f"{TASK} --train_file=text --hidden_size=4 --batch_size=4 --num_samples=20"
LINES = [f"{who} {does} now" for who in ("cats", "dogs", "we") for does in ("eat", "run", "sit")]

pytestmark = pytest.mark.usefixtures("few_steps")


@pytest.fixture(autouse=True)
def text():
    Path("text").write_text("\n".join(LINES))


@pytest.mark.parametrize(
    ("flags", "recipe"),
    [
        ("", "fm_gan_cooled"),
        ("--features=words", "fm_gan_cooled"),
        ("--features=relu --filters=8", "fm_gan_cooled_cnn"),
        ("--critic=MmdCritic", "fm_gan_cooled_cnn"),
        ("--relaxation=straight_through", "fm_gan_paper"),
        ("--flagfile=generate_fm_gan_latent", "fm_gan_paper"),
        ("--method=seqgan --filters=0", "seqgan"),
    ],
)
def test_the_choosing_flags_pick_the_recipe(config_of, flags, recipe):
    assert config_of(TASK, flags).recipe.name == recipe


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--filters=64", "--filters has no effect"),
        ("--features=words --critic_steps=2", "learns nothing"),
        ("--relaxation_temperature=0.3", "--relaxation_temperature has no effect"),
        ("--method=textgan --relaxation_temperature=0.3", "with --relaxation=reinforce"),
        ("--kl_weight=1", "no z"),
        ("--latent_size=2 --decoding=argmax", "needs --relaxation=soft"),
        ("--method=vae --latent_size=0", "at least 1"),
    ],
)
def test_a_flag_that_the_recipe_cannot_use_is_refused(config_of, flags, message):
    with pytest.raises(UserError, match=message):
        config_of(TASK, flags)


def test_z_brings_the_dropout_of_the_autoencoder_unless_it_is_given(config_of):
    assert config_of(TASK, "--relaxation=soft").settings.dropout == 0.4
    settings = config_of(TASK, "--relaxation=soft --latent_size=2 --word_dropout=0.3").settings
    assert (settings.dropout, settings.recurrent_dropout, settings.word_dropout) == (0.05, 0, 0.3)


def test_each_solver_gives_the_distance_that_it_is_named_for(config_of):
    real, fake = np.random.default_rng(0).normal(size=(2, 48, 16)).astype(np.float32)
    cost = ot.dist(real.astype(float), fake.astype(float), "cosine")

    def distance(flags):
        transport = Transport.pick(config_of(TASK, flags, "--nocentre_features").values)
        critic = fmd_critic(keras.layers.Identity(), transport)
        return float(tf.function(critic.call, autograph=False)((real, fake)))

    entropic = ot.sinkhorn2(ot.unif(48), ot.unif(48), cost, 0.1)
    exact = ot.emd2([], [], cost)
    assert entropic > 1.1 * exact
    assert distance("--solver=sinkhorn") == pytest.approx(entropic, rel=0.01)
    assert distance("--solver=ipot") == pytest.approx(exact, rel=0.01)
    assert config_of(TASK).values == config_of(TASK, "--solver=sinkhorn").values


def test_a_stored_run_keeps_its_plan_under_its_true_name(config_of, stored):
    stored("generate_cooled", "generate", version=2)
    cooled = config_of("--output_dir=generate_cooled").settings
    assert (cooled.solver, cooled.ipot_iterations) == ("sinkhorn", 10)
    assert not cooled.gradient_through_sinkhorn
    older = config_of("--output_dir=generate").settings
    assert (older.solver, older.ipot_iterations, older.ipot_inner_iterations) == ("ipot", 50, 1)


@pytest.fixture
def stop_after_the_next_step(monkeypatch):
    def arm():
        take_steps = Trainer._take_steps

        def then_stop(*arguments):
            monkeypatch.setattr(Trainer, "_take_steps", take_steps)
            take_steps(*arguments)
            signal.raise_signal(signal.SIGINT)

        monkeypatch.setattr(Trainer, "_take_steps", then_stop)

    return arm


@pytest.mark.usefixtures("unscored")
@pytest.mark.parametrize("source", ["file", "list", "fine-tuning"])
def test_a_gan_stopped_in_pretraining_resumes_from_its_folder_alone(
    cli, stored, stop_after_the_next_step, weights_of, source
):
    settings = {"method": "word_bias", "pretrain_steps": 2, "train_steps": 1, "batch_size": 4}
    settings |= {"train_text": LINES} if source == "list" else {"train_file": "text"}
    if source == "fine-tuning":
        stored("generate_mle")
        settings["init_checkpoint"] = "generate_mle"
    else:
        settings["hidden_size"] = 4
    fm_gan_tf.train("generate", output_dir="whole", **settings)
    stop_after_the_next_step()
    with pytest.raises(KeyboardInterrupt):
        fm_gan_tf.train("generate", output_dir="broken", **settings)
    Path("text").unlink()
    shutil.rmtree("generate_mle", ignore_errors=True)
    if source == "list":
        fm_gan_tf.train(output_dir="broken")
    else:
        assert "Resuming from step 1" in cli("--output_dir=broken").err
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))


@pytest.mark.usefixtures("unscored")
def test_a_gan_resumes_exactly_from_a_copied_start_that_is_then_deleted(cli, weights_of):
    cli(TINY, "--method=vae --latent_size=2 --train_steps=2 --output_dir=vae")
    assert "latent_size 2" in cli.error(TINY, "--init_checkpoint=vae --method=rl_gan")
    gan = f"{TINY} --features=relu --filters=2 --critic_warmup_steps=1 --init_checkpoint=vae"
    cli(gan, "--output_dir=whole --train_steps=3")
    cli(gan, "--output_dir=broken --train_steps=2")
    cli(gan, "--output_dir=killed --train_steps=0")
    shutil.rmtree("killed/checkpoints")  # As if before its first checkpoint.
    start = weights_of("vae")
    shutil.rmtree("vae")
    for folder in ("broken", "killed"):
        cli(f"--output_dir={folder} --train_steps=3")
        np.testing.assert_equal(weights_of(folder), weights_of("whole"))
        np.testing.assert_equal(weights_of(f"{folder}/pretrained"), start)
    assert weights_of("whole")["adam:generator:words:from_latent:v"].any()


@pytest.mark.usefixtures("unscored")
def test_a_time_limit_covers_both_stages(cli, weights_of):
    cli(TINY, "--method=maligan --filters=1 --train_minutes=0.01 --output_dir=run")
    start, gan = weights_of("run/pretrained"), weights_of("run")
    assert 0 < start["step"] < 200 and 0 < gan["step"] < 100
    assert not np.array_equal(gan["generator:words:bias"], start["kept:words:bias"])


def test_a_gan_logs_its_samples_and_is_scored_beside_its_start(cli, tags_of):
    flags = "--pretrain_steps=0 --train_steps=1 --eval_every=1 --output_dir=run"
    assert "its start" in cli(TINY, flags).out
    watched = {f"validation/{name}" for name in ("bleu_4", "self_bleu_4", "entropy", "collapsed")}
    assert tags_of("run") >= watched | {
        "samples",
        "gradient_norm/generator",
        "gradient_norm/critic",
    }
    run = fm_gan_tf.load("run")
    assert run.predict(30, sample_seed=0) == run.predict(30, 0.6, sample_seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["maligan", "rankgan", "leakgan", "irl", "cot"])
def test_a_demo_resumes_exactly_and_is_swept(cli, weights_of, method):
    flags = f"--flagfile=generate_demo_{method} --pretrain_steps=2 --critic_warmup_steps=1"
    for folder, steps in (("broken", 2), ("broken", 4), ("whole", 4)):
        cli(flags, f"--output_dir={folder} --train_steps={steps} --num_samples=20")
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))
    cli("--mode=sweep --output_dir=whole --num_samples=20 --temperatures=0.5,1")
    cold, warm = json.loads(Path("whole/sweep/sweep.json").read_text())["curves"]["temperature"]
    assert cold["nll_test"] != warm["nll_test"]


def test_a_stage_is_compiled_only_if_it_is_long_enough_to_gain():
    rows = [["word"] * (1 + number % 20) for number in range(20_000)]
    small = Corpus.split([x.split() for x in demo.sentences(2000, None, 0)], None, TextLimits(), "")
    large = Corpus(rows, [], [], small.vocabulary)
    mle = recipe_named("mle").defaults()
    assert compiling.for_likelihood(mle, large).jit_compile is True
    assert compiling.for_likelihood(mle, small).jit_compile is False
    assert compiling.for_likelihood(mle.but(train_steps=100), large).jit_compile is False
    assert compiling.for_likelihood(mle.but(train_minutes=0.5), large).jit_compile is False
    assert compiling.for_likelihood(mle.but(jit_compile=True), small).jit_compile is True
    assert compiling.for_a_gan(recipe_named("fm_gan_cooled").defaults()).jit_compile is False
    assert compiling.for_a_gan(recipe_named("seqgan").defaults()).jit_compile is True
