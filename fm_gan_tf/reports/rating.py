"""Blind sheets for rating by people, and the summary of filled ones."""

import collections
import dataclasses
import os
import random
import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.data.rows import digest
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.messages import UserError, format_table, note
from fm_gan_tf.reports.filled_sheets import ASKED, Rating, ratings_in, table_with_ids
from fm_gan_tf.settings import Config, Settings, setting

_SHEET, _KEY = "sheet.csv", "key.csv"


@dataclasses.dataclass(frozen=True)
class SheetSettings(Settings):
    """--mode=rating_sheet"""

    inputs: str | None = setting(None, "The systems, as for --mode=compare.")
    output_dir: str = setting("runs/rating", "Folder for the sheet and its key.")
    num_samples: int = setting(100, "Sentences of each system to rate.", at_least=1)
    sample_seed: int = setting(0, "Seed of the samples.", at_least=0, below=2**31)


@dataclasses.dataclass(frozen=True)
class SummarySettings(Settings):
    """--mode=rating_summary"""

    inputs: str | None = setting(None, "Filled sheets, with commas; the folder's by default.")
    output_dir: str = setting("runs/rating", "Folder for the sheet and its key.")


@dataclasses.dataclass(frozen=True)
class SummaryConfig(Config):
    summary: SummarySettings
    reader: TextReader


class Item(NamedTuple):
    system: str
    shown: Mapping[str, object]


def write_sheet(items: Sequence[Item], criteria: Sequence[str], settings: SheetSettings) -> None:
    items = random.Random(settings.sample_seed).sample(items, len(items))
    # An id names its sheet, so that a sheet is never read with another one's key.
    mark = digest([str(item)] for item in items)[:6]
    ids = [f"s{mark}-{number}" for number in range(1, len(items) + 1)]
    blanks = {criterion + ASKED: "" for criterion in criteria}
    sheet = [{"id": i, **item.shown, **blanks} for i, item in zip(ids, items, strict=True)]
    key = [{"id": i, "system": item.system} for i, item in zip(ids, items, strict=True)]
    # The byte-order mark tells a spreadsheet that it is UTF-8.
    files = {_SHEET: "\ufeff" + records_to_csv(sheet), _KEY: records_to_csv(key)}
    paths = storage.write_folder(settings.output_dir, files, replace=False)
    print(f"Give raters {paths[0]}, and keep {paths[1]} from them.")


def _read_sheets(
    paths: list[str], reader: TextReader, ids: Collection[str], key: str
) -> list[Rating]:
    files: set[str] = set()
    sheets: dict[str, list[Rating]] = {}
    for path in paths:
        if (file := os.path.realpath(storage.path_of(path))) in files:
            note(f"Warning: {path} is given twice, and counted once.")
            continue
        files.add(file)
        ratings = list(ratings_in(table_with_ids(path, "inputs", reader), ids, key))
        if missing := len(set(ids) - {rating.item for rating in ratings}):
            note(f"Rows of the sheet that {path} lacks: {missing:,}.")
        for other in (other for other in sheets if set(sheets[other]) == set(ratings)):
            note(f"Warning: {path} has the same ratings as {other}. If it is a copy, leave it out.")
        sheets[path] = ratings
    return [rating for ratings in sheets.values() for rating in ratings]


def rating_summary(config: SummaryConfig) -> None:
    settings = config.summary
    key = f"{settings.output_dir}/{_KEY}"
    entries = table_with_ids(key, "output_dir", TextReader())
    if "system" not in entries.names:
        raise UserError(f"{key} has no column named system, so it is not a sheet's key.")
    systems = {row["id"]: row["system"] for _, row in entries.records()}
    paths = split_paths(settings.inputs or f"{settings.output_dir}/{_SHEET}")
    given = _read_sheets(paths, config.reader, systems, key)
    ratings: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
    for item, criterion, value in given:
        if value is not None:
            ratings[systems[item], criterion].append(value)
    if not ratings:
        raise UserError(f"No sheet has a rating in a column that ends in {ASKED}.")
    if blank := sum(rating.value is None for rating in given):
        note(f"Blank ratings, left out: {blank:,}.")
    table = [["system", "criterion", "mean", "deviation", "ratings"]]
    for (system, criterion), values in sorted(ratings.items()):
        spread = f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""
        table.append(
            [system, criterion, f"{statistics.mean(values):.2f}", spread, str(len(values))]
        )
    print(format_table(table))
