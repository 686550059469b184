"""Reads the arguments. Every setting of every task is a flag."""

import functools
from collections.abc import Sequence
from typing import Any

from absl import flags

from fm_gan_tf.cli import decipher, flagfiles, generate, style_transfer
from fm_gan_tf.cli.common import Command, Output
from fm_gan_tf.cli.options import Options
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import ALIASES, Settings
from fm_gan_tf.training.config import ExportSettings, PredictFiles
from fm_gan_tf.training.settings import DeviceSettings, RunSettings

TASK_OF = {
    "decipher": decipher.TASK,
    "generate": generate.TASK,
    "style_transfer": style_transfer.TASK,
}
COMMON: Sequence[type[Settings]] = (
    Command,
    Output,
    RunSettings,
    PredictFiles,
    ExportSettings,
    TextReader,
    DeviceSettings,
)


class _NumberOrName(flags.ArgumentParser):
    def parse(self, argument: str) -> int | str:
        try:
            return int(argument)
        except ValueError:
            return argument


_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    object: functools.partial(flags.DEFINE, _NumberOrName()),
}


def _define_flags() -> flags.FlagValues:
    """Every flag defaults to None here, because its real default depends on the method."""
    values = flags.FlagValues()
    values.set_gnu_getopt()
    for group in (*COMMON, *(group for task in TASK_OF.values() for group in task.groups)):
        for name, declaration in group.declarations().items():
            if name not in values:
                _DEFINERS[group.value_type(name)](name, None, declaration.help, flag_values=values)
    for old, new in ALIASES.items():
        flags.DEFINE_alias(old, new, values)
    return values


def parse(arguments: Sequence[str]) -> Options:
    values = _define_flags()
    try:
        _, *stray = values(["fm_gan_tf", *flagfiles.expand(arguments)])
    except flags.Error as error:
        raise UserError(str(error)) from None
    if stray:
        raise UserError(f"Unexpected argument {stray[0]!r}. Flags are written --name=value.")
    given = (name for name in values if values[name].present and name not in ALIASES)
    return Options({name: values[name].value for name in given})
