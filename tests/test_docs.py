import json
import re
import sys
import types
from pathlib import Path

import keras
import numpy as np

import fm_gan_tf
from fm_gan_tf.cli.help import full_help
from fm_gan_tf.language_modeling.settings import GENERATORS
from fm_gan_tf.tasks.generate.config import METHODS
from fm_gan_tf.tasks.generate.methods.settings import FeatureGanSettings
from fm_gan_tf.training.config import Method

ROOT = Path(__file__).parent.parent


def run_example(page, containing):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (example,) = (example for example in examples if containing in example)
    names = {"__name__": "example"}
    exec(example, names)
    return names


def test_the_examples_of_a_new_generator_and_a_new_critic_train_together(cli, monkeypatch):
    module = types.ModuleType("example")
    vars(module).update(run_example("architecture.md", "class GruModel"))
    vars(module).update(run_example("architecture.md", "class MeanGan"))
    monkeypatch.setitem(sys.modules, "example", module)
    monkeypatch.setitem(GENERATORS, "gru", "example:GruModel")
    monkeypatch.setitem(METHODS, "mean_gan", Method(FeatureGanSettings, "example:MeanGan"))
    command = (
        "--flagfile=generate_demo_fm_gan --method=mean_gan --generator=gru --num_layers=2 "
        "--hidden_size=24 --pretrain_steps=200 --critic_warmup_steps=1 --num_samples=100 "
        "--output_dir=run"
    )
    cli(command, "--train_steps=2")
    assert "Resuming from step 2" in cli(command, "--train_steps=3").err
    assert json.loads(Path("run/metrics.json").read_text())["bleu_4"] > 0.6
    model, ids = fm_gan_tf.load("run").model, np.array([[1, 5, 9]])
    model.save("gru.keras")
    np.testing.assert_array_equal(keras.saving.load_model("gru.keras")(ids), model(ids))


def test_critic_example_gives_a_distance():
    assert 0 < run_example("api.md", "FeatureCritic(")["distance"] < 1


def test_api_example_learns():
    names = run_example("api.md", "FeatureMoversDistance(")
    assert names["losses"][-1] < names["losses"][0] / 5


def test_every_flag_in_the_manual_exists():
    of_other_programs = {"help", "logdir", "parts", "data", "jobs", "runs", "force", "no"}
    known = set(re.findall(r"--(\w+)", full_help())) | of_other_programs
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        named = set(re.findall(r"(?<![\w-])--([a-z]\w+)", page.read_text()))
        assert {name for name in named - known if name.removeprefix("no") not in known} == set(), (
            page
        )
