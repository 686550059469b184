"""One file tells a reader what a run does."""

import dataclasses

import pytest

from fm_gan_tf.commands import TASKS
from fm_gan_tf.training.settings import LoopSettings

RECIPES = [recipe for rooms in TASKS.values() for room in rooms for recipe in room.recipes]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.module)
def test_a_recipes_file_lists_every_default_that_it_has(recipe):
    defaults = recipe.defaults()
    flags = {name: defaults.values[name] for name in defaults.flags}
    if isinstance(defaults, LoopSettings):
        assert flags == LoopSettings().values | recipe.written_defaults
    else:
        assert flags == recipe.written_defaults
    assert list(defaults.parts()) == [defaults]
    assert recipe.summary.endswith(".")


def another_value(flag, default):
    if flag.kind is bool:
        return not default
    if flag.kind is int:
        return (default or 0) + 2
    if flag.kind is float:
        return 0.5 * (default or 0.5)
    return next((choice for choice in flag.choices if choice != default), None)


@pytest.mark.parametrize(
    "command",
    [
        "--task=decipher",
        "--task=decipher --generator=table",
        "--task=decipher --architecture=ciphergan",
        "--task=generate",
        "--task=generate --relaxation=soft",
        "--task=generate --method=mle",
        "--task=generate --method=seqgan",
        "--task=style_transfer",
        "--task=style_transfer --architecture=autoencoder",
    ],
)
def test_no_flag_but_a_choosing_one_changes_another(config_of, command):
    choosing = {"generator", "critic", "architecture", "relaxation", "features", "latent_size"}
    usual = config_of(command)
    tried = 0
    for name, flag in usual.settings.flags.items():
        value = another_value(flag, usual.values[name])
        if name in choosing or value is None:
            continue
        try:
            changed = config_of(command, f"--{name}={value}")
        except ValueError:  # Some values do not go with the others.
            continue
        assert changed.values == usual.values | {name: value}
        assert changed.recipe == usual.recipe
        tried += 1
    assert tried > 15


def test_the_first_line_of_output_names_the_recipe(cli, stored):
    stored()
    said = cli("--task=decipher --method=frequency --corpus_file=short0.txt --period=1")
    assert said.out.startswith("Recipe: frequency (fm_gan_tf/decipher/recipes/frequency.py).")


def test_a_config_is_frozen(config_of):
    config = config_of("--task=decipher --adversarial_weight=3")
    assert config.settings.adversarial_weight == 3
    for owner, name in ((config, "method"), (config.settings, "train_steps")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(owner, name, 1)
