"""Which recipe a command gets. Nothing is trained."""

import pytest
import tensorflow as tf

from fm_gan_tf.decipher.adversarial import rate_factor
from fm_gan_tf.decipher.config import ROOM
from fm_gan_tf.decipher.recipes import sentences
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.settings import LoopSettings, OptimizerSettings

CHOICES = {
    "grid": "--plan=smooth",
    "grid_exact": "",
    "grid_least_squares": "--method=ciphergan",
    "grid_discriminator": "--critic=ciphergan --window_length=8 --plan=smooth",
    "grid_discriminator_exact": "--critic=ciphergan --window_length=8",
    "grid_discriminator_least_squares": "--critic=ciphergan --window_length=8 --model=cycle_gan",
    "table": "--architecture=table",
    "table_least_squares": "--generator=table --method=ciphergan",
    "table_discriminator": "--generator=table --architecture=ciphergan",
    "table_discriminator_least_squares": "--generator=table --critic=ciphergan --method=ciphergan",
    "sentences": "--architecture=ciphergan",
    "sentences_least_squares": "--hparam_sets=vigenere_brown_vocab_200 --model=cycle_gan",
    "word_fmd": "--method=word_fmd",
    "frequency": "--method=frequency",
    "mle": "--method=mle",
}


@pytest.mark.parametrize("recipe", ROOM.recipes, ids=lambda recipe: recipe.name)
def test_each_recipe_can_be_chosen_and_lists_its_flags(config_of, recipe):
    config = config_of("--task=decipher", CHOICES[recipe.name])
    assert config.recipe == recipe
    inherited = config.settings.flags.keys() - recipe.written_defaults.keys()
    assert inherited <= LoopSettings().flags.keys() - {"train_steps", "eval_every"}
    assert not inherited & OptimizerSettings().flags.keys()


@pytest.mark.parametrize(
    "flags",
    [
        "--seed=3 --train_steps=9 --cipher=shift --vocab_size=10",
        "--rarity=0.5",
        "--period=3",
        "--adversarial_weight=0",
        "--learning_rate=0.01",
        "--batch_size=64",
        "--hidden_size=8",
        "--ipot_beta=1",
        "--window_length=3",
    ],
)
def test_other_flags_leave_the_recipe_alone(config_of, flags):
    assert config_of("--task=decipher", flags).recipe == config_of("--task=decipher").recipe


@pytest.mark.parametrize(
    "flags",
    [
        "--plain_file=a --cipher_file=b",
        "--data_dir=d",
        "--corpus_file=a",
        "--char_level",
        "--vocab_size=1000",
    ],
)
def test_the_table_is_the_default_on_any_but_the_included_data(config_of, flags):
    assert config_of("--task=decipher", flags).recipe.name == "table"


def test_the_tables_start_changes_no_other_setting(config_of):
    usual = config_of("--task=decipher --generator=table").settings
    uniform = config_of("--task=decipher --generator=table --init=uniform").settings
    assert uniform == usual.but(init="uniform")


@pytest.mark.parametrize(
    "flags",
    [
        "--init=uniform",
        "--keep_padding",
        "--plan=smooth --bag_size=2",
        "--method=ciphergan --pool_size=2",
    ],
)
def test_a_flag_that_the_grid_lacks_is_refused(cli, flags):
    message = cli.error("--task=decipher", flags)
    assert message.startswith(flags.split()[-1].split("=")[0] + " has no effect")
    assert "recipe is grid" in message


def test_a_set_of_hyperparameters_trains_as_ciphergan_does_only_on_sentences(config_of):
    on_sentences = config_of("--task=decipher --hparam_sets=simple_cipher").settings
    assert (on_sentences.hidden_size, on_sentences.cycle_weight) == (100, 100)
    on_windows = config_of("--task=decipher --hparam_sets=simple_cipher --critic=windows").settings
    assert (on_windows.hidden_size, on_windows.cycle_weight) == (100, 0.01)


def test_the_bare_command_resumes_a_table_run_as_a_table(config_of, stored):
    stored("decipher")
    command = ["--task=decipher", "--output_dir=decipher"]
    assert config_of(command).recipe.name == "table"
    assert config_of(command, "--overwrite_output").networks.generator == "ciphergan"


@pytest.mark.parametrize(
    ("scheme", "early", "late"),
    [("warmup_constant", 0.1, 1), ("lin", 0.75, 0.25), ("half_lin", 1, 0.5), ("constant", 1, 1)],
)
def test_each_schedule_follows_a_time_limit(scheme, early, late):
    settings = sentences.Settings(lr_scheme=scheme)
    for time_used, expected in ((0.25, early), (0.75, late)):
        clock = Clock(tf.constant(3), 100_000, time_used)
        assert float(rate_factor(settings, clock)) == pytest.approx(expected, rel=1e-4)
