"""A sheet of transfers for people to rate, as in Table 4 of Chen et al."""

import random

from fm_gan_tf.reports.filled_sheets import TRANSFER_CRITERIA
from fm_gan_tf.reports.rating import Item, write_sheet
from fm_gan_tf.tasks.style_transfer.config import SheetConfig
from fm_gan_tf.tasks.style_transfer.data.corpus import STYLES
from fm_gan_tf.tasks.style_transfer.evaluation.transfers import TransferFiles


def rating_sheet(config: SheetConfig) -> None:
    """Every system is rated on the same test sentences."""
    settings, files = config.sheet, TransferFiles(config)
    test = files.corpus.test
    places = [(style, line) for style in STYLES for line in range(len(test[style]))]
    places = random.Random(settings.sample_seed).sample(
        places, min(settings.num_samples, len(places))
    )
    items = []
    for name, path in config.systems.items():
        rows = files.read(path, "inputs")
        for style, line in places:
            source, text = " ".join(test[style][line]), " ".join(rows[style][line])
            items.append(Item(name, {"source": source, "target_style": 1 - style, "text": text}))
    write_sheet(items, TRANSFER_CRITERIA, settings)
