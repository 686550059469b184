import dataclasses
import functools
import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.nn.layers import previous_tokens
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.config import choose_recipe
from fm_gan_tf.style_transfer.data import pivot
from fm_gan_tf.style_transfer.data.sources import load_text
from fm_gan_tf.style_transfer.edits import language_model
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.schedules import ramp
from fm_gan_tf.style_transfer.settings import NamedData, Source
from fm_gan_tf.training import loop
from fm_gan_tf.training.clock import Clock

TASK = "--task=style_transfer"
TINY = "--hidden_size=4 --batch_size=2 --nojit_compile --classifier_steps=1 --scoring_steps=1"

pytestmark = pytest.mark.usefixtures("few_steps")


@pytest.fixture(scope="module")
def corpus():
    """Sentences of three words, since a step's time goes by their length."""
    whole = load_text(Source(NamedData("demo")))
    return dataclasses.replace(whole, train=[[x[:3] for x in rows[:20]] for rows in whole.train])


def objective_of(corpus, method, architecture=None, **changes):
    recipe = choose_recipe(method, architecture)
    settings = recipe.defaults().but(hidden_size=4, batch_size=2, filters=1, **changes)
    return recipe.load().Training(corpus, settings, 0)


class Steps(loop.Callback):
    """Keeps what each step logged."""

    def __init__(self):
        self.logged = []

    def after_steps(self, trainer):
        self.logged.append(trainer.losses)


@pytest.mark.parametrize(
    ("flags", "recipe", "edit_search"),
    [
        (TASK, "fm_gan", True),
        (f"{TASK} --method=mle --noedit_search", "mle", False),
        (f"{TASK} --method=cae --architecture=autoencoder", "autoencoder_cae", False),
        (f"{TASK} --method=controllable --edit_search --strength=1", "controllable", True),
        (f"{TASK} --method=bst", "bst", False),
        ("--flagfile=style_transfer_paper", "autoencoder_fm_gan", False),
    ],
)
def test_the_choosing_flags_pick_the_recipe(config_of, flags, recipe, edit_search):
    config = config_of(flags)
    assert config.recipe.name == recipe
    assert config.search.edit_search == edit_search


@pytest.mark.parametrize(
    "flags",
    [
        "--method=bst --critic_steps=2",
        "--method=bst --architecture=autoencoder",
        "--method=mle --filters=2",
        "--architecture=autoencoder --marker_noise=0.5",
        "--method=controllable --strength=1",
        "--noedit_search --strength=1",
    ],
)
def test_a_flag_that_the_recipe_has_no_use_for_is_refused(cli, flags):
    name = flags.split()[1].partition("=")[0]
    assert f"{name} has no effect" in cli.error(TASK, flags)


@pytest.mark.parametrize(("marker_noise", "recipe"), [(0.0, "autoencoder_fm_gan"), (0.5, "fm_gan")])
def test_an_autoencoder_of_format_2_goes_on_as_it_began(stored, config_of, marker_noise, recipe):
    """That format stored what --architecture chose, and not the flag."""
    stored("style_transfer", version=2)
    path = Path("style_transfer/config.json")
    config = json.loads(path.read_text())
    chosen = {"attention": False, "encoder_style": True, "shared_extractor": True}
    chosen |= {"feedback_gradient": False, "marker_threshold": 2.0}
    config["settings"] |= chosen | {"word_noise": 0.0, "back_translation_weight": 0.0}
    config["settings"] |= {"marker_noise": marker_noise, "likelihood_scale": "sentence"}
    path.write_text(json.dumps(config))
    resumed = config_of("--output_dir=style_transfer")
    assert resumed.recipe.name == recipe
    assert chosen.items() <= resumed.values.items()


def test_the_papers_model_has_one_extractor_and_sums_its_loss_over_sentences(corpus):
    objective = objective_of(corpus, "fm_gan", "autoencoder")
    assert all("/cnn0/" in name for name in objective.players["critic"].weights)
    pairs = next(iter(objective.batches(0)))
    losses, _ = objective.updates[-1](pairs, Rng(0), Clock(tf.constant(0), 1))
    batch = Batch.of(pairs, Rng(0))
    content = objective.model.encode(batch.ids, batch.styles, batch.styles)
    _, logits = objective.model.decode(previous_tokens(batch.ids), content)
    nats = tf.nn.sparse_softmax_cross_entropy_with_logits(batch.ids, logits)[batch.ids > 0]
    sentences_of_a_style = 2
    expected = np.sum(nats) / sentences_of_a_style
    assert float(losses["generator/reconstruction"]) == pytest.approx(expected, rel=1e-4)
    of_a_token, _ = Likelihood(objective.model, objective.texts, "token").reconstruction(batch)
    assert float(of_a_token) == pytest.approx(np.mean(nats), rel=1e-4)


