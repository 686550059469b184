"""Runs that earlier releases wrote. Never remake a fixture: add a folder for a new format."""

import json
import os
from pathlib import Path

import keras
import numpy as np
import pytest

import fm_gan_tf
import fm_gan_tf.models
from fm_gan_tf.runs.migrations import FORMAT_VERSION
from fm_gan_tf.runs.tags import describe

pytestmark = pytest.mark.usefixtures("few_steps")

FIXTURES = Path(__file__).parent / "fixtures"
V1 = FIXTURES / "v1"
# Every GAN stores the same things to be scored by, so these stand for the others.
SCORED_GANS = {"generate", "generate_latent", "generate_leakgan", "generate_cooled"}
# The release of format 2 debiased and standardised the rewards of REINFORCE, for these runs too.
# These are the values that it computed.
SINCE_FORMAT_2 = {
    (1, "generate"): {"loss/generator/adversarial": 3.095728, "gradient_norm/generator": 2.75318},
    (1, "generate_textgan"): {
        "loss/generator/adversarial": 7.204973,
        "gradient_norm/generator": 2.265138,
    },
}


def every_run():
    for listing in sorted(FIXTURES.glob("v*/runs.json")):
        for name in json.loads(listing.read_text()):
            # bst reads its text through a pretrained translator.
            marks = [pytest.mark.slow] if name.endswith("bst") else []
            version = int(listing.parent.name[1:])
            yield pytest.param(version, name, marks=marks, id=f"{version}-{name}")


@pytest.fixture(scope="module")
def judge_dir(tmp_path_factory):
    return f"--judge_dir={tmp_path_factory.mktemp('judge')} --classifier_steps=1 --scoring_steps=1"


@pytest.mark.parametrize(("version", "name"), list(every_run()))
def test_a_stored_run_predicts_as_it_did_and_trains_on(
    cli, stored, scalars_of, tags_of, judge_dir, request, version, name
):
    if name.endswith("bst") and not os.environ.get("FM_GAN_TEST_HUB"):
        pytest.skip("FM_GAN_TEST_HUB is not set")
    if name.endswith("infill"):
        pytest.importorskip("keras_hub", reason="The pretrained extra is not installed.")
    run = stored(name, version=version)
    assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
    if version > 1 or "decipher" not in name:  # Those alone have no copy of their data.
        for text in Path().glob("*.txt"):
            text.unlink()
    if run["step"] is None:  # It takes no steps.
        cli(f"--output_dir={name}")
        assert fm_gan_tf.load(name).predict(**run["arguments"]) == run["predicted"]
        return
    is_gan = Path(name, "pretrained").exists()
    if (is_gan and name not in SCORED_GANS) or name.endswith("infill"):
        request.getfixturevalue("unscored")
    flags = f"--train_steps={run['step'] + 1} {judge_dir if 'style' in name else ''}"
    assert f"Resuming from step {run['step']}" in cli(f"--output_dir={name}", flags).err
    assert json.loads(Path(name, "config.json").read_text())["format_version"] == FORMAT_VERSION
    # The losses and gradients of that step are those that its own release computed.
    logged = scalars_of(name)
    expected = run.get("next_step", {}) | SINCE_FORMAT_2.get((version, name), {})
    assert {tag: logged[tag] for tag in expected} == pytest.approx(expected, rel=2e-3, abs=1e-5)
    assert [tag for tag in tags_of(name) if not (describe(tag) or "_hparams_" in tag)] == []


def test_a_bst_run_opens_without_its_translator(stored, weights_of):
    stored("style_transfer_bst", version=2)
    kept = [x for name, x in weights_of("style_transfer_bst").items() if name.startswith("kept:")]
    opened = fm_gan_tf.load("style_transfer_bst").model.get_weights()
    assert sorted(x.tobytes() for x in opened) == sorted(x.tobytes() for x in kept)


def test_a_pickle_in_a_run_is_refused_unopened(cli, stored):
    stored("decipher")
    np.savez("decipher/held_out.npz", planted=np.array([{}], object))
    assert "is damaged" in cli.error("--task=decipher --mode=evaluate --output_dir=decipher")


@pytest.mark.parametrize("name", ["generate_mle", "generate_fine_tuned"])
@pytest.mark.usefixtures("unscored")
def test_the_command_that_made_a_version_1_run_still_goes_on_with_it(cli, stored, name):
    run = stored(name)
    assert "Resuming" in cli(run["command"], f"--train_steps={run['step']}").err


def test_the_migration_gives_todays_names_and_the_old_codes_values(stored):
    stored("decipher_networks", "style_transfer", "generate_fine_tuned")
    cipher, style, tuned = (
        fm_gan_tf.Run(name).settings
        for name in ("decipher_networks", "style_transfer", "generate_fine_tuned")
    )
    assert (cipher["generator"], cipher["critic"], cipher["adversarial_weight"]) == (
        "ciphergan",
        "ciphergan",
        2,
    )
    assert not cipher.keys() & {"architecture", "fmd_weight"}
    assert (style["edit_search"], style["whole_lines"], tuned["tokenizer"]) == (
        False,
        True,
        "words",
    )


@pytest.mark.parametrize("name", [folder.name for folder in (V1 / "exports").iterdir()])
def test_a_version_1_export_gives_the_logits_that_it_gave(name):
    model = keras.saving.load_model(V1 / "exports" / name / "model.keras")
    expected = np.load(V1 / "exports" / name / "expected.npz")
    np.testing.assert_allclose(model(expected["ids"]), expected["logits"], atol=1e-4)
