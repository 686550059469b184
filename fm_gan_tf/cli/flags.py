"""Reads the arguments. Every setting of every task is a flag."""

from collections.abc import Sequence
from typing import Any

from absl import flags

from fm_gan_tf.cli import flagfiles
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import FLAGS, Given, Options

_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}


def _read(arguments: Sequence[str]) -> dict[str, Any]:
    """Every flag defaults to None here, because its real default depends on the recipe."""
    values = flags.FlagValues()
    values.set_gnu_getopt()
    for name, flag in FLAGS.items():
        define = flags.DEFINE_multi_string if name == "vary" else _DEFINERS[flag.kind]
        define(name, None, flag.help, flag_values=values)
    try:
        _, *stray = values(["fm_gan_tf", *arguments])
    except flags.Error as error:
        raise UserError(str(error)) from None
    if stray:
        raise UserError(f"Unexpected argument {stray[0]!r}. Flags are written --name=value.")
    return {name: values[name].value for name in values if values[name].present}


def _varied(entries: Sequence[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for entry in entries:
        name, _, listed = map(str.strip, entry.lstrip("-").partition("="))
        if not listed:
            raise UserError(f"--vary={entry} lacks values. Write --vary=seed=0,1,2.")
        for text in filter(None, map(str.strip, listed.split(","))):
            varied.setdefault(name, []).extend(_read([f"--{name}={text}"]).values())
    return varied


def parse(arguments: Sequence[str]) -> Options:
    given = _read(list(flagfiles.expand(arguments)))
    entries = given.get("vary")
    if entries:
        given["vary"] = Given.of(_varied(entries), " ".join(entries))
    return Options(given)