def test_the_critic_starts_after_pretraining_and_gets_its_share_of_the_steps(corpus):
    rates = {"pretrain_learning_rate": 5e-3, "learning_rate": 2e-3}
    budget = {"pretrain_steps": 3000, "train_steps": 4, "critic_steps": 2}
    steps = Steps()
    build = functools.partial(objective_of, corpus, "fm_gan", "autoencoder", **rates, **budget)
    loop.fit(build, 4, callbacks=[steps])
    assert ["fmd" in logged for logged in steps.logged] == [False, False, False, True]
    assert steps.logged[-1]["fmd"] > 0
    used = [logged["learning_rate/generator"] for logged in steps.logged]
    assert used == pytest.approx([5e-3, 5e-3, 5e-3, 2e-3])


@pytest.mark.parametrize("method", ["controllable", "bst"])
def test_a_time_limit_leaves_the_classifier_its_share(corpus, monkeypatch, method):
    def backwards(lines):
        assert all(isinstance(line, str) for line in lines)
        return [line[::-1] for line in lines]

    monkeypatch.setattr(pivot, "translator", lambda: backwards)
    trainer = loop.fit(lambda: objective_of(corpus, method, train_steps=10**5), 10**5, minutes=1e-6)
    objective = trainer.objective
    assert trainer.step < 5
    assert trainer.losses["loss/generator/style"] > 0
    assert trainer.losses["learning_rate/generator"] == pytest.approx(2e-3)
    assert objective.phase == max(objective.later_phases)  # So its weights may now be kept.


def test_a_ramp_follows_whichever_budget_is_further_on():
    assert float(ramp(Clock(tf.constant(199), 1000), 400)) == 0.25
    assert float(ramp(Clock(tf.constant(0), 10**6, time_used=0.5), 400)) == 1


@pytest.fixture
def piles():
    Path("sad").write_text("\n".join(demo.sentences(3, 0, seed=1)))
    Path("glad").write_text("\n".join(demo.sentences(50, 1, seed=2)))
    return f"{TASK} --method=mle --style0_file=sad --style1_file=glad {TINY} --output_dir=run"


def progress_of(folder):
    return Checkpoint.latest(RunFolder.open(folder)).progress


def test_tiny_piles_stopped_in_the_first_stage_resume_from_the_folder(cli, piles, monkeypatch):
    def is_interrupted(trainer, signals):
        trainer.interrupted = trainer.step == 2
        return trainer.interrupted

    with monkeypatch.context() as patch:
        patch.setattr(loop.Trainer, "_agree_to_stop", is_interrupted)
        status, streams = cli._run([piles, "--train_steps=1 --style_names=sad,glad"])
    assert status != 0 and "Held out" in streams.err
    assert progress_of("run/language_model")["step"] == 2
    Path("sad").unlink()
    Path("glad").unlink()
    assert "Resuming from step 2" in cli("--output_dir=run").err
    assert progress_of("run/language_model")["step"] == 4
    metrics = fm_gan_tf.load("run").metrics
    assert metrics["step"] == 1 and "reference_bleu" not in metrics
    assert "0 (sad) or 1 (glad)" in cli.error("--mode=predict --output_dir=run")


def test_one_pile_is_not_enough(cli, piles):
    assert "--style1_file is needed" in cli.error(TASK, "--style0_file=sad")


@pytest.mark.usefixtures("unscored")
def test_a_time_limit_covers_every_stage(cli, piles):
    cli(piles, "--train_minutes=0.01")
    stages = [progress_of(folder) for folder in ("run/language_model", "run")]
    assert 0 < stages[0]["step"] < 200 and 0 < stages[1]["step"] < 1000
    # Each stage has had its share of the 0.6 seconds.
    assert stages[0]["seconds"] >= 0.45 and stages[1]["seconds"] >= 0.15
    assert language_model.sources_within(0.01) == 100 < language_model.sources_within(None)
