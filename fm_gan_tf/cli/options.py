"""The flags that the user gave, on their way into a config."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

Group = TypeVar("Group", bound=Settings)


class Options:
    """The flags that the user gave. A command takes the groups that it uses, then refuses
    whatever is left, so that no flag is silently ignored."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = dict(given)
        self.inherited: dict[str, Any] = {}  # from a run that the command goes on from
        self.resolved: dict[str, Any] = {}

    def take(self, group: type[Group], presets: Mapping[str, Any] | None = None) -> Group:
        """Resolves a group: flags win over `presets`, which win over its defaults."""
        settings = group.pick({**(presets or {}), **self.inherited, **self.given})
        self.resolved.update(dataclasses.asdict(settings))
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
