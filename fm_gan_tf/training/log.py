"""Where an evaluation sends what it finds."""

from collections.abc import Iterable, Mapping
from typing import Any


class Log:
    """This one keeps nothing. The `TensorBoard` callback puts one in its place that does."""

    def scalars(self, values: Mapping[str, Any], step: int) -> None:
        pass

    def text(self, tag: str, lines: Iterable[str], step: int) -> None:
        pass

    def image(self, tag: str, png: bytes, step: int) -> None:
        pass

    def beside(self, name: str) -> "Log":
        """One for a baseline, whose curves are drawn in the same charts."""
        return self

    def close(self) -> None:
        pass
