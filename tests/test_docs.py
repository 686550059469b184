import re
from pathlib import Path

import keras
import numpy as np
import pytest

import fm_gan_tf
from fm_gan_tf.cli.help import full_help
from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.models.language_model import LstmModel

ROOT = Path(__file__).parent.parent


def find_example(page, containing):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (example,) = (example for example in examples if containing in example)
    return example


def run_example(page, containing):
    names = {"__name__": "example"}
    exec(find_example(page, containing), names)
    return names


def test_a_users_generator_and_critic_train_resume_and_open():
    gru = run_example("api.md", "class GruModel")["GruModel"]
    critic = run_example("api.md", "class MeanCritic")["MeanCritic"]
    small = {"hidden_size": 24, "num_layers": 2, "filters": 4, "num_samples": 100, "dropout": 0}
    steps = {"pretrain_steps": 150, "pretrain_learning_rate": 0.03, "critic_warmup_steps": 1}
    own = {"generator": gru, "critic": critic, "dataset": "demo", "jit_compile": False}
    fm_gan_tf.train("generate", output_dir="run", train_steps=2, **own, **small, **steps)
    run = fm_gan_tf.train(output_dir="run", train_steps=3)
    assert run.metrics["step"] == 3 and run.metrics["bleu_4"] > 0.5
    assert isinstance(run.model, gru) and run.settings["critic"] == "MeanCritic"
    run.model.save("gru.keras")
    ids = np.array([[1, 5, 9]])
    np.testing.assert_array_equal(keras.saving.load_model("gru.keras")(ids), run.model(ids))


@pytest.mark.usefixtures("few_steps", "unscored")
def test_a_critic_object_is_trained_in_place_and_its_layers_follow_mixed_precision(weights_of):
    class Extractor(keras.Layer):
        def __init__(self):
            super().__init__()
            self.dense = keras.layers.Dense(3)

        def call(self, sentences):
            return keras.ops.max(self.dense(sentences.vectors), 1)

    seen = []

    class Watched(LstmModel):
        def make_layers(self):
            super().make_layers()
            seen.append(keras.layers.Dense(1).compute_dtype)

    critic = FeatureCritic(Extractor())
    tiny = {"dataset": "demo", "hidden_size": 4, "jit_compile": False, "num_samples": 2}
    own = {"critic": critic, "generator": Watched, "mixed_precision": True}
    fm_gan_tf.train("generate", output_dir="run", pretrain_steps=0, train_steps=1, **own, **tiny)
    weights = weights_of("run")
    np.testing.assert_array_equal(weights["critic:dense:kernel"], critic.extractor.dense.kernel)
    assert weights["adam:critic:dense:kernel:v"].any() and seen[0] == "bfloat16"
    with pytest.raises(ValueError, match="give it as `critic`"):
        fm_gan_tf.train(output_dir="run", train_steps=2)


def test_an_objective_of_ones_own_learns_and_resumes_in_under_sixty_lines(capfd, tags_of):
    assert len(find_example("objectives.md", "class Ring").splitlines()) < 60
    names = run_example("objectives.md", "class Ring")
    assert np.abs(names["radii"] - 1).mean() < 0.1 and names["points"].std(0).min() > 0.5
    assert "loss/generator" in tags_of("runs/ring")
    assert run_example("objectives.md", "class Ring")["radii"].tolist() == names["radii"].tolist()
    assert "Resuming from step 400" in capfd.readouterr().err


def test_critic_example_gives_a_distance():
    assert 0 < run_example("api.md", "FeatureCritic(")["distance"] < 1


def test_api_example_learns():
    names = run_example("transport.md", "FeatureMoversDistance(")
    assert names["losses"][-1] < names["losses"][0] / 5


def test_every_flag_in_the_manual_exists():
    of_other_programs = {"help", "logdir", "parts", "data", "jobs", "runs", "force", "no"}
    known = set(re.findall(r"--(\w+)", full_help())) | of_other_programs
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        named = set(re.findall(r"(?<![\w-])--([a-z]\w+)", page.read_text()))
        assert {name for name in named - known if name.removeprefix("no") not in known} == set(), (
            page
        )
