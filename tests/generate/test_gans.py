import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.language_modeling.mle import SampleMonitor

# Each has a few steps of pretraining and then no likelihood loss, so only the critic can teach it.
# With no pretraining at all, some seeds get stuck at short sentences.
BY_THE_CRITIC = (
    "--task=generate --train_file=text --test_file=text --hidden_size=16 --output_dir=run "
    "--pretrain_steps=16 --pretrain_learning_rate=0.01 --likelihood_weight=0 --batch_size=32 "
    "--learning_rate=0.005 --critic_learning_rate=0.01 --critic_warmup_steps=20 "
    "--average_decay=0.9 --num_samples=200 --train_steps=250 --eval_every=250 --nojit_compile"
)
FEATURES = "--filters=8 --critic_learning_rate=0.001"
TINY = "--task=generate --train_file=text --test_file=text --num_samples=50 --nojit_compile"
GRAMMAR = [
    f"{who} {does} {how}"
    for who in ("cats", "dogs")
    for does in ("eat", "run")
    for how in ("here", "now")
]


@pytest.fixture(autouse=True)
def text():
    Path("text").write_text("\n".join(GRAMMAR * 20))


def share_in_grammar(folder):
    return np.isin(fm_gan_tf.load(folder).predict(300), GRAMMAR).mean()


FREE = "--train_temperature=1 --start_weight=0"
FM_GAN = f"--method=fm_gan {FEATURES} --ipot_iterations=5"
CRITICS = {
    "reinforce": f"--method=fm_gan {FEATURES} {FREE}",
    "sinkhorn": f"{FM_GAN} --solver=sinkhorn --relaxation=soft --relaxation_temperature=0.5",
    "textgan": f"--method=textgan {FEATURES}",
    "gsgan": "--method=gsgan --filters=8",
    "rl_gan": "--method=rl_gan",
    "leak": "--method=rl_gan --leak --learning_rate=0.004",
    "seqgan": "--method=seqgan --critic_steps=1 --filters=8",
    "maligan": "--method=maligan --filters=8",
    "rankgan": "--method=rankgan --filters=8",
    "leakgan": "--method=leakgan",
    "irl": "--method=irl",
    "cot": "--method=cot",
}
WATCHED = {f"validation/{name}" for name in ("bleu_4", "self_bleu_4", "entropy", "collapsed")}
WATCHED |= {"samples", "gradient_norm/generator", "gradient_norm/critic"}
QUICK = ("reinforce", "rl_gan")  # test_policy_losses.py checks the others' losses


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n not in QUICK)) for n in CRITICS]
)
def test_the_critic_alone_teaches_a_small_grammar(cli, tags_of, name):
    assert "its start" in cli(BY_THE_CRITIC, CRITICS[name]).out
    assert share_in_grammar("run/pretrained") < 0.15
    assert share_in_grammar("run") > 0.5
    assert tags_of("run") >= WATCHED


def test_the_critic_alone_teaches_the_papers_generator_word_order(cli, tags_of):
    """Soft-argmax passes no gradient to a sentence's length, so the start knows that much."""
    words = sorted({word for line in GRAMMAR for word in line.split()})
    Path("jumbled").write_text("\n".join(map(" ".join, itertools.product(words, repeat=3))))
    cli(
        TINY,
        "--train_file=jumbled --method=vae --hidden_size=16 --latent_size=4 --learning_rate=0.02",
        "--dropout=0 --kl_weight=0.1 --average_decay=0.9 --train_steps=150 --eval_every=150",
        "--output_dir=start",
    )
    flags = "--decoding=argmax --relaxation=soft --init_checkpoint=start --pretrain_steps=0"
    assert "its start" in cli(BY_THE_CRITIC, FM_GAN, flags).out
    assert share_in_grammar("run/pretrained") < 0.15
    assert share_in_grammar("run") > 0.9
    assert tags_of("run") >= WATCHED


def test_the_default_and_the_bias_restore_a_topic_that_cooling_loses(cli):
    lines = [f"{who} {x} {y}" for who in ["cats"] * 4 + ["dogs"] for x in "abcde" for y in "fghij"]
    Path("text").write_text("\n".join(lines))
    cli(
        TINY,
        "--method=mle --hidden_size=16 --learning_rate=0.03 --train_steps=100 --output_dir=mle",
    )

    def dogs(folder, temperature=None):
        return np.mean(["dogs" in x for x in fm_gan_tf.load(folder).predict(1000, temperature)])

    assert dogs("mle", 0.4) < 0.07
    for method, more in (("fm_gan", "--batch_size=32 --learning_rate=0.003"), ("word_bias", "")):
        flags = f"--method={method} --train_temperature=0.4 --output_dir={method} --train_steps=100"
        cli(TINY, "--init_checkpoint=mle", flags, more)
        assert dogs(method) == dogs(method, 0.4) == pytest.approx(0.2, abs=0.06)


@pytest.mark.usefixtures("few_steps")
def test_straight_through_alone_moves_every_weight_of_the_generator(cli, weights_of):
    """It says nothing of where a sentence should end, so it cannot teach the grammar reliably."""
    cli(BY_THE_CRITIC, FM_GAN, "--relaxation=straight_through --pretrain_steps=0 --train_steps=1")
    moments = [
        x for name, x in weights_of("run").items() if re.fullmatch("adam:generator:.*:m", name)
    ]
    assert len(moments) == 5 and all(np.abs(x).max() > 1e-6 for x in moments)


