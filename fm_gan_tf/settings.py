"""Declares settings once, as frozen dataclasses, and resolves them from flags.

A subclass changes an inherited default by plain assignment; help text and bounds carry over.
"""

import dataclasses
import math
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

from fm_gan_tf.messages import UserError


@dataclasses.dataclass(frozen=True)
class Declaration:
    help: str
    choices: Sequence[str] = ()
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
        hint = typing.get_type_hints(cls)[name]
        return (typing.get_args(hint) or (hint,))[0]

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Builds the group from those of `values` that belong to it."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})


Group = TypeVar("Group", bound=Settings)


class Options:
    """The flags that the user gave. A command takes the groups that it uses, then refuses
    whatever is left, so that no flag is silently ignored."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = dict(given)
        self.resolved: dict[str, Any] = {}
        self.fixed: set[str] = set()

    def take(self, group: type[Group], presets: Mapping[str, Any] | None = None) -> Group:
        """Resolves a group: flags win over `presets`, which win over its defaults."""
        settings = group.pick({**(presets or {}), **self.given})
        self.resolved.update(dataclasses.asdict(settings))
        self.fixed.update(name for name, d in group.declarations().items() if not d.may_change)
        return settings

    def any_given(self, *names: str) -> bool:
        return any(name in self.given for name in names)

    def refuse(self, names: Sequence[str], context: str) -> None:
        unused = [f"--{name}" for name in names if name in self.given]
        if unused:
            verb = "has" if len(unused) == 1 else "have"
            raise UserError(f"{', '.join(unused)} {verb} no effect with {context}. See --help.")

    def refuse_rest(self, context: str) -> None:
        self.refuse([name for name in self.given if name not in self.resolved], context)
