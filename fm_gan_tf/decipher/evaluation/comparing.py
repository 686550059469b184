"""--mode=compare: decipher runs side by side."""

from collections.abc import Mapping
from typing import Any

from fm_gan_tf import storage
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.decipher.evaluation.titles import SCORE_TITLES, tag_of
from fm_gan_tf.messages import Report, format_table, note
from fm_gan_tf.reports.figures import plot_scalar
from fm_gan_tf.reports.systems import CompareSettings, check_scores
from fm_gan_tf.runs.run_folder import RunFolder

# The title and the format of each metric.
_COLUMNS = {
    **{name: (title, ".2%") for name, title in SCORE_TITLES.items()},
    "word_match": ("word match", ".2f"),
    "precision_500": ("precision", ".1%"),
    "bleu": ("BLEU", ".1f"),
    "solved": ("solved", ""),
    "encipher_accuracy": ("enciphering", ".2%"),
    "period": ("period", "d"),
    "step": ("steps", ","),
    "seconds": ("seconds", ".0f"),
}


def compare(settings: CompareSettings, systems: Mapping[str, str]) -> Report:
    runs = {name: RunFolder.open(path, "decipher", "inputs") for name, path in systems.items()}
    records = {name: _record(run) for name, run in runs.items()}
    first, *others = runs
    for name in others:
        if runs[name].config["data_hash"] != runs[first].config["data_hash"]:
            note(f"Warning: {name} was trained on other text or another key than {first}.")
    shown = []
    for column in _COLUMNS:
        if any(column in record for record in records.values()):
            shown.append(column)
    rows = [["run", "method", *(_COLUMNS[column][0] for column in shown)]]
    for name, record in records.items():
        rows.append([name, record["method"], *(_cell(record, column) for column in shown)])
    # Fluency has no curve, since it is scored only at the end.
    curve = next(column for column in shown if column != "fluency")
    named = [{"run": name, **record} for name, record in records.items()]
    plot = plot_scalar({name: run.path for name, run in runs.items()}, tag_of(curve))
    files: dict[str, storage.Content] = {"compare.csv": records_to_csv(named), "compare.png": plot}
    return settings.finish(Report(format_table(rows), named, files), runs)


def _cell(record: dict[str, Any], column: str) -> str:
    if column not in record:
        return ""
    _, style = _COLUMNS[column]
    return format(record[column], style)


def _record(run: RunFolder) -> dict[str, Any]:
    run.protect("inputs")
    check_scores(run)
    metrics = run.metrics
    networks = [run.settings[part] for part in ("generator", "critic") if part in run.settings]
    method = run.config["method"]
    if networks:
        method += f" ({', '.join(networks)})"
    return {"method": method, **{name: metrics[name] for name in _COLUMNS if name in metrics}}
