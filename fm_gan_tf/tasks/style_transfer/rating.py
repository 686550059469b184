"""A sheet of transfers for people to rate, as in Table 4 of Chen et al."""

import random

from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import parse_inputs
from fm_gan_tf.tasks.rating import Item, SheetSettings, rating_summary, write_sheet
from fm_gan_tf.tasks.style_transfer.corpus import STYLES
from fm_gan_tf.tasks.style_transfer.transfers import TransferFiles

__all__ = ["rating_sheet", "rating_summary"]


def rating_sheet(options: Options) -> None:
    """Every system is rated on the same test sentences."""
    settings = options.take(SheetSettings)
    inputs = parse_inputs(settings.inputs)
    files = TransferFiles(options, list(inputs.values()))
    test = files.corpus.test
    places = [(style, line) for style in STYLES for line in range(len(test[style]))]
    places = random.Random(settings.sample_seed).sample(
        places, min(settings.num_samples, len(places))
    )
    items = []
    for name, path in inputs.items():
        rows = files.read(path, "inputs")
        for style, line in places:
            source, text = " ".join(test[style][line]), " ".join(rows[style][line])
            items.append(Item(name, {"source": source, "target_style": 1 - style, "text": text}))
    write_sheet(items, ("style", "content", "fluency"), settings)
