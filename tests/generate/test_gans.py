"""What each recipe's update learns. These call `fit` directly, on a grammar of eight sentences."""

import itertools
import re

import numpy as np
import pytest
import tensorflow as tf

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.vocabulary import SPECIAL
from fm_gan_tf.generate.config import recipe_named
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.models import Critic
from fm_gan_tf.nn.critic_losses import zero_sum
from fm_gan_tf.runs.callbacks import Checkpoints
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Given
from fm_gan_tf.storage import path_of
from fm_gan_tf.training.callbacks import Evaluate
from fm_gan_tf.training.loop import fit

GRAMMAR = [list(x) for x in itertools.product(("cats", "dogs"), ("eat", "run"), ("here", "now"))]
VOCABULARY = TextLimits().vocabulary(GRAMMAR, SPECIAL, "the grammar")
CORPUS = Corpus(GRAMMAR * 20, GRAMMAR, GRAMMAR, VOCABULARY)


def train(name, steps, start=None, corpus=CORPUS, callbacks=(), minutes=None, **values):
    recipe = recipe_named(name).load()
    settings = recipe.Settings().but(**{"hidden_size": 16, "train_steps": steps} | values)
    starts = [start] if start else []

    def build():
        return recipe.Training(corpus, settings, 0, *starts)

    return fit(build, steps, callbacks=callbacks, minutes=minutes, jit_compile=False)


def pretrain(name, steps, folder, **values):
    trainer = train(name, steps, callbacks=[Checkpoints(folder)], **values)
    return trainer, RunFolder(path_of(folder), {})


def samples(trainer, count=300, temperature=None):
    objective = trainer.objective
    objective.averaged.length = max(objective.averaged.length, 8)  # So that no sample is cut off.
    if temperature is None:
        temperature = objective.shape.own_temperature
    return objective.averaged.sample(Sampling(count, temperature=temperature))


def share_in_grammar(rows):
    return np.mean([row in GRAMMAR for row in rows])


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """It has had too few steps to know the grammar."""
    trainer, run = pretrain("mle", 16, tmp_path_factory.mktemp("start"), learning_rate=0.01)
    assert share_in_grammar(samples(trainer)) < 0.15
    return run


# There is no likelihood loss, so only the critic can teach.
BY_THE_CRITIC = {
    "likelihood_weight": 0,
    "batch_size": 32,
    "learning_rate": 0.005,
    "critic_learning_rate": 0.01,
    "critic_warmup_steps": 20,
    "average_decay": 0.9,
}
CNN = {"filters": 8, "critic_learning_rate": 0.001}
SOFT = CNN | {"ipot_iterations": 5, "relaxation_temperature": 0.5}
CRITICS = {
    "fm_gan_cooled_cnn": CNN | {"train_temperature": 1, "start_weight": 0},
    "rl_gan": {},
}
# test_policy_losses.py checks the losses of these on every run.
SLOW_CRITICS = {
    "fm_gan_paper": SOFT | {"solver": "sinkhorn"},
    "textgan": CNN,
    "gsgan": {"filters": 8},
    "rl_gan with a leak": {"leak": True, "learning_rate": 0.004},
    "seqgan": {"critic_steps": 1, "filters": 8},
    "maligan": {"filters": 8},
    "rankgan": {"filters": 8},
    "leakgan": {},
    "irl": {},
    "cot": {},
}


@pytest.mark.parametrize(
    "case", [*CRITICS, *(pytest.param(case, marks=pytest.mark.slow) for case in SLOW_CRITICS)]
)
def test_the_critic_alone_teaches_a_small_grammar(start, case):
    values = BY_THE_CRITIC | (CRITICS | SLOW_CRITICS)[case]
    assert share_in_grammar(samples(train(case.split()[0], 250, start, **values))) > 0.5


def test_soft_argmax_alone_teaches_the_papers_generator_word_order_and_length():
    """The start has read random words, four to six at a time, where the grammar has three.

    The end token is a soft word like any other, so the critic can put it in a word's place. The
    other way has no gradient, since the critic sees nothing after an end. That is why this start
    errs on the long side.
    """
    rng = np.random.default_rng(0)
    words = sorted(VOCABULARY.index)
    jumbled = [rng.choice(words, length).tolist() for length in (4, 5, 6) * 80]
    corpus = Corpus(jumbled, jumbled, jumbled, VOCABULARY)
    of_vae = {"learning_rate": 0.02, "dropout": 0, "kl_weight": 0.1, "average_decay": 0.9}
    vae, start = pretrain("vae", 150, "start", corpus=corpus, latent_size=4, **of_vae)
    before = samples(vae)
    assert share_in_grammar(before) < 0.15
    assert np.mean([len(row) == 3 for row in before]) < 0.3
    values = BY_THE_CRITIC | SOFT | {"latent_size": 4, "decoding": "argmax"}
    assert share_in_grammar(samples(train("fm_gan_paper", 250, start, **values))) > 0.9


