"""Every method on several devices. No accelerator is needed: a TPU's step is only traced."""

import functools
import importlib.util
import json
import types
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from fm_gan_tf.training import loop
from fm_gan_tf.training.step import TrainingStep

pytestmark = pytest.mark.usefixtures("unscored")

# Critics stand still, or Adam would blow rounding errors up before the generator's update.
STILL = "--critic_learning_rate=1e-9"
TABLE = f"--task=decipher --generator=table --vocab_size=10 --feature_size=4 {STILL}"
NETWORK = (
    f"--task=decipher --vocab_size=10 --architecture=ciphergan {STILL} --network_length=6 "
    "--generator_filters=2 --residual_blocks=1 --critic_filters=2 --critic_layers=2"
)
GRID = (
    f"--task=decipher --vocab_size=10 --generator=ciphergan {STILL} --network_length=6 "
    "--generator_filters=2 --residual_blocks=1 --percentage_training=0.999"
)
TEXT = "--task=generate --dataset=demo --num_samples=2 --clip_norm=0"
COOLED = f"{TEXT} --pretrain_steps=0"
GAN = f"{COOLED} {STILL} --critic_steps=1 --critic_warmup_steps=0"
STYLE_DEMO = "--task=style_transfer --dataset=demo --clip_norm=0"
STYLE = f"{STYLE_DEMO} --ramp_steps=1 --noedit_search"
TINY_BART = Path(__file__).parents[1] / "fixtures/v3/style_transfer_infill/pretrained_model"
SMALL = "--batch_size=8 --hidden_size=8"
ONLY_ON_TPUS = {"AllToAll", "CrossReplicaSum", "TPUReplicateMetadata"}
METHODS = {
    "decipher fm_gan": TABLE,
    "decipher ciphergan": f"{TABLE} --method=ciphergan --pool_size=8",
    "decipher networks": NETWORK,
    "decipher grid": f"{GRID} --bag_size=2",
    "decipher grid, smooth": f"{GRID} --plan=smooth",
    "decipher grid, least squares": f"{GRID} --method=ciphergan",
    "mle, clipped": f"{TEXT} --method=mle --clip_norm=0.1",
    "vae": f"{TEXT} --method=vae",
    "fm_gan": COOLED,
    "fm_gan, with a CNN": f"{GAN} --features=relu --filters=2",
    "word_bias": f"{COOLED} --method=word_bias",
    "textgan": f"{GAN} --method=textgan --filters=2",
    "gsgan": f"{GAN} --method=gsgan --filters=2",
    "rl_gan": f"{GAN} --method=rl_gan --critic_learning_rate=1e-3",
    "seqgan": f"{GAN} --method=seqgan --filters=2 --critic_learning_rate=0.1",
    "maligan": f"{GAN} --method=maligan --filters=2",
    "rankgan": f"{GAN} --method=rankgan --filters=2",
    "leakgan": f"{GAN} --method=leakgan",
    "irl": f"{GAN} --method=irl --entropy_bonus=0.5",
    "cot": f"{GAN} --method=cot --critic_learning_rate=0.01",  # the mediator starts as a copy
    "transfer fm_gan": f"{STYLE} --filters=2",
    "transfer cae": f"{STYLE} --method=cae --filters=2",
    "transfer mle": f"{STYLE} --method=mle",
    "infill": f"{STYLE_DEMO} --method=infill --pretrained_model={TINY_BART}",
    "controllable": f"{STYLE} --method=controllable --filters=2 --pretrain_steps=0",
}
TRACED = METHODS | {
    "two stages": f"{METHODS['transfer cae']} --pretrain_steps=4",
    "the edit search's model": f"{STYLE} --edit_search",
}


@pytest.fixture
def tpu(monkeypatch):
    """TensorFlow's own TPUStrategy, on a stub that names two devices. It records the set-up."""
    names = [f"/job:localhost/replica:0/task:0/device:TPU:{i}" for i in range(2)]
    devices = [types.SimpleNamespace(name=name) for name in names]
    system = tf.tpu.experimental.TPUSystemMetadata(2, 1, 2, None, devices)
    calls, initialise = mock.Mock(), tf.distribute.TPUStrategy.__init__
    calls.resolve.return_value = types.SimpleNamespace(get_tpu_system_metadata=lambda: system)

    def without_packed_variables(self, resolver):  # they need the devices to exist
        calls.strategy(resolver)
        initialise(self, resolver)
        self._enable_packed_variable_in_eager_mode = False

    monkeypatch.setattr(tf.distribute.cluster_resolver, "TPUClusterResolver", calls.resolve)
    monkeypatch.setattr(tf.config, "experimental_connect_to_cluster", calls.connect)
    monkeypatch.setattr(tf.tpu.experimental, "initialize_tpu_system", calls.initialize)
    monkeypatch.setattr(tf.distribute.TPUStrategy, "__init__", without_packed_variables)
    return calls


