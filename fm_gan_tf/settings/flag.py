"""What a flag means and which values it takes, whatever its default is."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from fm_gan_tf.messages import UserError


@dataclasses.dataclass(frozen=True)
class Flag:
    name: str
    kind: type
    help: str
    choices: Sequence[str] = ()
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    may_change: bool = False  # Whether a run may resume with another value.
    lasts: bool = True  # Whether a run resumes with the value that it stored.

    def check(self, value: Any) -> None:
        demand = self._unmet_demand(value)
        if demand:
            raise UserError(f"--{self.name} must be {demand}, not {value!r}.")

    def _unmet_demand(self, value: Any) -> str | None:
        if not self._is_of_kind(value):
            return f"of type {self.kind.__name__}"
        if self.choices and value not in self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(value, float) and not math.isfinite(value):
            return "a finite number"
        if self.at_least is not None and value < self.at_least:
            return f"at least {self.at_least}"
        if self.above is not None and value <= self.above:
            return f"above {self.above}"
        if self.at_most is not None and value > self.at_most:
            return f"at most {self.at_most}"
        if self.below is not None and value >= self.below:
            return f"below {self.below}"
        return None

    def _is_of_kind(self, value: Any) -> bool:
        if isinstance(value, bool):  # To Python, True is also an int.
            return self.kind is bool
        if self.kind is float:
            return isinstance(value, int | float)
        return isinstance(value, self.kind)
