"""Names for weights that stay the same from one process to the next."""

import itertools
import re
from collections.abc import Iterable
from typing import Any


def named_weights(**groups: Iterable[Any]) -> dict[str, Any]:
    """The weights of groups of Keras layers, as `keyword/innermost layer/weight`.

    Keras numbers unnamed layers across the whole process. Here, like names are numbered in order.
    """
    named: dict[str, Any] = {}
    for prefix, layers in groups.items():
        for layer in layers:
            for weight in layer.weights:
                _add(named, prefix, weight)
    return named


def _add(named: dict[str, Any], prefix: str, weight: Any) -> None:
    layer, own_name = f"/{weight.path}".split("/")[-2:]
    stem = re.sub(r"_\d+$", "", layer)
    for repeat in itertools.count():
        numbered = f"{stem}_{repeat}" if repeat else stem
        if named.setdefault(f"{prefix}/{numbered}/{own_name}", weight) is weight:
            return
