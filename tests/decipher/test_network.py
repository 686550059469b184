import json
import math
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data.plaintext import embedded_brown_w200
from fm_gan_tf.data.unpaired import Alphabets, Side
from fm_gan_tf.decipher.compat.checkpoint import OriginalCheckpoint, original_name
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.decipher.networks.sizes import ConvolutionSizes, ResidualSizes
from fm_gan_tf.models.ciphergan import strided_convolution

pytestmark = pytest.mark.usefixtures("few_steps", "no_word_fmd")


@pytest.fixture(scope="module")
def full_size():
    vocabulary = embedded_brown_w200()[1]
    return ResidualGenerators(ResidualSizes(), Alphabets(vocabulary, vocabulary))


@pytest.fixture(scope="module")
def all_weights(full_size):
    critics = ConvolutionalCritics(full_size.embedding, ConvolutionSizes())
    return {**full_size.weights, **critics.weights, **critics.head_weights}


def test_full_size_has_the_originals_parameter_count(all_weights):
    assert sum(math.prod(weight.shape) for weight in all_weights.values()) == 22_082_238


def test_every_weight_has_the_originals_name_and_shape(all_weights, real_data):
    theirs = json.loads((real_data / "ciphergan/checkpoint/all_variables.json").read_text())
    for name, weight in all_weights.items():
        assert theirs[original_name(name)] == list(weight.shape)


def test_imported_generators_give_the_originals_outputs(full_size, real_data):
    folder = real_data / "ciphergan" / "checkpoint"
    OriginalCheckpoint(str(folder / "model.ckpt-0")).load_into(full_size.all_weights)
    expected = np.load(folder / "expected.npz")
    for side, name in ((Side.CIPHER, "F"), (Side.PLAIN, "G")):
        ours = tf.nn.softmax(full_size.models[side](tf.constant(expected["ids"], tf.int32)))
        np.testing.assert_allclose(ours, expected[name], atol=1e-5, rtol=0)


@pytest.mark.usefixtures("unscored")
def test_checkpoint_deciphers_directly_and_as_a_run_of_ours(cli, real_data):
    folder = real_data / "ciphergan" / "checkpoint"
    expected, tokens = np.load(folder / "expected.npz"), embedded_brown_w200()[1].tokens
    ids = expected["ids"][0]
    line = " ".join(tokens[i] for i in ids[ids > 0])
    best = expected["G"][0][ids > 0].argmax(-1)
    Path("line").write_text(line)
    start = f"--task=decipher --init_checkpoint={folder}"
    out = cli(start, "--mode=predict --input_file=line").out
    assert out.split() == [tokens[i] if i else "<?>" for i in best]
    cli(start, "--train_steps=0 --percentage_training=0.999 --critic_layers=1 --output_dir=run")
    assert fm_gan_tf.load("run").predict([line]) == [out.strip()]
    assert "shape" in cli.error(start, "--hidden_size=8 --train_steps=0 --output_dir=other")
    assert not Path("other").exists()


@pytest.mark.parametrize("length", [1, 2, 4, 7, 13, 25])
@pytest.mark.parametrize("stride", [1, 2])
def test_convolution_is_tensorflows(length, stride):
    inputs, kernel = tf.random.normal([2, length, 3], seed=0), tf.random.normal([15, 3, 4], seed=1)
    expected = tf.nn.conv1d(inputs, kernel, stride, "SAME")
    np.testing.assert_allclose(strided_convolution(inputs, kernel, stride), expected, atol=1e-5)


@pytest.mark.parametrize("objective", ["", "--model=cycle_gan"])
@pytest.mark.usefixtures("unscored")
def test_the_originals_command_moves_every_network(cli, tiny_network, weights_of, objective):
    cli("--task=decipher --mode=prepare_data --output_dir=tmp/data --num_train=40 --num_test=9")
    command = (
        f"--task=decipher --output_dir=run --hparam_sets=simple_cipher --data=cipher {objective} "
        "--train_name=data-train* --test_name=data-eval* --eval_steps=1 --metrics=xy_mse "
        f"--hparams=learning_rate=0.01 --overwrite_output --train_steps=1 {tiny_network}"
    )
    first_line = cli(command).out.splitlines()[0]
    assert first_line.split()[1] == ("sentences_least_squares" if objective else "sentences")
    weights = weights_of("run")
    kernels = [name for name in weights if name.startswith("adam") and name.endswith("kernel:v")]
    assert len(kernels) == (12 if objective else 10)
    assert all(weights[name].any() for name in kernels)
    assert len(fm_gan_tf.load("run").predict(["1 2 3 " * 9])[0].split()) == 27


@pytest.mark.parametrize("method", ["fm_gan", "ciphergan"])
def test_the_table_meets_ciphergans_critic(train, moved, method):
    pair = "--generator=table --critic=ciphergan --network_length=6 --critic_layers=1"
    flags = "--vocab_size=10 --percentage_training=0.02 --hidden_size=4 --batch_size=8 --period=3"
    trainer, _ = train(f"--method={method} --train_steps=2", pair, flags)
    expected = {f"generator/{side}/logits" for side in Side}
    assert expected | {"discriminators/discriminator_X-c1/kernel"} <= moved(trainer)
