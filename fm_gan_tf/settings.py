"""Declares settings once, as frozen dataclasses. The command line makes a flag of each.

A subclass changes an inherited default by plain assignment; help text and bounds carry over.
"""

import dataclasses
import math
import typing
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Self

from fm_gan_tf.messages import UserError

# Earlier names of settings. They stay as flags, and in every run's config.json.
ALIASES = {"fmd_weight": "adversarial_weight"}
# What --architecture stands for.
ARCHITECTURES = {
    "table": {"generator": "table", "critic": "windows"},
    "ciphergan": {"generator": "ciphergan", "critic": "ciphergan"},
}


@dataclasses.dataclass(frozen=True)
class Declaration:
    help: str
    choices: Collection[str] = ()
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    may_change: bool = False  # whether a run may resume with another value

    def check(self, name: str, value: Any) -> None:
        demand = None
        if self.choices and value not in self.choices:
            demand = "one of " + ", ".join(self.choices)
        elif isinstance(value, float) and not math.isfinite(value):
            demand = "a finite number"
        elif self.at_least is not None and value < self.at_least:
            demand = f"at least {self.at_least}"
        elif self.above is not None and value <= self.above:
            demand = f"above {self.above}"
        elif self.at_most is not None and value > self.at_most:
            demand = f"at most {self.at_most}"
        elif self.below is not None and value >= self.below:
            demand = f"below {self.below}"
        if demand:
            raise UserError(f"--{name} must be {demand}, not {value!r}.")


def setting(default: Any, help: str, **limits: Any) -> Any:
    """A dataclass field that is also a flag; `limits` are those of `Declaration`."""
    return dataclasses.field(default=default, metadata={"declared": Declaration(help, **limits)})


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings. The first line of a subclass's docstring titles it in `--help`."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            if getattr(self, name) is not None:
                declaration.check(name, getattr(self, name))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {
            field.name: field.metadata["declared"]
            for ancestor in reversed(cls.__mro__)
            if dataclasses.is_dataclass(ancestor)
            for field in dataclasses.fields(ancestor)
            if field.metadata
        }

    @classmethod
    def value_type(cls, name: str) -> type:
        """`object` stands for a number or a name."""
        hint = typing.get_type_hints(cls)[name]
        kinds = typing.get_args(hint) or (hint,)
        return object if {int, str} <= set(kinds) else kinds[0]

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Builds the group from those of `values` that belong to it. The others take their
        defaults, so a new setting's default must be what runs did before it existed."""
        names = (field.name for field in dataclasses.fields(cls))
        return cls(**{name: values[name] for name in names if name in values})


@dataclasses.dataclass(frozen=True)
class Config:
    """All that one mode needs: groups of settings, other configs, and any run that it reads."""

    def groups(self) -> Iterator[Settings]:
        for field in dataclasses.fields(self):
            if isinstance(value := getattr(self, field.name), Settings):
                yield value
            elif isinstance(value, Config):
                yield from value.groups()

    @property
    def values(self) -> dict[str, Any]:
        return {name: x for group in self.groups() for name, x in vars(group).items()}

    @property
    def fixed(self) -> dict[str, Any]:
        """The settings that a run cannot resume with another value of, and their defaults."""
        return {
            name: getattr(type(group), name)
            for group in self.groups()
            for name, declaration in group.declarations().items()
            if not declaration.may_change
        }
