import json
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import tensorflow as tf
from etils import epath

import fm_gan_tf
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.runs.tensor_files import read_tensors

pytestmark = pytest.mark.usefixtures("few_steps", "no_word_fmd")


def generate_in_numpy(tensors, name, ids):
    """The original's generator, from its variables' names."""

    def convolve(x, layer):
        weight = lambda part: tensors[f"cycle_gan/transforms/{name}/{layer}/{part}"]  # noqa: E731
        x = x @ weight("conv1d/kernel")[0] + weight("conv1d/bias")
        x = (x - x.mean()) / np.sqrt(x.var() + 1e-5)
        return x * weight("instance_norm/scale") + weight("instance_norm/offset")

    x = np.hstack(
        [tensors["cycle_gan/input_emb"][ids], tensors[f"cycle_gan/transforms/{name}/timing"]]
    )
    for layer in ("c1", "c2", "c3"):
        x = convolve(x, layer).clip(0)
    for block in range(5):
        if f"cycle_gan/transforms/{name}/r{block}/c1/conv1d/bias" in tensors:
            x = (x + convolve(convolve(x, f"r{block}/c1").clip(0), f"r{block}/c2")).clip(0)
    return scipy.special.softmax(convolve(x, "out").clip(0), -1)


def test_the_numpy_port_gives_the_originals_outputs(real_data):
    folder = real_data / "ciphergan" / "checkpoint"
    tensors, expected = (
        read_tensors(epath.Path(folder / "model.ckpt-0")),
        np.load(folder / "expected.npz"),
    )
    for name in "FG":
        ported = generate_in_numpy(tensors, name, expected["ids"][0])
        np.testing.assert_allclose(ported, expected[name][0], atol=1e-5)


@pytest.mark.usefixtures("unscored")
def test_the_default_model_is_exported_with_the_originals_498_tensors(cli, real_data):
    cli("--task=decipher --train_steps=0 --percentage_training=0.999 --output_dir=run")
    cli("--mode=export --output_dir=run --export_dir=out --export_format=ciphergan")
    reader = tf.train.load_checkpoint(tf.train.latest_checkpoint("out"))
    theirs = json.loads((real_data / "ciphergan/checkpoint/all_variables.json").read_text())
    assert reader.get_variable_to_shape_map() == theirs and len(theirs) == 498
    others = {n: t for n, t in reader.get_variable_to_dtype_map().items() if t != tf.float32}
    assert others == {"cycle_gan/beta1_power": tf.int32, "global_step": tf.int64}


def test_exported_weights_translate_as_the_run_does_and_can_be_read_back(cli, stored):
    run = stored("decipher_networks")
    cli(
        "--mode=export --output_dir=decipher_networks --export_dir=out[1] --export_format=ciphergan"
    )
    tensors, ours = (
        read_tensors(epath.Path("out[1]/model.ckpt-0")),
        fm_gan_tf.load("decipher_networks"),
    )
    ids = np.array([5, 2, 9, 7, 0, 0])
    ported = generate_in_numpy(tensors, "G", ids)
    np.testing.assert_allclose(ported, tf.nn.softmax(ours.model(ids[None]))[0], atol=1e-5)
    enciphered = ours.predictor.translate(Side.CIPHER, Sentences.of([ids[:4]])).ids
    assert generate_in_numpy(tensors, "F", ids).argmax(-1)[:4].tolist() == enciphered.tolist()
    Path("lines").write_text("\n".join(run["arguments"]["lines"]))
    data = "--corpus_file=short0.txt --vocab_size=12 --period=3 --input_file=lines"
    read = cli("--task=decipher --mode=predict --init_checkpoint=out[1]", data).out
    assert read.splitlines() == run["predicted"]


@pytest.mark.parametrize(
    ("name", "message"), [("decipher", "--generator=ciphergan"), ("generate", "--task=decipher")]
)
def test_other_models_are_refused(cli, stored, name, message):
    stored(name)
    export = f"--mode=export --output_dir={name} --export_dir=out --export_format=ciphergan"
    assert message in cli.error(export) and not Path("out").exists()


def test_a_checkpoint_without_learned_timing_is_refused_until_its_timing_is_given(
    cli, tiny_network
):
    data = "--task=decipher --vocab_size=10 --percentage_training=0.999"
    cli(data, tiny_network, "--timing_type=transformer --train_steps=0 --output_dir=run")
    cli("--mode=export --output_dir=run --export_dir=out --export_format=ciphergan")
    evaluate = f"{data} --mode=evaluate --init_checkpoint=out --network_length=6"
    assert "--timing_type=transformer" in cli.error(evaluate)
    told = cli(evaluate, "--timing_type=transformer")
    accuracy = json.loads(Path("run/metrics.json").read_text())["accuracy"]
    assert "Warning" not in told.err and f"{accuracy:.2%}" in told.out


def test_simple_cipher_ignores_timing_type_as_the_original_does(config_of):
    flags = "--task=decipher --hparam_sets=simple_cipher --hparams=timing_type=concat"
    assert config_of(flags).settings.timing_type == "none"
