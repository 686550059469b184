import importlib
from pathlib import Path

import pytest

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.main import parse
from fm_gan_tf.tasks.command import Command
from fm_gan_tf.tasks.decipher.plan import Plan
from fm_gan_tf.tasks.style_transfer.settings import JudgeSettings, Limits

FLAGFILES = sorted((Path(__file__).parent.parent / "flags").glob("*.cfg"))


@pytest.mark.parametrize("name", [path.stem for path in FLAGFILES])
def test_every_flag_of_a_shipped_file_is_used(name):
    options = parse([f"--flagfile={name}", "--batch_size=2"])
    task = options.take(Command).task
    if task == "decipher":
        Plan.from_options(options)
    else:
        settings = importlib.import_module(f"fm_gan_tf.tasks.{task}.settings")
        method = settings.METHODS[options.given.pop("method", "fm_gan")]
        shared = {"generate": [TextLimits], "style_transfer": [Limits, JudgeSettings]}[task]
        for group in (settings.NamedData, method.settings, *shared):
            options.take(group)
    assert options.given.keys() <= options.resolved.keys()
    assert options.resolved["batch_size"] == 2
