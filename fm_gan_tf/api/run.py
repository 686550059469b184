"""What the runs of all tasks have."""

import functools
import os
from typing import TYPE_CHECKING, Any, Self

from fm_gan_tf import storage
from fm_gan_tf.api.arguments import path_from
from fm_gan_tf.api.calling import checks_arguments, run_command, using_models
from fm_gan_tf.commands import TASKS, room_of
from fm_gan_tf.messages import Report, UserError, format_table, import_code
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder

if TYPE_CHECKING:
    import keras

Folder = str | os.PathLike[str]


class Run:
    """A trained model with its settings and scores. Each task's subclass adds `predict`."""

    def __init__(self, folder: Folder) -> None:
        # The path is absolute, so that the run still works after the caller changes directory.
        self.folder = storage.absolute(path_from(folder, "folder"))
        self._run = RunFolder.open(self.folder)
        self.task: str = self._run.config["task"]
        self.method: str = self._run.config["method"]
        if self.task not in TASKS:
            raise UserError(f"{self.folder} holds a run of an unknown task, {self.task!r}.")
        self._room = room_of(self.task, self.method)

    def __fspath__(self) -> str:
        return self.folder

    def __repr__(self) -> str:
        title = f"A {self.task} run of {self.method}, in {self.folder}"
        if not self._run.has_current_scores:
            return f"{title}\nIt has no scores yet. Call its evaluate()."
        metrics = self._run.metrics
        if metrics.get("solved") is False:
            title += "\nNot solved: much of its output may be wrong."
        rows = [["step", str(metrics["step"])]]
        for name in (*self._room.test_scores, *self._room.validation_scores):
            if metrics.get(name) is not None:
                rows.append([name, f"{metrics[name]:.4f}"])
        return f"{title}\n{format_table(rows)}"

    @property
    def settings(self) -> dict[str, Any]:
        return self._run.settings

    @property
    def metrics(self) -> dict[str, Any]:
        """What `metrics.json` holds. Weights that have no scores yet are evaluated first."""
        if not self._run.has_current_scores:
            return self.evaluate()[0]
        return self._run.metrics

    @functools.cached_property
    def predictor(self) -> Any:
        with using_models():
            return import_code(f"{self._room.package}.task:load")(self._run)

    @property
    def model(self) -> "keras.Model":
        with using_models():
            return self.predictor.model

    def train(self, **settings: Any) -> Self:
        """Trains on, as in `run.train(train_steps=5000)`, and returns the run."""
        run_command(settings, mode="train", output_dir=self.folder)
        self._reopen()
        return self

    def evaluate(self, **settings: Any) -> Report:
        """Scores the run again, as `--mode=evaluate` does. The report's one row is `metrics`."""
        report = run_command(settings, mode="evaluate", output_dir=self.folder)
        self._reopen()
        return Report(report.text, [self._run.read_json(METRICS_FILE)], report.files)

    @checks_arguments
    def export(self, export_dir: Folder, export_format: str = "keras") -> Report:
        """Writes the model in a new folder, for other programs."""
        settings = {
            "export_dir": path_from(export_dir, "export_dir"),
            "export_format": export_format,
        }
        return run_command(settings, mode="export", output_dir=self.folder)

    def _reopen(self) -> None:
        self._run = RunFolder.open(self.folder)
        vars(self).pop("predictor", None)
