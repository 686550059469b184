from pathlib import Path

import pytest

from fm_gan_tf.main import parse
from fm_gan_tf.tasks.command import Command
from fm_gan_tf.tasks.decipher.plan import Plan
from fm_gan_tf.tasks.generate.settings import METHODS, NamedData

FLAGFILES = sorted((Path(__file__).parent.parent / "flags").glob("*.cfg"))


@pytest.mark.parametrize("name", [path.stem for path in FLAGFILES])
def test_every_flag_of_a_shipped_file_is_used(name):
    options = parse([f"--flagfile={name}", "--batch_size=2"])
    if options.take(Command).task == "decipher":
        Plan.from_options(options)
    else:
        options.take(NamedData)
        options.take(METHODS[options.given.pop("method", "fm_gan")].settings)
    assert options.given.keys() <= options.resolved.keys()
    assert options.resolved["batch_size"] == 2
