from pathlib import Path

import pytest

from fm_gan_tf.cli.flags import parse
from fm_gan_tf.commands import Command

FLAGFILES = sorted((Path(__file__).parent.parent / "flags").glob("*.cfg"))


@pytest.mark.parametrize("name", [path.stem for path in FLAGFILES])
def test_every_flag_of_a_shipped_file_is_used(name):
    options = parse([f"--flagfile={name}", "--batch_size=2"])
    values = Command.of(options).training.values | {
        "architecture": options.given.get("architecture")
    }
    assert options.given.items() <= values.items()
