"""The flags of the first release: their types, choices, and defaults under each command."""

import json
from pathlib import Path

import pytest

from fm_gan_tf import tasks
from fm_gan_tf.main import parse
from fm_gan_tf.settings import Options

RELEASED = json.loads((Path(__file__).parent / "fixtures" / "v1" / "flags.json").read_text())
SAMPLES = {"bool": True, "int": 7, "float": 0.5, "string": "text"}


def test_every_flag_is_still_read_as_its_type():
    assert len(RELEASED["types"]) == 167
    for name, kind in RELEASED["types"].items():
        (value,) = parse([f"--{name}={SAMPLES[kind]}"]).given.values()
        assert (value, type(value)) == (SAMPLES[kind], type(SAMPLES[kind])), name


@pytest.mark.parametrize("command", RELEASED["defaults"])
def test_defaults_are_as_released(monkeypatch, command):
    def stop(*_):
        raise InterruptedError

    monkeypatch.setattr(Options, "refuse_rest", stop)
    options = parse(command.split())
    with pytest.raises(InterruptedError):
        tasks.find_mode(options)(options)
    assert RELEASED["defaults"][command].items() <= options.resolved.items()
