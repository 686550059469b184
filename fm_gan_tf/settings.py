"""Declares settings once, in frozen groups. Each is a flag, and a keyword in Python."""

import dataclasses
import math
import typing
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar

from fm_gan_tf.messages import UserError

Group = TypeVar("Group", bound="Settings")


class Given(str):
    """A setting that Python gave as an object, such as lines of text. A run stores its name."""

    value: Any

    @classmethod
    def of(cls, value: Any, name: str) -> Self:
        given = cls(name)
        given.value = value
        return given


@dataclasses.dataclass(frozen=True)
class Declaration:
    help: str  # empty for a constant
    choices: Collection[str] = ()
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    may_change: bool = False  # whether a run may resume with another value
    lasts: bool = True  # whether a run resumes with the value that it stored
    kinds: tuple[type, ...] = ()

    def check(self, name: str, value: Any) -> None:
        demand = None
        if value is None and type(None) in self.kinds:
            return
        kinds = (*self.kinds, int) if float in self.kinds else self.kinds
        if not issubclass(type(value), kinds) or (type(value) is bool) != (bool in kinds):
            demand = f"of type {self.kinds[0].__name__}"
        elif self.choices and value not in self.choices:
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
    """A field that is also a flag; `limits` are those of `Declaration`."""
    return dataclasses.field(default=default, metadata={"declared": Declaration(help, **limits)})


def constant(default: Any) -> Any:
    """A field that a method chooses, not a user. A run stores it, and resumes with it."""
    return setting(default, "")


@typing.dataclass_transform(frozen_default=True)
class Settings:
    """A group of settings, and of other groups. Names are flat across all of its parts.

    The first line of a subclass's docstring titles it in `--helpfull`.
    """

    declared: ClassVar[dict[str, Declaration]] = {}  # its own, not its parts'

    def __init_subclass__(cls, **shared: bool) -> None:
        """`shared` holds for each of its own settings, such as `may_change=True`."""
        fields = {name: x for name, x in vars(cls).items() if isinstance(x, dataclasses.Field)}
        cls.declared = cls.declared | {
            name: dataclasses.replace(
                field.metadata["declared"],
                kinds=typing.get_args(hint := cls.__annotations__[name]) or (hint,),
                **shared,
            )
            for name, field in fields.items()
        }
        dataclasses.dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        for name, declaration in self.declared.items():
            value = getattr(self, name)
            if hasattr(value, "dtype"):  # a number of NumPy's, which JSON cannot store
                object.__setattr__(self, name, value := value.tolist())
            declaration.check(name, value)
            if float in declaration.kinds and value is not None:
                object.__setattr__(self, name, float(value))

    def parts(self) -> Iterator["Settings"]:
        """Itself, and every group inside it."""
        yield self
        for value in vars(self).values():
            if isinstance(value, Settings):
                yield from value.parts()

    def part(self, kind: type[Group]) -> Group | None:
        return next((part for part in self.parts() if isinstance(part, kind)), None)

    @property
    def declarations(self) -> dict[str, Declaration]:
        return {name: each for part in self.parts() for name, each in part.declared.items()}

    @property
    def flags(self) -> dict[str, Declaration]:
        return {name: each for name, each in self.declarations.items() if each.help}

    @property
    def values(self) -> dict[str, Any]:
        return {name: getattr(part, name) for part in self.parts() for name in part.declared}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of `values` that belong to it."""
        fields = {
            n: x.updated(values) if isinstance(x, Settings) else x for n, x in vars(self).items()
        }
        return type(self)(**fields | {n: values[n] for n in self.declared if n in values})

    def but(self, **values: Any) -> Self:
        """The same settings with other defaults."""
        assert values.keys() <= self.declarations.keys(), values
        return self.updated(values)

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        return cls().updated(values)


class Options:
    """Resolves settings by the one rule: defaults, then the run's stored settings, then flags.

    A command takes the groups that it uses, then refuses whatever is left, so that no flag is
    silently ignored.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = dict(given)
        self.implied: dict[str, Any] = {}  # what a flag such as --architecture stands for
        self.stored: Mapping[str, Any] = {}
        self.resolved: dict[str, Any] = {}
        self.kept: dict[str, Any] = {}  # the stored values that took the place of defaults

    def take(self, defaults: Group, presets: Mapping[str, Any] | None = None) -> Group:
        """`presets` are other defaults, for this command."""
        lasting = (name for name, each in defaults.declarations.items() if each.lasts)
        stored = {name: self.stored[name] for name in lasting if name in self.stored}
        usual, flags = defaults.values | dict(presets or {}), self.implied | self.given
        settings = defaults.updated(usual | stored | flags)
        self.resolved |= settings.values
        unsaid = (name for name in defaults.flags if name in stored and name not in flags)
        self.kept |= {name: stored[name] for name in unsaid if stored[name] != usual[name]}
        return settings

    def value(self, name: str) -> Any:
        """A flag's value, or else the stored one, before its group is taken."""
        return self.given.get(name, self.stored.get(name))

    def any_given(self, *names: str) -> bool:
        return any(name in self.given for name in names)

    def source(self, **kinds: Collection[str]) -> str | None:
        """The first of `kinds` that one of its flags names: a given one, or else a stored one."""
        for known in (self.given, self.stored):
            for kind, flags in kinds.items():
                if any(known.get(flag) is not None for flag in flags):
                    return kind
        return None

    def refuse(self, names: Collection[str], context: str) -> None:
        unused = [f"--{name}" for name in names if name in self.given]
        if unused:
            verb = "has" if len(unused) == 1 else "have"
            raise UserError(f"{', '.join(unused)} {verb} no effect with {context}. See --help.")

    def refuse_rest(self, context: str) -> None:
        self.refuse([name for name in self.given if name not in self.resolved], context)