@pytest.mark.usefixtures("few_steps")
def test_tau_changes_the_adversarial_loss_and_leaves_the_likelihood_alone(cli, scalars_of):
    flags = f"--method=gsgan --hidden_size=8 --filters=2 --pretrain_steps=0 --train_steps=1 {TINY}"
    for tau in ("0.01", "2"):
        cli(flags, f"--relaxation_temperature={tau} --output_dir={tau}")
    cold, hot = scalars_of("0.01"), scalars_of("2")
    assert cold["loss/generator/likelihood"] == hot["loss/generator/likelihood"] > 0
    assert abs(cold["loss/generator/adversarial"] - hot["loss/generator/adversarial"]) > 1e-3


def test_vae_puts_the_sentence_in_z_and_is_swept_over_its_scale(cli):
    flags = "--hidden_size=16 --latent_size=4 --learning_rate=0.02 --dropout=0 --kl_weight=0.3"
    cli(TINY, flags, "--method=vae --train_steps=500 --output_dir=run")
    assert share_in_grammar("run") > 0.8
    assert len(set(fm_gan_tf.load("run").predict(300))) >= 6
    assert (
        "collapsed"
        in cli(
            "--task=generate --mode=evaluate --output_dir=run --latent_scale=0 --num_samples=50"
        ).out
    )
    cli(
        "--task=generate --mode=sweep --output_dir=run --num_samples=50",
        "--latent_scales=0,1 --temperatures=1,2",
    )
    narrow, wide = json.loads(Path("run/sweep/sweep.json").read_text())["curves"]["latent_scale"]
    assert narrow["distinct_3"] < wide["distinct_3"]
    assert "run, scale of z at 1" in cli("--task=generate --mode=compare --inputs=run").out
    draws = fm_gan_tf.load("run").predict(600)
    path = cli("--mode=predict --output_dir=run --interpolate --num_samples=600").out.splitlines()
    assert [path[0], path[-1]] == draws[:2]
    assert np.not_equal(path[1:], path[:-1]).sum() < 20 < np.not_equal(draws[1:], draws[:-1]).sum()


@pytest.mark.parametrize(("relaxation", "warned"), [("reinforce", True), ("soft", False)])
def test_a_tau_that_would_be_ignored_gets_a_warning(capsys, config_of, relaxation, warned):
    config_of(TINY, f"--relaxation={relaxation} --relaxation_temperature=0.3")
    assert ("--relaxation_temperature has no effect" in capsys.readouterr().err) == warned


@pytest.mark.usefixtures("few_steps")
def test_resumes_exactly_from_a_reused_run_that_is_then_deleted(cli, weights_of):
    cli(TINY, "--method=vae --hidden_size=8 --latent_size=2 --train_steps=3 --output_dir=vae")
    gan = f"{TINY} --filters=2 --critic_warmup_steps=1 --init_checkpoint=vae"
    assert "latent_size 2" in cli.error(TINY, "--init_checkpoint=vae --method=rl_gan")
    for folder, steps in (("broken", 2), ("broken", 4), ("whole", 4)):
        cli(gan, f"--output_dir={folder} --train_steps={steps}")
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))
    assert weights_of("whole")["adam:generator:words:from_latent:v"].any()
    samples = fm_gan_tf.load("vae").predict(temperature=1)
    shutil.rmtree("vae")
    assert fm_gan_tf.load("whole/pretrained").predict(temperature=1) == samples


@pytest.mark.slow
@pytest.mark.parametrize("method", ["maligan", "rankgan", "leakgan", "irl", "cot"])
@pytest.mark.usefixtures("few_steps")
def test_a_demo_resumes_exactly_and_is_swept(cli, weights_of, method):
    demo = f"--flagfile=generate_demo_{method} --pretrain_steps=2 --critic_warmup_steps=1"
    for folder, steps in (("broken", 2), ("broken", 4), ("whole", 4)):
        cli(demo, f"--output_dir={folder} --train_steps={steps} --num_samples=20")
    np.testing.assert_equal(weights_of("broken"), weights_of("whole"))
    cli("--mode=sweep --output_dir=whole --num_samples=20 --temperatures=0.5,1")
    cold, warm = json.loads(Path("whole/sweep/sweep.json").read_text())["curves"]["temperature"]
    assert cold["nll_test"] != warm["nll_test"]


@pytest.mark.parametrize(
    ("select", "step"), [("last", 4), ("quality", 2), ("quality_and_diversity", 3)]
)
@pytest.mark.usefixtures("few_steps")
def test_select_keeps_the_best_weights_after_the_warm_up(
    cli, monkeypatch, weights_of, select, step
):
    scores = {1: (0.99, 0.0), 2: (0.9, 0.9), 3: (0.7, 0.2), 4: (0.1, 0.1)}
    averages = {}

    def monitor(self, now, _):
        averages[now] = self._generator.model.words.bias.numpy()
        return dict(zip(("bleu_4", "self_bleu_4"), scores[now], strict=True))

    monkeypatch.setattr(SampleMonitor, "__call__", monitor)
    flags = (
        "--method=maligan --hidden_size=4 --filters=1 --pretrain_steps=0 --critic_warmup_steps=1"
    )
    cli(TINY, flags, f"--select={select} --train_steps=4 --eval_every=1 --output_dir=run")
    kept = weights_of("run")["kept:words:bias"]
    assert [now for now, bias in averages.items() if np.array_equal(bias, kept)] == [step]


@pytest.mark.usefixtures("few_steps")
def test_cot_trains_a_mediator_that_is_wider_than_its_generator(cli, weights_of):
    flags = "--method=cot --hidden_size=4 --pretrain_steps=0 --train_steps=1 --output_dir=run"
    cli(TINY, flags, "--mediator_scale=2")
    moments = {
        name.split(":")[1]: x
        for name, x in weights_of("run").items()
        if re.fullmatch("adam:.*:embedding:m", name)
    }
    assert {name: x.shape[1] for name, x in moments.items()} == {"generator": 4, "critic": 8}
    assert moments["critic"].any()