@pytest.fixture
def graphs_of(cli, monkeypatch):
    """Runs a command up to its first step. Returns each stage's graph of several steps."""

    class Traced(BaseException):
        pass

    def trace(trainer, callbacks):
        if trainer.budget.train_steps == 0:  # Pretraining, which is a method of its own here.
            return run_loop(trainer, callbacks)
        several = trainer._training_step.run_several
        tensors = (trainer._batches(), tf.constant(0), tf.constant(2), tf.constant(0.0))
        phases = {0, *trainer.objective.later_phases}
        raise Traced(*(several.get_concrete_function(*tensors, phase) for phase in phases))

    run_loop = loop.Trainer.run

    def run(*command):
        with monkeypatch.context() as patched, pytest.raises(Traced) as traced:
            patched.setattr(loop.Trainer, "run", trace)
            cli(*command)
        return [function.graph for function in traced.value.args]

    return run


def nodes_for_tpu(graph):
    """The operations that the TPU would compile, with those of the functions that they call."""
    definition = graph.as_graph_def()
    functions = {each.signature.name: each.node_def for each in definition.library.function}
    everywhere = (node for nodes in (definition.node, *functions.values()) for node in nodes)
    found = [node for node in everywhere if "_tpu_replicate" in node.attr]
    for node in found:
        for value in node.attr.values():
            for called in (value.func, *value.list.func):
                found += functions.pop(called.name, ())
    return found


def variable_types_of_gpus():
    """By TensorFlow's own registry, which lists a GPU's kernels even where there is none."""
    every = kernels.get_registered_kernels_for_op("AssignVariableOp").kernel
    limits = (x for kernel in every if kernel.device_type == "GPU" for x in kernel.constraint)
    return {kind for limit in limits for kind in limit.allowed_values.list.type}


@functools.cache
def has_xla_kernel(operation):
    tf.function(tf.square, jit_compile=True)(1.0)  # XLA registers its kernels on first use
    every = kernels.get_registered_kernels_for_op(operation).kernel
    return any(kernel.device_type == "XLA_CPU_JIT" for kernel in every)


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
    if not importlib.util.find_spec("keras_hub"):
        names = [name for name in names if name != "infill"]
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.mark.parametrize("method", slow_but(["fm_gan"], METHODS))
def test_two_replicas_find_the_gradients_of_one_static_xla_step(
    cli, gradients_of, monkeypatch, traces, method
):
    command = METHODS[method]
    flags = f"{SMALL} --train_steps=1 --jit_compile"
    with monkeypatch.context() as patched:
        patched.setattr(loop, "is_tpu", lambda _: True)  # for its static shapes
        cli(command, flags, "--output_dir=one")
    for_xla, batches = traces[0]
    assert for_xla and all(batch.shape.is_fully_defined() for batch in batches)
    cli(command, flags, "--output_dir=two --num_cpu_replicas=2")
    one, two = gradients_of("one"), gradients_of("two")
    generators = (x for name, x in one.items() if "generator" in name or "transforms" in name)
    assert max(np.abs(x).max() for x in generators) > 1e-4
    for name in one:
        scale = max(1, np.abs(one[name]).max())  # float32 holds only seven digits
        np.testing.assert_allclose(two[name], one[name], atol=1e-5 * scale, rtol=0, err_msg=name)


@pytest.mark.parametrize("method", slow_but(["decipher grid", "fm_gan", "two stages"], TRACED))
def test_a_tpu_is_given_only_what_it_can_compile(graphs_of, tpu, traces, method):
    graphs = graphs_of(TRACED[method], SMALL, "--tpu=stub --train_steps=9")
    assert len(graphs) == len(traces) == (2 if method == "two stages" else 1)
    assert all(batch.shape.is_fully_defined() for _, batches in traces for batch in batches)
    for nodes in map(nodes_for_tpu, graphs):
        operations = {node.op for node in nodes}
        assert "CrossReplicaSum" in operations
        assert {name for name in operations if not has_xla_kernel(name)} <= ONLY_ON_TPUS
        kinds = {value.type for node in nodes for value in node.attr.values()}
        assert not kinds & {kind.as_datatype_enum for kind in (tf.float64, tf.string)}


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this TensorFlow knows no GPUs")
@pytest.mark.parametrize("method", slow_but(["decipher grid"], TRACED))
def test_mirrored_steps_use_only_variables_that_a_gpu_can_hold(graphs_of, method):
    on_gpu = variable_types_of_gpus()
    assert tf.int32.as_datatype_enum not in on_gpu
    for graph in graphs_of(TRACED[method], SMALL, "--num_cpu_replicas=2 --train_steps=9"):
        assert graph.variables
        assert {variable.dtype.as_datatype_enum for variable in graph.variables} <= on_gpu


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
