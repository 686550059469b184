"""Frozen groups of settings. A field has the name of a flag, and gives that flag's default."""

import dataclasses
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, Self, TypeVar

from fm_gan_tf.settings.catalog import FLAGS
from fm_gan_tf.settings.flag import Flag

Value = TypeVar("Value")
_PLAIN_TYPES = (bool, int, float, str)


class Given(str):
    """A setting that Python gave as an object, such as lines of text. A run stores its name."""

    value: Any

    @classmethod
    def of(cls, value: Any, name: str) -> Self:
        given = cls(name)
        given.value = value
        return given


def constant(default: Value) -> Value:
    """A field that a recipe chooses, and a user cannot. A run stores it, and resumes with it."""
    return dataclasses.field(default=default, metadata={"is_constant": True})


@dataclasses.dataclass(frozen=True)
class _Field:
    flag: Flag
    may_be_none: bool
    is_constant: bool


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        return typing.get_args(annotation)
    return (annotation,)


def _describe(field: dataclasses.Field) -> _Field | None:
    """None for a field that holds another group."""
    kind, *others = _alternatives(field.type)
    choices: tuple[str, ...] = ()
    if typing.get_origin(kind) is Literal:
        choices = typing.get_args(kind)
        kind = str
    if kind not in _PLAIN_TYPES:
        return None
    is_constant = field.metadata.get("is_constant", False)
    if is_constant:
        flag = Flag(field.name, kind, help="")
    elif field.name in FLAGS and FLAGS[field.name].kind is kind:
        flag = FLAGS[field.name]
    else:
        raise TypeError(f"The catalog has no {kind.__name__} flag named {field.name}.")
    if choices:
        flag = dataclasses.replace(flag, choices=choices)
    return _Field(flag, type(None) in others, is_constant)


@typing.dataclass_transform(frozen_default=True)
class Settings:
    """A group of settings, which may hold other groups. Names are flat across all of its parts.

    A `Literal` annotation lists the choices that a flag has in this group. The first line of a
    subclass's docstring is its title in `--helpfull`.
    """

    _fields: ClassVar[dict[str, _Field]] = {}

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True)(cls)
        cls._fields = {}
        for field in dataclasses.fields(cls):  # type: ignore[arg-type]
            described = _describe(field)
            if described:
                cls._fields[field.name] = described

    def __post_init__(self) -> None:
        for name, field in self._fields.items():
            value = getattr(self, name)
            if value is None and field.may_be_none:
                continue
            if hasattr(value, "dtype"):  # JSON cannot store NumPy's numbers.
                value = value.tolist()
            field.flag.check(value)
            if field.flag.kind is float:
                value = float(value)
            object.__setattr__(self, name, value)
        self.check()

    def check(self) -> None:
        """A subclass raises `UserError` here if its values do not go together."""

    @classmethod
    def own_flags(cls) -> dict[str, Flag]:
        """The flags among its fields, without those of the groups inside it."""
        return {name: field.flag for name, field in cls._fields.items() if not field.is_constant}

    def parts(self) -> Iterator["Settings"]:
        """Itself, and every group inside it."""
        yield self
        for value in vars(self).values():
            if isinstance(value, Settings):
                yield from value.parts()

    @property
    def flags(self) -> dict[str, Flag]:
        flags: dict[str, Flag] = {}
        for part in self.parts():
            flags |= part.own_flags()
        return flags

    @property
    def values(self) -> dict[str, Any]:
        """Of every flag and constant."""
        return {name: getattr(part, name) for part in self.parts() for name in part._fields}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of `values` that belong to it."""
        fields = {}
        for name, value in vars(self).items():
            if isinstance(value, Settings):
                fields[name] = value.updated(values)
            elif name in self._fields:
                fields[name] = values.get(name, value)
            else:
                fields[name] = value
        return type(self)(**fields)

    def but(self, **values: Any) -> Self:
        """A copy with these values, all of which must belong to it."""
        assert values.keys() <= self.values.keys(), values
        return self.updated(values)

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """The defaults, updated with those of `values` that belong to it."""
        return cls().updated(values)
