"""Blind sheets for rating by people, and the summary of filled ones."""

import collections
import random
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.data.rows import digest
from fm_gan_tf.data.tables import records_to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.messages import Report, UserError, format_table, note
from fm_gan_tf.reports.filled_sheets import ASKED, read_sheets, table_with_ids
from fm_gan_tf.reports.filled_sheets import SAMPLE_CRITERIA as SAMPLE_CRITERIA
from fm_gan_tf.reports.filled_sheets import TRANSFER_CRITERIA as TRANSFER_CRITERIA
from fm_gan_tf.settings import Settings

_SHEET = "sheet.csv"
_KEY = "key.csv"


class SheetSettings(Settings):
    """--mode=rating_sheet"""

    inputs: str | None = None
    output_dir: str = "runs/rating"
    num_samples: int = 100
    sample_seed: int = 0


class SummarySettings(Settings):
    """--mode=rating_summary"""

    inputs: str | None = None
    output_dir: str = "runs/rating"


class Item(NamedTuple):
    system: str
    shown: Mapping[str, object]


def write_sheet(items: Sequence[Item], criteria: Sequence[str], settings: SheetSettings) -> Report:
    items = random.Random(settings.sample_seed).sample(items, len(items))
    # An id names its sheet, so that a sheet is never read with another one's key.
    mark = digest([str(item)] for item in items)[:6]
    blanks = {criterion + ASKED: "" for criterion in criteria}
    sheet = []
    key = []
    for number, item in enumerate(items, 1):
        item_id = f"s{mark}-{number}"
        sheet.append({"id": item_id, **item.shown, **blanks})
        key.append({"id": item_id, "system": item.system})
    folder = settings.output_dir
    # The byte-order mark tells a spreadsheet that it is UTF-8.
    storage.write_new(folder, {_SHEET: "\ufeff" + records_to_csv(sheet), _KEY: records_to_csv(key)})
    return Report(f"Give raters {folder}/{_SHEET}, and keep {folder}/{_KEY} from them.")


def rating_summary(settings: SummarySettings, reader: TextReader) -> Report:
    key = f"{settings.output_dir}/{_KEY}"
    entries = table_with_ids(key, "output_dir", TextReader())
    if "system" not in entries.names:
        raise UserError(f"{key} has no column named system, so it is not a sheet's key.")
    systems = {row["id"]: row["system"] for _, row in entries.records()}
    paths = split_paths(settings.inputs or f"{settings.output_dir}/{_SHEET}")
    given = read_sheets(paths, reader, systems, key)
    ratings: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
    for item, criterion, value in given:
        if value is not None:
            ratings[systems[item], criterion].append(value)
    if not ratings:
        raise UserError(f"No sheet has a rating in a column that ends in {ASKED}.")
    blank = sum(rating.value is None for rating in given)
    if blank:
        note(f"Blank ratings, left out: {blank:,}.")
    table = [["system", "criterion", "mean", "deviation", "ratings"]]
    for (system, criterion), values in sorted(ratings.items()):
        mean = f"{statistics.mean(values):.2f}"
        deviation = f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""
        table.append([system, criterion, mean, deviation, str(len(values))])
    return Report(format_table(table))
