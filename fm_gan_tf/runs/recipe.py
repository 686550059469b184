"""A recipe is one way to train, in one file: its `Settings`, with defaults, then its update."""

import ast
import dataclasses
import functools
import importlib.util
import pkgutil
from pathlib import Path
from typing import Any

from fm_gan_tf.messages import import_code


@dataclasses.dataclass(frozen=True)
class Recipe:
    """Names a recipe's module. Importing that brings in TensorFlow, so it waits until `load`."""

    module: str

    @classmethod
    def all_in(cls, package: str) -> list["Recipe"]:
        folders = importlib.import_module(package).__path__
        return [cls(f"{package}.{each.name}") for each in pkgutil.iter_modules(folders)]

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    @property
    def file(self) -> str:
        return self.module.replace(".", "/") + ".py"

    def load(self) -> Any:
        return import_code(self.module)

    def defaults(self) -> Any:
        return self.load().Settings()

    @property
    def summary(self) -> str:
        """The first line of its docstring."""
        return (ast.get_docstring(self._source) or "").partition("\n")[0]

    @property
    def written_defaults(self) -> dict[str, Any]:
        """The defaults of the flags that its file lists, read without importing it, for --help."""
        defaults = {}
        for node in self._source.body:
            if isinstance(node, ast.ClassDef) and node.name == "Settings":
                for field in node.body:
                    if isinstance(field, ast.AnnAssign) and isinstance(field.value, ast.Constant):
                        defaults[ast.unparse(field.target)] = field.value.value
        return defaults

    @functools.cached_property
    def _source(self) -> ast.Module:
        spec = importlib.util.find_spec(self.module)
        assert spec and spec.origin
        return ast.parse(Path(spec.origin).read_text("utf-8"))
