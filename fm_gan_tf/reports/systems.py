"""The systems that --inputs names, and the end of every report that compares them."""

import re
from collections.abc import Mapping

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data.text_column import PACKED
from fm_gan_tf.data.text_files import split_paths
from fm_gan_tf.messages import Report, UserError, format_table, import_code
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.settings import Given, Options, Settings


class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = None
    output_dir: str | None = "runs/comparison"

    def finish(self, report: Report, runs: Mapping[str, RunFolder], verdict: str = "") -> Report:
        """Adds the settings in which the runs differ, and writes the report's files."""
        differences = _differences(runs)
        if differences:
            report.text += "\n\n" + format_table([["setting", *runs], *differences])
        ending = f"\n\n{verdict}" if verdict else ""
        report.files["compare.txt"] = report.text + ending + "\n"
        if self.output_dir:
            storage.write_report(self.output_dir, report.files)
            storage.remove_outdated_reports(self.output_dir, "compare", report.files)
            report.text += f"\n\nThe plots and compare.csv are in {self.output_dir}."
        report.text += ending
        return report


def _differences(runs: Mapping[str, RunFolder]) -> list[list[str]]:
    """A row for each setting that two of the runs have other values of."""
    stored = []
    every_name: dict[str, object] = {}
    for run in runs.values():
        stored.append({"method": run.config["method"]} | run.settings)
        every_name |= stored[-1]
    rows = []
    for name in every_name:
        values = {settings[name] for settings in stored if name in settings}
        if len(values) > 1 and name not in ("output_dir", "overwrite_output"):
            cells = [str(settings.get(name, "")) for settings in stored]
            rows.append([f"--{name}", *cells])
    return rows


def named_systems(options: Options, reserved: str = "") -> dict[str, str]:
    """Each system's name and path, from --inputs."""
    inputs = options.given.get("inputs") or ""
    named: dict[str, str] = {}
    for entry in inputs.value if isinstance(inputs, Given) else split_paths(inputs):
        if isinstance(inputs, Given):
            name = entry
            path = inputs.value[entry]
        else:
            name, path = _name_and_path(entry, named)
        if name in named or name == reserved:
            raise UserError(f"--inputs: two systems are named {name!r}. Write NAME=PATH.")
        named[name] = path
    if not named:
        raise UserError("--inputs is needed: run folders and sample files, with commas.")
    return named


def _name_and_path(entry: str, taken: Mapping[str, str]) -> tuple[str, str]:
    """Of NAME=PATH, or of a path alone, which is named after its file."""
    name, _, path = entry.partition("=")
    if path and not storage.path_of(entry).exists():
        return name, path
    file = epath.Path(entry).name
    stem = re.sub(r"\.(txt|csv|tsv|jsonl)$", "", re.sub(PACKED, "", file))
    if stem in taken:
        return file, entry
    return stem, entry


def run_in(path: str, task: str) -> RunFolder | None:
    """The run that one of --inputs names, unless that is a file or lines of text."""
    if isinstance(path, Given) or not storage.path_of(path).is_dir():
        return None
    run = RunFolder.open(path, task, flag="inputs")
    run.note_if_unfinished()
    return run


def run_at(path: str, task: str) -> RunFolder | None:
    """As `run_in`, for a caller that will read what the run's last evaluation wrote."""
    run = run_in(path, task)
    if run:
        check_scores(run)
    return run


def check_scores(run: RunFolder) -> None:
    """Refuses a run whose scores, and the text behind them, are not of its present weights."""
    step = storage.json_in(run.path / METRICS_FILE).get("step")
    if step is None:
        raise UserError(f"{run.root} has no scores yet. Run --mode=evaluate on it.")
    check_measured_at(step, run, "evaluate")


def check_measured_at(step: int, run: RunFolder, mode: str) -> None:
    """`step` is where the run stood when `mode` measured it."""
    if not checkpoint_steps(run.path) or run.stands_at(step):
        return
    # The newest checkpoint may be damaged, which only TensorFlow can tell.
    present = import_code("fm_gan_tf.runs.checkpoints:Checkpoint").latest(run).progress["step"]
    if step != present:
        raise UserError(
            f"{run.root} is at step {present:,}, but --mode={mode} last measured it at step "
            f"{step:,}. Run --mode={mode} --output_dir={run.root} again."
        )