def test_the_default_and_the_bias_restore_a_topic_that_cooling_loses():
    rows = [[who, x, y] for who in ["cats"] * 4 + ["dogs"] for x in "abcde" for y in "fghij"]
    corpus = Corpus(rows, rows, rows, TextLimits().vocabulary(rows, SPECIAL, "the topics"))
    mle, start = pretrain("mle", 100, "start", corpus=corpus, learning_rate=0.03)

    def dogs(trainer):
        return np.mean(["dogs" in row for row in samples(trainer, 1000, 0.4)])

    assert dogs(mle) < 0.07
    cooled = {"corpus": corpus, "train_temperature": 0.4}
    gan = train("fm_gan_cooled", 100, start, batch_size=32, learning_rate=0.003, **cooled)
    assert dogs(gan) == pytest.approx(0.2, abs=0.06)
    assert dogs(train("word_bias", 100, start, **cooled)) == pytest.approx(0.2, abs=0.06)


def moments(trainer, player):
    pattern = f"adam/{player}/.*/m"
    return {n: x.numpy() for n, x in trainer.variables.items() if re.fullmatch(pattern, n)}


@pytest.mark.usefixtures("few_steps")
class TestFewSteps:
    def test_straight_through_alone_moves_every_weight_of_the_generator(self, start):
        """It says nothing of where a sentence should end, so it cannot teach the grammar."""
        values = BY_THE_CRITIC | SOFT | {"relaxation": "straight_through"}
        found = moments(train("fm_gan_paper", 1, start, **values), "generator")
        assert len(found) == 5 and all(np.abs(x).max() > 1e-6 for x in found.values())

    def test_tau_changes_the_adversarial_loss_and_leaves_the_likelihood_alone(self, start):
        cold = train("gsgan", 1, start, filters=2, relaxation_temperature=0.01).losses
        hot = train("gsgan", 1, start, filters=2, relaxation_temperature=2).losses
        assert cold["loss/generator/likelihood"] == hot["loss/generator/likelihood"] > 0
        assert abs(cold["loss/generator/adversarial"] - hot["loss/generator/adversarial"]) > 1e-3

    def test_cot_trains_a_mediator_that_is_wider_than_its_generator(self, start):
        trainer = train("cot", 1, start, mediator_scale=2)
        assert moments(trainer, "generator")["adam/generator/words/embedding/m"].shape[1] == 16
        of_mediator = moments(trainer, "critic")["adam/critic/mediator/embedding/m"]
        assert of_mediator.shape[1] == 32 and of_mediator.any()

    @pytest.mark.parametrize(("steps", "minutes"), [(4, None), (100_000, 1e-6)])
    @pytest.mark.parametrize("name", ["fm_gan_cooled_cnn", "rankgan"])
    def test_the_generator_moves_however_short_the_budget(self, start, name, steps, minutes):
        """Each has a warm-up of 50 steps or more. RankGAN's is a phase of its own."""

        class MeanCritic(Critic):
            def compare(self, real, fake):
                return zero_sum(tf.norm(tf.reduce_mean(real - fake, 0))), {}

            def sample_costs(self, real, fake):
                return tf.linalg.matvec(fake, tf.reduce_mean(fake - real, 0)), {}

        values = {"filters": 2, "batch_size": 4}
        if name == "fm_gan_cooled_cnn":
            values["critic"] = Given.of(MeanCritic, "MeanCritic")
        trainer = train(name, steps, start, minutes=minutes, **values)
        before = Checkpoint.latest(start)["kept/lstm0/kernel"]
        assert not np.array_equal(trainer.variables["generator/lstm0/kernel"], before)
        assert trainer.step < 10

    @pytest.mark.parametrize(
        ("select", "step"), [("last", 4), ("quality", 2), ("quality_and_diversity", 3)]
    )
    def test_select_keeps_the_best_weights_after_the_warm_up(
        self, start, monkeypatch, weights_of, select, step
    ):
        scores = {1: (0.99, 0.0), 2: (0.9, 0.9), 3: (0.7, 0.2), 4: (0.1, 0.1)}
        averages = {}

        def monitor(self, now, _):
            averages[now] = self._generator.model.words.bias.numpy()
            return dict(zip(("bleu_4", "self_bleu_4"), scores[now], strict=True))

        monkeypatch.setattr(SampleMonitor, "__call__", monitor)
        values = {"filters": 1, "batch_size": 8, "critic_warmup_steps": 1, "select": select}
        train("maligan", 4, start, callbacks=[Evaluate(1), Checkpoints("run")], **values)
        kept = weights_of("run")["kept:words:bias"]
        assert [now for now, bias in averages.items() if np.array_equal(bias, kept)] == [step]
