"""Blind sheets for rating by people, and the summary of filled ones."""

import collections
import csv
import dataclasses
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.data.rows import digest
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.messages import UserError, format_table, note
from fm_gan_tf.settings import Config, Settings, setting

_SHEET, _KEY, _ASKED = "sheet.csv", "key.csv", "_0_to_5"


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
    blanks = {criterion + _ASKED: "" for criterion in criteria}
    sheet = [{"id": i, **item.shown, **blanks} for i, item in zip(ids, items, strict=True)]
    key = [{"id": i, "system": item.system} for i, item in zip(ids, items, strict=True)]
    # The byte-order mark tells a spreadsheet that it is UTF-8.
    files = {_SHEET: "\ufeff" + records_to_csv(sheet), _KEY: records_to_csv(key)}
    paths = storage.write_folder(settings.output_dir, files, replace=False)
    print(f"Give raters {paths[0]}, and keep {paths[1]} from them.")


def _records(path: str, flag: str, reader: TextReader) -> Iterator[tuple[int, dict[str, str]]]:
    lines = reader.lines(path, flag)
    heading = next(filter(str.strip, lines))
    # Spreadsheets in many countries save semicolons.
    rows = csv.reader(lines[lines.index(heading) :], delimiter=max(",;\t", key=heading.count))
    names = [name.strip().lower() for name in next(rows)]
    if "id" not in names:
        raise UserError(f"--{flag}: {path} has no column named id in its first row.")
    for number, row in enumerate(rows, 2):
        if any(map(str.strip, row[len(names) :])):
            raise UserError(f"--{flag}: {path}, row {number}, has more cells than headings.")
        if any(map(str.strip, row)):
            yield (
                number,
                dict.fromkeys(names, "") | dict(zip(names, map(str.strip, row), strict=False)),
            )


def _rating(cell: str, place: str) -> float:
    try:
        if 0 <= (value := float(cell.replace(",", "."))) <= 5:
            return value
    except ValueError:
        pass
    raise UserError(f"{place}, has the rating {cell!r}; a rating is a number from 0 to 5.")


def rating_summary(config: SummaryConfig) -> None:
    settings, reader = config.summary, config.reader
    key = f"{settings.output_dir}/{_KEY}"
    systems = {row["id"]: row["system"] for _, row in _records(key, "output_dir", TextReader())}
    ratings: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
    blank = 0
    for path in split_paths(settings.inputs or f"{settings.output_dir}/{_SHEET}"):
        for number, row in _records(path, "inputs", reader):
            place = f"--inputs: {path}, row {number}"
            if row["id"] not in systems:
                raise UserError(f"{place}, has an id that is not in {key}.")
            for name, cell in row.items():
                if name.endswith(_ASKED) and cell:
                    ratings[systems[row["id"]], name.removesuffix(_ASKED)].append(
                        _rating(cell, place)
                    )
                blank += name.endswith(_ASKED) and not cell
    if not ratings:
        raise UserError(f"No sheet has a rating in a column that ends in {_ASKED}.")
    if blank:
        note(f"Blank ratings, left out: {blank:,}.")
    table = [["system", "criterion", "mean", "deviation", "ratings"]]
    for (system, criterion), values in sorted(ratings.items()):
        spread = f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""
        table.append(
            [system, criterion, f"{statistics.mean(values):.2f}", spread, str(len(values))]
        )
    print(format_table(table))
