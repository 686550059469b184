"""The one rule for settings: the defaults, then the run's stored settings, then the flags."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings.catalog import FLAGS
from fm_gan_tf.settings.groups import Settings

Group = TypeVar("Group", bound=Settings)


class Options:
    """The flags of one command.

    A command takes the groups that it uses, and then refuses whatever is left, so that no flag is
    silently ignored.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = dict(given)
        self.stored: dict[str, Any] = {}  # The settings of the run that the command goes on with.
        self.resolved: dict[str, Any] = {}  # Every value that has been taken.
        self.kept: dict[str, Any] = {}  # The stored values that took the place of defaults.
        self._taken: set[str] = set()

    def take(self, defaults: Group) -> Group:
        values = defaults.values
        flags = defaults.flags
        for name, default in list(values.items()):
            if name in flags and name in self.given:
                values[name] = self.given[name]
            elif name in self.stored and (name not in flags or FLAGS[name].lasts):
                values[name] = self.stored[name]
                if name in flags and self.stored[name] != default:
                    self.kept[name] = self.stored[name]
        settings = defaults.updated(values)
        self.resolved |= settings.values
        self._taken.update(flags)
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

    def accept(self, *names: str) -> None:
        """Counts these flags as used, though no group holds them."""
        self._taken.update(names)

    def refuse(self, names: Collection[str], context: str) -> None:
        unused = [f"--{name}" for name in names if name in self.given]
        if unused:
            verb = "has" if len(unused) == 1 else "have"
            raise UserError(f"{', '.join(unused)} {verb} no effect with {context}. See --help.")

    def refuse_rest(self, context: str) -> None:
        self.refuse([name for name in self.given if name not in self._taken], context)
