import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from fm_gan_tf.training.step import TrainingStep

# Critics stand still, or Adam would blow rounding errors up before the generator's update.
STILL = "--critic_learning_rate=1e-9"
TABLE = f"--task=decipher --vocab_size=10 --feature_size=4 {STILL}"
NETWORK = (
    f"--task=decipher --vocab_size=10 --architecture=ciphergan {STILL} --network_length=6 "
    "--generator_filters=2 --residual_blocks=1 --critic_filters=2 --critic_layers=2"
)
GRID = (
    f"--task=decipher --vocab_size=10 --generator=ciphergan {STILL} --network_length=6 "
    "--generator_filters=2 --residual_blocks=1 --percentage_training=0.999"
)
TEXT = "--task=generate --dataset=demo --num_samples=2 --clip_norm=0"
GAN = f"{TEXT} --pretrain_steps=0 {STILL} --critic_steps=1"
STYLE = "--task=style_transfer --dataset=demo --ramp_steps=1 --clip_norm=0"
SMALL = "--batch_size=8 --hidden_size=8"
METHODS = {
    "decipher fm_gan": TABLE,
    "decipher ciphergan": f"{TABLE} --method=ciphergan --pool_size=8",
    "decipher networks": NETWORK,
    "decipher grid": GRID,
    "mle, clipped": f"{TEXT} --method=mle --clip_norm=0.1",
    "vae": f"{TEXT} --method=vae",
    "fm_gan": f"{GAN} --filters=2",
    "textgan": f"{GAN} --method=textgan --filters=2",
    "gsgan": f"{GAN} --method=gsgan --filters=2",
    "rl_gan": f"{GAN} --method=rl_gan --critic_learning_rate=1e-3",
    "seqgan": f"{GAN} --method=seqgan --critic_learning_rate=0.1",
    "maligan": f"{GAN} --method=maligan --filters=2",
    "rankgan": f"{GAN} --method=rankgan --filters=2",
    "leakgan": f"{GAN} --method=leakgan --goal_size=2",
    "irl": f"{GAN} --method=irl --entropy_bonus=0.5",
    "cot": f"{GAN} --method=cot --critic_learning_rate=0.01",  # the mediator starts as a copy
    "transfer fm_gan": f"{STYLE} --filters=2",
    "transfer cae": f"{STYLE} --method=cae --filters=2",
    "transfer mle": f"{STYLE} --method=mle",
}


@pytest.fixture
def tpu(monkeypatch):
    """Stands in for a TPU with one CPU device, on which the step is compiled by XLA."""
    calls = mock.Mock()

    class Strategy(tf.distribute.OneDeviceStrategy):
        def __init__(self, resolver):
            calls.strategy(resolver)
            super().__init__("/cpu:0")

    monkeypatch.setattr(tf.distribute.cluster_resolver, "TPUClusterResolver", calls.resolve)
    monkeypatch.setattr(tf.config, "experimental_connect_to_cluster", calls.connect)
    monkeypatch.setattr(tf.tpu.experimental, "initialize_tpu_system", calls.initialize)
    monkeypatch.setattr(tf.distribute, "TPUStrategy", Strategy)
    return calls


@pytest.fixture
def traces(monkeypatch):
    """For each trace of a replica's step: whether it is for XLA, and its batches."""
    seen, original = [], TrainingStep._run_updates

    def spy(self, batches, *arguments):
        for_xla = tf.__internal__.get_enclosing_xla_context() is not None
        seen.append((for_xla, tf.nest.flatten(batches)))
        return original(self, batches, *arguments)

    monkeypatch.setattr(TrainingStep, "_run_updates", spy)
    return seen


@pytest.fixture
def gradients_of(weights_of):
    """Read from Adam's first moment, in a run of one step."""

    def read(folder):
        share = 1 - json.loads(Path(folder, "config.json").read_text())["settings"]["beta1"]
        stored = weights_of(folder).items()
        return {n: x / share for n, x in stored if n.startswith("adam:") and n.endswith(":m")}

    return read


def slow_but(quick, names):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.mark.parametrize("method", slow_but(["decipher fm_gan", "fm_gan"], METHODS))
def test_two_replicas_find_the_gradients_of_one_static_xla_step(
    cli, gradients_of, small_judge, tpu, traces, method
):
    command = METHODS[method]
    flags = f"{SMALL} --train_steps=1 {small_judge if 'style' in command else ''}"
    cli(command, flags, "--output_dir=one --tpu=mock")
    for_xla, batches = traces[0]
    assert for_xla and all(batch.shape.is_fully_defined() for batch in batches)
    cli(command, flags, "--output_dir=two --num_cpu_replicas=2")
    one, two = gradients_of("one"), gradients_of("two")
    generators = (x for name, x in one.items() if "generator" in name or "transforms" in name)
    assert max(np.abs(x).max() for x in generators) > 1e-4
    for name in one:
        scale = max(1, np.abs(one[name]).max())  # float32 holds only seven digits
        np.testing.assert_allclose(two[name], one[name], atol=1e-5 * scale, rtol=0, err_msg=name)


def test_tpu_is_set_up_in_order_and_its_absence_is_an_error(cli, tpu):
    tpu.initialize.side_effect = [None, tf.errors.NotFoundError(None, None, "No TPUs\nstack")]
    cli(TABLE, SMALL, "--distribution_strategy=tpu --train_steps=0")
    resolver, call = tpu.resolve.return_value, mock.call
    steps = [call.connect(resolver), call.initialize(resolver), call.strategy(resolver)]
    assert tpu.mock_calls == [call.resolve(tpu="local"), *steps]
    assert "TPU 'mine' (No TPUs)" in cli.error(TABLE, "--tpu=mine")


@pytest.mark.slow
def test_a_run_moves_between_replica_counts_and_call_sizes_with_one_trace(cli, weights_of, traces):
    command = f"{TEXT} {SMALL} --method=mle --nojit_compile --log_every=3"
    cli(command, "--output_dir=plain --train_steps=12")
    assert len(traces) == 1
    cli(command, "--output_dir=moved --train_steps=4 --steps_per_call=5")
    assert len(traces) == 2
    cli(command, "--output_dir=moved --train_steps=8 --num_cpu_replicas=2 --steps_per_call=5")
    cli(command, "--output_dir=moved --train_steps=12 --profile_steps=10,11")
    for name, value in weights_of("plain").items():
        np.testing.assert_allclose(weights_of("moved")[name], value, atol=1e-4, err_msg=name)
    assert list(Path("moved/plugins/profile").glob("*/*.xplane.pb"))


@pytest.mark.parametrize("method", slow_but(["textgan"], ["textgan", "decipher networks"]))
def test_mixed_precision_gives_nearly_the_same_gradient(cli, gradients_of, method):
    gradients = []
    for flag in ("mixed_precision", "nomixed_precision"):
        cli(METHODS[method], SMALL, f"--train_steps=1 --nojit_compile --output_dir={flag} --{flag}")
        gradients.append(np.concatenate([x.ravel() for x in gradients_of(flag).values()]))
    mixed, exact = gradients
    assert mixed.dtype == np.float32
    assert 1e-4 < np.linalg.norm(mixed - exact) / np.linalg.norm(exact) < 0.2
