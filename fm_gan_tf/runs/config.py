"""What the modes that every task has are given."""

import dataclasses
from typing import Any

from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Settings
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """A training command. A task's subclass adds its groups of settings, which the run stores."""

    task: str
    method: str
    output_dir: str
    settings: Settings  # The recipe's.
    recipe: Recipe | None = None  # The small models that serve a run, such as judges, have none.
    run: RunSettings = dataclasses.field(default_factory=RunSettings)
    devices: DeviceSettings | None = None  # None if the recipe takes no gradient steps.
    stored: RunFolder | None = None  # The run whose settings this command goes on with.
    resumed: RunFolder | None = None  # The same run, if its last stage has a checkpoint.
    names_data: bool = True  # If no flag does, a stored run trains on its own copy.
    skips_finished: bool = False  # Whether a finished run keeps the scores that it has.
    in_budget: bool = True  # For a stage: whether its time counts toward --train_minutes.

    def _groups(self) -> list[Settings]:
        return [value for value in vars(self).values() if isinstance(value, Settings)]

    @property
    def values(self) -> dict[str, Any]:
        values = {"task": self.task, "method": self.method, "output_dir": self.output_dir}
        for group in self._groups():
            values |= group.values
        return values

    @property
    def fixed(self) -> list[str]:
        """The settings that a run cannot resume with other values of."""
        fixed = []
        for group in self._groups():
            flags = group.flags
            for name in group.values:
                if name not in flags or not flags[name].may_change:
                    fixed.append(name)
        return fixed

    @property
    def headline(self) -> str:
        """The first line that a training command prints."""
        assert self.recipe
        return f"Recipe: {self.recipe.name} ({self.recipe.file}). {self.recipe.summary}"


class PredictFiles(Settings):
    """--mode=predict"""

    input_file: str = "-"
    output_file: str = "-"
    detokenize: bool = False


class ExportSettings(Settings):
    """--mode=export"""

    export_dir: str = ""
    export_format: str = "keras"
