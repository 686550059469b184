"""--mode=rating_sheet"""

import random
from collections.abc import Mapping

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer, chunks_of, spaced
from fm_gan_tf.generate.evaluation.systems import evaluated_samples
from fm_gan_tf.generate.evaluation.texts import readable
from fm_gan_tf.messages import Report
from fm_gan_tf.reports.rating import SAMPLE_CRITERIA, Item, SheetSettings, write_sheet
from fm_gan_tf.reports.systems import run_at


def rating_sheet(settings: SheetSettings, reader: TextReader, systems: Mapping[str, str]) -> Report:
    """Generated sentences for people to rate, as in Table 2 of Chen et al."""
    rng = random.Random(settings.sample_seed)
    items = []
    for name, path in systems.items():
        run = run_at(path, "generate")
        if run:
            tokenizer = Tokenizer(run.settings.get("tokenizer", "words"))
            lines = readable(evaluated_samples(run), tokenizer)
        else:
            lines = [spaced(chunks_of(item)) for item in reader.sentences(path, "inputs")]
        chosen = rng.sample(lines, min(settings.num_samples, len(lines)))
        items += [Item(name, {"text": line}) for line in chosen]
    return write_sheet(items, SAMPLE_CRITERIA, settings)
