import json
import random
import types
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.generate.evaluation.start import Start
from fm_gan_tf.generate.evaluation.verdict import against_start
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.metrics.text_scores import TextScorer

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


def test_sample_files_get_a_verdict_with_no_flag():
    lines = demo.sentences(100, None, 1)
    muddled = [" ".join(line.split()[::-1]) for line in lines[:20]] * 5
    systems = {"good": lines, "bad": muddled, "twin": lines}
    verdict = str(fm_gan_tf.compare(systems, reference_text=REFERENCES)).split("\nVerdict\n")[1]
    assert "good beats bad." in verdict
    assert "no winner among good and twin" in verdict


def test_fmd_says_what_a_system_lacks_and_overproduces():
    def with_news(lines, topic):
        return lines + [f"{topic} match {n} was played in town {n % 9} ." for n in range(50)]

    references = with_news(demo.sentences(150, None, 0), "football")
    systems = {
        "whole": with_news(demo.sentences(150, None, 1), "football"),
        "narrow": demo.sentences(160, None, 2) + ["buy now !"] * 40,
    }
    report = fm_gan_tf.compare(systems, reference_text=references, fmd=True)
    lacks, overproduces = str(report).split("\nnarrow\n")[1].split("Samples that it overproduces:")
    assert "Words that it overuses: now, buy\n" in lacks
    assert "football" in lacks.splitlines()[0]
    assert lacks.count("    football match") == 3
    assert overproduces.startswith("\n    buy now !\n")
    assert "whole\n  Words that it lacks: none clearly" in str(report)
    assert "clearly ahead of narrow.\n  FMD cannot tell whole from real text." in str(report)
    assert "compare_map.png" in report.files


class Cooling:
    """A generator that repeats itself more as it cools. `noise` is its share of muddled lines."""

    model = types.SimpleNamespace(latent_size=0)

    def __init__(self, noise):
        self.noise = noise

    def sample(self, sampling):
        rng = random.Random(0)
        lines = demo.sentences(int(sampling.num_samples * sampling.temperature), None, 1)
        rows = [line.split() for line in lines]
        rows = [rng.sample(row, len(row)) if rng.random() < self.noise else row for row in rows]
        return [rows[n % len(rows)] for n in range(sampling.num_samples)]


def verdict_of(noise, count):
    test = [line.split() for line in demo.sentences(count, None, 0)]
    judge = TextScorer(test)
    judge.corpus = types.SimpleNamespace(test=test)
    start = Start(Cooling(0.4), judge, Sampling(count, temperature=1))
    samples = Cooling(noise).sample(Sampling(count, temperature=0.8))
    return start.verdict(samples, judge(samples))


@pytest.mark.parametrize(("noise", "verdict"), [(0, "better"), (0.4, "unclear"), (0.8, "worse")])
def test_a_gan_is_set_against_its_start_at_equal_diversity(noise, verdict):
    found = verdict_of(noise, 200)
    assert found["verdict"] == verdict
    assert 0.6 < found["matching_start_temperature"] < 0.95


def test_with_enough_samples_fmd_gives_a_verdict_too():
    assert "By FMD, it is nearer to real text" in against_start(verdict_of(0, 1000))


def test_a_gans_report_and_its_printed_run_end_with_the_verdict(stored):
    stored("generate_cooled", version=2)
    run = fm_gan_tf.load("generate_cooled")
    last_line = str(run.evaluate(num_samples=100)).splitlines()[-1]
    assert last_line.startswith("Verdict: at equal diversity, it is not clearly better")
    assert str(run).endswith(last_line)
    assert run.metrics["verdict"] == "unclear"
