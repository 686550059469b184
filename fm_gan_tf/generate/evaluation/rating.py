"""--mode=rating_sheet"""

import random
from collections.abc import Mapping

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import Report
from fm_gan_tf.reports.rating import SAMPLE_CRITERIA, Item, SheetSettings, write_sheet
from fm_gan_tf.reports.systems import run_at


def rating_sheet(settings: SheetSettings, reader: TextReader, systems: Mapping[str, str]) -> Report:
    """Generated sentences for people to rate, as in Table 2 of Chen et al."""
    rng, items = random.Random(settings.sample_seed), []
    for name, path in systems.items():
        if run := run_at(path, "generate"):
            rows = run.read_rows("samples.txt")
        else:
            rows = [line.split() for line in reader.sentences(path, "inputs")]
        lines = list(map(" ".join, rows))
        chosen = rng.sample(lines, min(settings.num_samples, len(lines)))
        items += [Item(name, {"text": line}) for line in chosen]
    return write_sheet(items, SAMPLE_CRITERIA, settings)
