"""A sheet of generated sentences for people to rate, as in Table 2 of Chen et al."""

import random

from etils import epath

from fm_gan_tf.reports.filled_sheets import SAMPLE_CRITERIA
from fm_gan_tf.reports.rating import Item, write_sheet
from fm_gan_tf.tasks.generate.config import SheetConfig
from fm_gan_tf.training.run_folder import RunFolder


def rating_sheet(config: SheetConfig) -> None:
    settings, reader = config.sheet, config.reader
    rng, items = random.Random(settings.sample_seed), []
    for name, path in config.systems.items():
        if epath.Path(path).expanduser().is_dir():
            rows = RunFolder.open(path, "generate", flag="inputs").read_rows("samples.txt")
        else:
            rows = [line.split() for line in reader.lines(path, "inputs")]
        lines = list(map(" ".join, rows))
        chosen = rng.sample(lines, min(settings.num_samples, len(lines)))
        items += [Item(name, {"text": line}) for line in chosen]
    write_sheet(items, SAMPLE_CRITERIA, settings)
