"""A sheet of generated sentences for people to rate, as in Table 2 of Chen et al."""

import random

from etils import epath

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.command import parse_inputs
from fm_gan_tf.tasks.rating import Item, SheetSettings, rating_summary, write_sheet
from fm_gan_tf.training.run_folder import RunFolder

__all__ = ["rating_sheet", "rating_summary"]


def rating_sheet(options: Options) -> None:
    settings, reader = options.take(SheetSettings), options.take(TextReader)
    options.refuse_rest("--mode=rating_sheet")
    rng, items = random.Random(settings.sample_seed), []
    for name, path in parse_inputs(settings.inputs).items():
        if epath.Path(path).expanduser().is_dir():
            path = str(RunFolder.open(path, "generate", flag="inputs").path / "samples.txt")
        lines = [" ".join(line.split()) for line in reader.lines(path, "inputs")]
        chosen = rng.sample(lines, min(settings.num_samples, len(lines)))
        items += [Item(name, {"text": line}) for line in chosen]
    write_sheet(items, ("quality",), settings)
