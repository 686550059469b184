"""The folder that holds one run."""

import contextlib
import dataclasses
import io
import json
import os
import re
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from etils import epath

from fm_gan_tf import privacy, storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs import migrations, overwriting, run_files
from fm_gan_tf.runs.migrations import FORMAT_VERSION
from fm_gan_tf.runs.run_files import CONFIG

METRICS_FILE = "metrics.json"
VOCABULARY_FILE = "vocabulary.json"
_DIGESTS_FILE = f"{storage.OUR_PREFIX}digests.json"  # Of the results that a user may edit.
_RUNS_NAMED = 12


class DamagedConfig(UserError):
    pass


def to_json(content: Any) -> bytes:
    text = json.dumps(content, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # A path may hold undecodable bytes.


@dataclasses.dataclass(frozen=True)
class RunFolder:
    root: epath.Path  # As the user knows it.
    config: dict[str, Any]
    writable: bool = True  # Of several workers, only the chief's is.
    overwrites: bool = False
    damaged: set[int] = dataclasses.field(default_factory=set)  # Checkpoints already reported.

    @classmethod
    def open(cls, folder: str, task: str | None = None, flag: str = "output_dir") -> "RunFolder":
        root = storage.path_of(folder)
        run = cls(root, {}, overwrites=overwriting.is_ready(root))
        if not run_files.is_run(run.path) or not (run.path / CONFIG).exists():
            raise UserError(f"--{flag}: {folder} holds no run. {_other_runs(root)}")
        try:
            run.config.update(json.loads((run.path / CONFIG).read_bytes()))
            version = run.config["format_version"]
            found = run.config["task"]
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedConfig(
                f"{run.path / CONFIG} is damaged ({error}). Restore it, or train again with "
                "--overwrite_output."
            ) from None
        if version > FORMAT_VERSION:
            raise UserError(
                f"{folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade fm_gan_tf."
            )
        if task not in (None, found):
            raise UserError(f"--{flag}: {folder} holds a {found} run, not {task}.")
        migrations.upgrade_config(run.config, run.path)
        privacy.keep_as_private_as(run.path / CONFIG)
        return run

    @property
    def path(self) -> epath.Path:
        """Where its files are now: in `root`, unless the run that it overwrites still is."""
        successor = self.root / overwriting.SUCCESSOR
        return successor if self.overwrites and successor.exists() else self.root

    @property
    def settings(self) -> dict[str, Any]:
        return self.config["settings"]

    @property
    def metrics(self) -> dict[str, Any]:
        if not (self.path / METRICS_FILE).exists():
            raise UserError(f"{self.root} has no scores yet. Run --mode=evaluate on it.")
        metrics = self.read_json(METRICS_FILE)
        if not self.has_current_scores:
            raise UserError(
                f"{self.root} has trained on since it was scored. Run --mode=evaluate on it."
            )
        return metrics

    @property
    def has_current_scores(self) -> bool:
        return self.stands_at(storage.json_in(self.path / METRICS_FILE).get("step"))

    def stands_at(self, step: int | None) -> bool:
        """Whether that is the step of its last checkpoint that is not known to be damaged."""
        steps = run_files.checkpoint_steps(self.path)
        whole = [each for each in steps if each not in self.damaged]
        return bool(whole) and step == whole[0]

    def note_if_unfinished(self) -> None:
        steps = run_files.checkpoint_steps(self.path)
        planned = self.settings.get("train_steps", 0)
        if self.config["unfinished"] and steps and steps[0] < planned:
            note(
                f"Warning: {self.root} is unfinished: it stopped at step {steps[0]:,} of "
                f"{planned:,}. To resume it, give --output_dir and no other flag."
            )

    def note_if_unsolved(self) -> None:
        if self.has_current_scores and self.metrics.get("solved") is False:
            note("Warning: this run did not solve its cipher, so much of the output may be wrong.")

    def protect(self, flag: str) -> None:
        """Makes the run an input of this command, which then cannot overwrite it."""
        for name in run_files.owned(self.path):
            privacy.protect(self.path / name, flag)

    def _read(self, name: str) -> bytes:
        if not (self.path / name).exists():
            raise UserError(f"{self.path / name} is missing.")
        return (self.path / name).read_bytes()

    def read_rows(self, name: str) -> list[list[str]]:
        try:
            return [line.split() for line in self._read(name).decode().split("\n")[:-1]]
        except UnicodeError as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def read_json(self, name: str) -> Any:
        content = self._read(name)
        try:
            return json.loads(content)
        except ValueError as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def read_arrays(self, name: str) -> dict[str, np.ndarray]:
        content = io.BytesIO(self._read(name))
        try:
            arrays = dict(np.load(content, allow_pickle=False))
            return migrations.upgrade_arrays(name, arrays)
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def files(self) -> set[str]:
        return run_files.listed(self.path)

    def has(self, name: str) -> bool:
        """Whether the run wrote this file, or inner run, and it is still there."""
        return name in self.files() and (self.path / name).exists()

    def record(self, names: Iterable[str]) -> None:
        """Lists files as the run's own."""
        listed = self.files()
        if self.writable and not listed.issuperset(names):
            run_files.store(self.path, listed.union(names))

    def claim(self, names: Iterable[str]) -> None:
        """Lists files that are about to be written, unless one of the user's is in the way."""
        overwriting.check_unoccupied(self.path, set(names), self.files())
        self.record(names)

    def write_all(self, files: Mapping[str, storage.Content]) -> None:
        if self.writable:
            self.claim(files.keys())
            storage.write_all({self.path / name: content for name, content in files.items()})

    def write(self, name: str, content: storage.Content) -> None:
        self.write_all({name: content})

    def write_unless_edited(self, name: str, content: storage.Content) -> bool:
        """For a result that a user may edit. The new one then goes beside it, and this is False."""
        digests = storage.json_in(self.path / _DIGESTS_FILE)
        if self._is_edited(name, digests.get(name), content):
            stem, ending = os.path.splitext(name)
            beside = f"{stem}.new{ending}"
            self.write_unless_edited(beside, content)
            note(f"{self.path / name} may have been edited, so it is kept. See {beside}.")
            return False
        digests[name] = storage.digest(content)
        self.write_all({name: content, _DIGESTS_FILE: to_json(digests)})
        return True

    def _is_edited(self, name: str, written: str | None, content: storage.Content) -> bool:
        if not self.has(name):
            return False
        found = storage.digest(self._read(name))
        if written is not None:
            return found not in (written, storage.digest(content))
        # With no record of the file, the same weights should give the same result.
        return self.has_current_scores and found != storage.digest(content)

    def write_arrays(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        self.write(name, packed.getvalue())

    def write_json(self, name: str, content: Any) -> None:
        self.write(name, to_json(content))

    def remove(self, names: Iterable[str]) -> None:
        """Deletes those of `names` that the run wrote."""
        listed = self.files()
        ours = listed.intersection(names)
        if ours:
            storage.remove(self.path, ours)
            run_files.store(self.path, listed - ours)

    def inner_folder(self, name: str) -> str:
        """The folder of a run that is part of this one."""
        self.record([f"{name}/"])
        return str(self.path / name)

    def take_over(self) -> None:
        """Replaces the run that this one overwrites, if that is still there."""
        if self.writable and self.path != self.root:
            overwriting.commit(self.root)


def _other_runs(missing: epath.Path) -> str:
    """Names the runs inside that folder, beside it, and in runs/."""
    found: list[epath.Path] = []
    for parent in dict.fromkeys((missing, missing.parent, epath.Path("runs"))):
        with contextlib.suppress(OSError):
            found += filter(run_files.is_run, (parent / n for n in storage.names_in(parent)))
    # Scoring models, which have a hash in their names, are the program's own.
    names = [str(path) for path in found if not re.search(r"-[0-9a-f]{12}$", path.name)]
    if not names:
        return "Train one first."
    listed = ", ".join(names[:_RUNS_NAMED])
    if len(names) > _RUNS_NAMED:
        listed += f", and {len(names) - _RUNS_NAMED} more"
    return f"These folders do: {listed}."


def check_outside_runs(output: str, flag: str) -> None:
    """Refuses an output that is one of a run's own files."""
    path = storage.path_of(output)
    names = (os.path.abspath(path), os.path.realpath(path)) if storage.is_local(path) else [path]
    for file in map(epath.Path, names):
        for folder in filter(run_files.is_run, list(file.parents)[:4]):
            name = file.relative_to(folder).as_posix()
            if name in run_files.owned(folder) or name.startswith(storage.OUR_PREFIX):
                raise UserError(f"--{flag}: {output} is a file of the run in {folder}.")
