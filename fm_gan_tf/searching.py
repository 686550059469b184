"""--mode=search: a run for each combination of settings, and the best by validation scores.

Caccia et al. (2018) choose every model among many runs in this way.
"""

import dataclasses
import itertools
import statistics
import urllib.parse
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.commands import Command
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.messages import Diverged, Report, UserError, format_table, note
from fm_gan_tf.modes import Room
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options

_MOST_RUNS = 10_000


class Trial(NamedTuple):
    values: dict[str, Any]
    folder: str
    data_hash: str = ""
    metrics: Mapping[str, Any] = {}  # none, if it diverged


def search(flags: Mapping[str, Any]) -> Report:
    vary: Mapping[str, Sequence[Any]] = getattr(flags.get("vary"), "value", {})
    root = flags.get("output_dir") or f"runs/{flags['task']}-search"
    if not vary or not all(vary.values()):
        raise UserError("--vary is needed, such as --vary=learning_rate=3e-4,1e-3 --vary=seed=0,1.")
    for name in vary.keys() & {"task", "mode", "output_dir", "vary"}:
        raise UserError(f"--vary: {name} cannot vary.")
    combinations = itertools.product(*map(dict.fromkeys, vary.values()))
    plans = [
        dict(zip(vary, x, strict=True)) for x in itertools.islice(combinations, _MOST_RUNS + 1)
    ]
    if len(plans) > _MOST_RUNS:
        raise UserError(f"--vary asks for more than {_MOST_RUNS:,} runs.")
    common = {name: value for name, value in flags.items() if name not in ("vary", "mode")}
    commands = [_command(common, values, root) for values in plans]  # a mistake shows at once
    trials = []
    for number, (values, command) in enumerate(zip(plans, commands, strict=True), 1):
        folder = command.arguments[0].output_dir
        note(f"Run {number} of {len(plans)}: {folder}")
        try:
            command.run()
        except Diverged as error:
            note(str(error))
            trials.append(Trial(values, folder))
        else:
            run = RunFolder.open(folder)
            trials.append(Trial(values, folder, run.config["data_hash"], run.metrics))
    report = _report(trials, [command.room for command in commands])
    storage.write_report(root, report.files)
    return report


def _command(common: Mapping[str, Any], values: Mapping[str, Any], root: str) -> Command:
    name = "_".join(f"{flag}-{urllib.parse.quote(str(x), safe='')}" for flag, x in values.items())
    command = Command.of(Options({**common, **values, "output_dir": f"{root}/{name}"}))
    config = dataclasses.replace(command.arguments[0], skips_finished=True)
    return dataclasses.replace(command, arguments=[config])


def _cell(values: Sequence[float]) -> str:
    spread = f" ± {statistics.stdev(values):.4f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.4f}{spread}" if values else ""


def _report(trials: Sequence[Trial], rooms: Sequence[Room]) -> Report:
    validation_scores: dict[str, bool] = {}
    for room in rooms:
        validation_scores |= room.validation_scores
    test_scores = dict.fromkeys(name for room in rooms for name in room.test_scores)
    names = [name for name in trials[0].values if name != "seed"]
    groups: dict[tuple[Any, ...], list[Trial]] = {}
    for trial in trials:
        groups.setdefault(tuple(trial.values[name] for name in names), []).append(trial)
    scored = [trial.metrics for trial in trials if trial.metrics]
    measure = next((m for m in validation_scores if all(m in x for x in scored)), "")
    shown = [m for m in (measure, *test_scores) if any(m in x for x in scored)]
    table = [[*names, "runs", *shown]]
    for key, group in groups.items():
        lost = sum(not trial.metrics for trial in group)
        count = f"{len(group)}" + f" ({lost} diverged)" * bool(lost)
        cells = (_cell([t.metrics[m] for t in group if m in t.metrics]) for m in shown)
        table.append([*map(str, key), count, *cells])
    lines = [format_table(table), "Each score is the mean over seeds, ± their standard deviation."]
    whole = [group for group in groups.values() if all(trial.metrics for trial in group)]
    best: list[Trial] = []
    if len({frozenset(trial.data_hash for trial in group) for group in whole}) > 1:
        lines.append("These settings change the data, so their scores cannot choose among them.")
    elif measure and whole and len(groups) > 1:
        choose = max if validation_scores[measure] else min
        best = choose(whole, key=lambda group: statistics.mean(t.metrics[measure] for t in group))
        flags = " ".join(f"--{name}={best[0].values[name]}" for name in names)
        lines.append(f"Best by {measure}: {flags}, as in {best[0].folder}. Test scores had no say.")
    rows = [
        {**trial.metrics, **trial.values, "output_dir": trial.folder, "best": trial in best}
        for trial in trials
    ]
    first = (*trials[0].values, "output_dir", "best")
    rows = [{name: row[name] for name in first} | row for row in rows]
    return Report("\n".join(lines), rows, {"search.csv": records_to_csv(rows)})
