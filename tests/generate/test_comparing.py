import json
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo

pytestmark = pytest.mark.usefixtures("few_steps")
REFERENCES = demo.sentences(100, None, 0)


def plant_sweep(run, step, temperatures=(0.6, 1.0)):
    """As --mode=sweep writes it, without the time that sampling takes."""
    Path(run, "sweep").mkdir(exist_ok=True)
    for seed, temperature in enumerate(temperatures):
        text = "".join(line + "\n" for line in demo.sentences(20, None, seed))
        Path(run, f"sweep/samples-temperature-{temperature}.txt").write_text(text)
    curves = {"temperature": [{"temperature": value} for value in temperatures]}
    Path(run, "sweep/sweep.json").write_text(json.dumps({"step": step, "curves": curves}))


def test_a_sweep_of_earlier_weights_is_refused(cli, stored):
    stored("generate_cooled", version=2)
    plant_sweep("generate_cooled", step=2)
    error = cli.error("--task=generate --mode=compare --inputs=generate_cooled")
    assert "Run --mode=sweep --output_dir=generate_cooled again" in error


@pytest.mark.parametrize(
    ("run", "flags"),
    [
        ("generate", "--task=generate --mode=compare"),
        ("generate", "--task=generate --mode=rating_sheet"),
        ("decipher_table", "--task=decipher --mode=compare"),
        ("style_transfer", "--task=style_transfer --mode=compare"),
    ],
)
def test_scores_of_earlier_weights_are_refused_in_every_task(cli, stored, run, flags):
    """Training that is stopped leaves the scores of its last evaluation."""
    stored(run, version=2)
    metrics = Path(run, "metrics.json")
    metrics.write_text(json.dumps(json.loads(metrics.read_text()) | {"step": 1}))
    assert "Run --mode=evaluate" in cli.error(flags, f"--inputs={run}")


def test_a_curve_is_shown_at_the_temperature_that_its_run_was_trained_for(stored):
    stored("generate_cooled", version=2)
    plant_sweep("generate_cooled", step=3)
    assert "ours at 0.6 " in str(fm_gan_tf.compare({"ours": "generate_cooled"}))


def test_a_longer_file_is_not_taken_for_a_less_diverse_one():
    lines = demo.sentences(1500, None, 1)
    few, many = fm_gan_tf.compare({"few": lines[:100], "many": lines}, reference_text=REFERENCES)
    assert few["num_samples"] == many["num_samples"] == 100
    assert many["self_bleu_4"] == pytest.approx(few["self_bleu_4"], abs=0.06)


def test_each_run_is_checked_for_copies_of_its_own_text(stored):
    stored("generate", "generate_cooled", version=2)
    own = "".join(f"line number {n} of this text\n" for n in range(5))
    for name in ("data/train.txt", "samples.txt"):
        Path("generate_cooled", name).write_text(own)
    report = fm_gan_tf.compare({"first": "generate", "copier": "generate_cooled"})
    assert report[1]["copied"] == 1


def test_a_comparison_leaves_no_plot_of_an_earlier_one(cli):
    Path("text").write_text("\n".join(REFERENCES))
    command = "--task=generate --mode=compare --inputs=text --reference_file=text --output_dir=out"
    cli(command, "--bleu_order=2")
    cli(command, "--bleu_order=3")
    assert [path.name for path in Path("out").glob("*.png")] == ["compare_bleu_3.png"]
