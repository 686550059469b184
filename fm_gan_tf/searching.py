"""--mode=search: a run for each combination of settings, and the best by validation scores.

Caccia et al. (2018) choose every model among many runs in this way.
"""

import dataclasses
import itertools
import math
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
_TABLE_FILE = "search.csv"


class Trial(NamedTuple):
    values: dict[str, Any]
    folder: str
    data_hash: str = ""
    metrics: Mapping[str, Any] = {}  # Empty if it diverged.


Group = list[Trial]  # The trials that differ only in their seed.


def search(flags: Mapping[str, Any]) -> Report:
    root = flags.get("output_dir") or f"runs/{flags['task']}-search"
    plans = _combinations(getattr(flags.get("vary"), "value", {}))
    common = {name: value for name, value in flags.items() if name not in ("vary", "mode")}
    # Every mistake shows before the first run trains.
    commands = [_command(common, values, root) for values in plans]
    storage.check_report(root, [_TABLE_FILE])
    trials = []
    for number, (values, command) in enumerate(zip(plans, commands, strict=True), 1):
        assert command.training
        folder = command.training.output_dir
        note(f"Run {number} of {len(plans)}: {folder}\n{command.training.headline}")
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


def _combinations(vary: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    if not vary or not all(vary.values()):
        raise UserError("--vary is needed, such as --vary=learning_rate=3e-4,1e-3 --vary=seed=0,1.")
    for name in ("task", "mode", "output_dir", "vary"):
        if name in vary:
            raise UserError(f"--vary: {name} cannot vary.")
    distinct = [list(dict.fromkeys(values)) for values in vary.values()]
    if math.prod(map(len, distinct)) > _MOST_RUNS:
        raise UserError(f"--vary asks for more than {_MOST_RUNS:,} runs.")
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*distinct)]


def _command(common: Mapping[str, Any], values: Mapping[str, Any], root: str) -> Command:
    parts = [f"{flag}-{urllib.parse.quote(str(x), safe='')}" for flag, x in values.items()]
    flags = {**common, **values, "output_dir": f"{root}/{'_'.join(parts)}"}
    for name, path in flags.items():
        if name.endswith("_file") and path and _is_read_once(path):
            raise UserError(
                f"--{name}: every run of a search reads its text anew, so that must be a file, "
                "and not stdin or a pipe."
            )
    command = Command.of(Options(flags))
    config = dataclasses.replace(command.arguments[0], skips_finished=True)
    return dataclasses.replace(command, arguments=[config])


def _is_read_once(path: str) -> bool:
    return path == "-" or storage.is_stream(storage.path_of(path))


def _report(trials: Sequence[Trial], rooms: Sequence[Room]) -> Report:
    higher_is_better: dict[str, bool] = {}
    for room in rooms:
        higher_is_better |= room.validation_scores
    names = [name for name in trials[0].values if name != "seed"]
    groups: dict[tuple[Any, ...], Group] = {}
    for trial in trials:
        groups.setdefault(tuple(trial.values[name] for name in names), []).append(trial)

    scored = [trial.metrics for trial in trials if trial.metrics]
    common = [name for name in higher_is_better if all(name in metrics for metrics in scored)]
    measures = dict.fromkeys([*common[:1], *(name for room in rooms for name in room.test_scores)])
    shown = [name for name in measures if any(name in metrics for metrics in scored)]
    table = [[*names, "runs", *shown]]
    for key, group in groups.items():
        table.append([*map(str, key), _count(group), *(_cell(group, name) for name in shown)])
    lines = [format_table(table), "Each score is the mean over seeds, ± their standard deviation."]

    whole = [group for group in groups.values() if all(trial.metrics for trial in group)]
    data_sets = {frozenset(trial.data_hash for trial in group) for group in whole}
    best: Group = []
    if len(data_sets) > 1:
        lines.append("These settings change the data, so their scores cannot choose among them.")
    elif common and whole and len(groups) > 1:
        measure = common[0]
        choose = max if higher_is_better[measure] else min
        best = choose(whole, key=lambda group: statistics.mean(_scores(group, measure)))
        flags = " ".join(f"--{name}={best[0].values[name]}" for name in names)
        lines.append(f"Best by {measure}: {flags}, as in {best[0].folder}. Test scores had no say.")
    rows = [_row(trial, is_best=trial in best) for trial in trials]
    return Report("\n".join(lines), rows, {_TABLE_FILE: records_to_csv(rows)})


def _scores(group: Group, name: str) -> list[float]:
    return [trial.metrics[name] for trial in group if name in trial.metrics]


def _count(group: Group) -> str:
    diverged = sum(not trial.metrics for trial in group)
    if diverged:
        return f"{len(group)} ({diverged} diverged)"
    return str(len(group))


def _cell(group: Group, name: str) -> str:
    scores = _scores(group, name)
    if not scores:
        return ""
    if len(scores) == 1:
        return f"{scores[0]:.4f}"
    return f"{statistics.mean(scores):.4f} ± {statistics.stdev(scores):.4f}"


def _row(trial: Trial, is_best: bool) -> dict[str, Any]:
    row = trial.values | {"output_dir": trial.folder, "best": is_best}
    for name, score in trial.metrics.items():
        row.setdefault(name, score)
    return row
