import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import fm_gan_tf
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.metrics.decipherment import accuracy

W10 = "--task=decipher --vocab_size=10 --vigenere_key=271 --output_dir=run"
SMALL = "--generator=table --batch_size=256 --hidden_size=16 --feature_size=16"


def metrics(folder="run"):
    return json.loads(Path(folder, "metrics.json").read_text())


@pytest.mark.parametrize("method", ["fm_gan", pytest.param("ciphergan", marks=pytest.mark.slow)])
def test_adversaries_learn_a_key_from_a_uniform_start(train, method):
    start = "--init=uniform --rarity=0.4"
    trainer, data = train(W10, SMALL, start, f"--method={method} --train_steps=600")
    truth = data.held_out.plain
    guess = trainer.objective.generators.translate(Side.PLAIN, data.held_out.cipher)
    always_unknown = truth.with_ids(np.ones_like(truth.ids))
    assert accuracy(guess, truth) > 0.93 > accuracy(always_unknown, truth)


@pytest.mark.parametrize("method", ["fm_gan", "ciphergan"])
@pytest.mark.usefixtures("few_steps", "no_word_fmd")
def test_a_run_names_its_recipe_and_its_baselines_and_logs_the_originals_tags(cli, tags_of, method):
    output = cli(W10, SMALL, f"--method={method} --train_steps=1 --sample_length=6")
    assert output.out.split()[1] == ("table" if method == "fm_gan" else "table_least_squares")
    for row in ("always <unk>", "frequency", "word_fmd", "tensorboard"):
        assert row in output.out
    original = ["transforms/X_groundtruth_acc", "Y_reconstr_err", "generator_loss_X", "lr"]
    own = {"fm_gan": "marginal_error/plain", "ciphergan": "cycle_gan/discriminators/X_wass_penalty"}
    expected = {"accuracy/decipher", "deciphered", "key", own[method]}
    assert expected | {f"cycle_gan/{tag}" for tag in original} <= tags_of("run")


@pytest.mark.usefixtures("few_steps")
def test_hidden_halves_of_training_pairs_change_nothing(cli, train, moved):
    sizes = "--num_train=300 --num_test=9 --sample_length=8"
    cli("--task=decipher --mode=prepare_data --output_dir=data", sizes)
    shutil.copytree("data", "scrambled")
    rng = np.random.default_rng(0)
    with tf.io.TFRecordWriter("scrambled/data-train-1of1") as writer:
        for record in tf.data.TFRecordDataset("data/data-train-1of1").as_numpy_iterator():
            example = tf.train.Example.FromString(record)
            features = example.features.feature
            hidden = features["YX"[features["set"].int64_list.value[0]]].int64_list
            hidden.value[:] = rng.integers(1, 11, rng.integers(1, 20))
            writer.write(example.SerializeToString())
    weights = []
    for folder in ("data", "scrambled"):
        trainer, _ = train(f"--data_dir={folder} --train_steps=2", SMALL)
        weights.append({name: x.numpy() for name, x in trainer.variables.items()})
    np.testing.assert_equal(*weights)
    assert "generator/plain/logits" in moved(trainer)


@pytest.mark.usefixtures("few_steps")
def test_own_files_are_read_by_a_moved_run_in_a_new_process(cli, own_cipher):
    cli(own_cipher, "--method=word_fmd --test_cipher_file=secret --test_plain_file=truth")
    trained = metrics()
    assert trained["period"] == 2
    assert trained["accuracy"] > trained["frequency_accuracy"]
    shutil.move("run", "moved")
    Path("plain").unlink()
    cli("--task=decipher --mode=evaluate --output_dir=moved")
    assert metrics("moved") == trained
    lines = [*Path("secret").read_text().splitlines(), "", "never seen"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = cli.start("--task=decipher --mode=predict --output_dir=moved", text=True, **pipes)
    out, err = process.communicate("\n".join(lines))
    assert out.splitlines() == fm_gan_tf.load("moved").predict(lines)
    assert out.splitlines()[-2:] == ["", "<?> <?>"]
    assert err.count("\n") == 1 and "2 of" in err
    truth = Path("truth").read_text().split()
    assert np.mean(np.array(out.split()[:-2]) == truth) == pytest.approx(
        trained["accuracy"], abs=0.02
    )
    assert Path("moved/key.tsv").read_text().startswith("phase\tcipher\tplain\tcount\n0\tS")


@pytest.mark.parametrize("method", ["frequency", "word_fmd", "mle"])
@pytest.mark.usefixtures("few_steps")
def test_vocabularies_of_different_sizes_and_no_truth(cli, own_cipher, method):
    assert "Holding out" in cli(own_cipher, f"--method={method} --vocab_size=20").err
    assert "accuracy" not in metrics()
    assert 0 < metrics()["familiar_pairs"] <= 1


@pytest.mark.usefixtures("few_steps")
def test_characters_keep_their_spacing(cli):
    Path("plain").write_text("aaa bb c\n" * 5)
    Path("cipher").write_text("XXXYYZ\n" * 5)
    cli("--task=decipher --method=word_fmd --plain_file=plain --cipher_file=cipher --char_level")
    run = fm_gan_tf.load("runs/decipher-word_fmd")
    assert run.predict(["ZX  Y"]) == ["c a b"]
    assert run.predict(["ZX  Y"], detokenize=True) == ["ca  b"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cipher_file=gone", "--cipher_file: gone does not exist"),
        ("--max_table_size=100", "--max_table_size"),
        ("--period=200", "longer than every line"),
        ("--method=frequency --train_steps=5", "--train_steps has no effect"),
        ("--test_cipher_file=secret --test_plain_file=plain", "line for line"),
        ("--vigenere_key=12", "--vigenere_key has no effect"),
    ],
)
def test_mistakes_get_one_message_and_leave_no_run(cli, own_cipher, flags, message):
    assert message in cli.error(own_cipher, flags)
    assert not Path("run").exists()
