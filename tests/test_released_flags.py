"""The flags of the first release: their types, choices, and defaults under each command."""

import json
from pathlib import Path

import pytest

from fm_gan_tf.cli.flags import COMMON, TASK_OF, parse
from fm_gan_tf.cli.program import configure
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import ALIASES

RELEASED = json.loads((Path(__file__).parent / "fixtures" / "v1" / "flags.json").read_text())
SAMPLES = {"bool": True, "int": 7, "float": 0.5, "string": "text"}


def test_every_flag_is_still_read_as_its_type():
    assert len(RELEASED["types"]) == 167
    for name, kind in RELEASED["types"].items():
        (value,) = parse([f"--{name}={SAMPLES[kind]}"]).given.values()
        assert (value, type(value)) == (SAMPLES[kind], type(SAMPLES[kind])), name


@pytest.mark.parametrize("command", RELEASED["defaults"])
def test_defaults_are_as_released(command):
    upgraded = command.endswith(("decipher --method=ciphergan", "--init=uniform"))  # CHANGELOG.md
    options = parse([*command.split(), *["--generator=table"] * upgraded])
    try:
        values = configure(options)[1].values
    except UserError as error:
        assert "holds no run" in str(error)
        values = {}
    values = options.resolved | values
    for name, default in RELEASED["defaults"][command].items():
        assert values[ALIASES.get(name, name)] == default, name


def test_every_choice_is_still_offered():
    groups = [*COMMON, *(group for task in TASK_OF.values() for group in task.groups)]
    for name, choices in RELEASED["choices"].items():
        declared = (group.declarations().get(name) for group in groups)
        assert set(choices) <= {choice for each in declared if each for choice in each.choices}
