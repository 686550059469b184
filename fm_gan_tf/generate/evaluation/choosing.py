"""--mode=choose, and predict's --draws: the lines of a pool that are most like real text."""

from collections.abc import Iterable

import numpy as np

from fm_gan_tf.data.agreement import Agreement
from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.text_files import TextReader, write_items
from fm_gan_tf.generate.evaluation.config import ChooseSettings
from fm_gan_tf.generate.evaluation.scoring import Embedder
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.metrics import choosing
from fm_gan_tf.metrics.copying import TrainingIndex
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.metrics.fmd import FEWEST
from fm_gan_tf.metrics.ngrams import Numbering
from fm_gan_tf.runs.run_folder import RunFolder

# A sample's slope rises by this if its tokens each cost one nat more than is usual in the pool.
# It was tuned on validation text.
_PER_NAT = 0.02


def choose(settings: ChooseSettings, reader: TextReader) -> None:
    write_items(settings.output_file, chosen_lines(settings, reader))


def chosen_lines(settings: ChooseSettings, reader: TextReader) -> list[str]:
    """As they were given, and in their order."""
    assert settings.reference_file and settings.num_samples
    pool = [line for line in reader.lines(settings.input_file, "input_file") if line.strip()]
    real = reader.sentences(settings.reference_file, "reference_file")
    if len(real) < FEWEST:
        raise UserError(f"--reference_file has {len(real)} lines; choosing needs {FEWEST} or more.")
    split = Agreement.of([pool, real], settings.tokenizer, settings.lowercase)
    lines, rows = _distinct(pool, map(split, pool))
    if len(lines) < settings.num_samples:
        raise UserError(
            f"--num_samples is {settings.num_samples:,}, but {settings.input_file} has only "
            f"{len(lines):,} different lines."
        )
    note(f"Choosing {settings.num_samples:,} of {len(lines):,} different lines.")
    embed = None
    if settings.embedding_model:
        embed = Embedder(settings.embedding_model, split.tokenizer)
    features = Features([split(line) for line in real], embed)
    chosen = choosing.choose(rows, features, settings.num_samples, settings.sample_seed)
    return [lines[index] for index in chosen]


def like_training_text(
    drawn: list[str], count: int, generator: Generator, run: RunFolder
) -> list[str]:
    """Chooses among the lines that a run's generator wrote."""
    known = generator.vocabulary.index
    lines, rows = _distinct(drawn, (generator.tokenizer.spelled(line, known) for line in drawn))
    if len(lines) < count:
        raise UserError(
            f"Only {len(lines):,} of the {len(drawn):,} samples differ, which is fewer than "
            "--num_samples. Raise --draws or --temperature."
        )
    training = Corpus.load(run).train
    penalties = penalties_for_surprise(rows, generator, training)
    chosen = choosing.choose(rows, Features(training), count, seed=0, penalties=penalties)
    return [lines[index] for index in chosen]


def penalties_for_surprise(rows: Rows, generator: Generator, training: Rows) -> np.ndarray:
    """What to add to each sample's slope, so that likely samples are preferred.

    FMD alone seeks out rare words, and so the samples where the generator went astray.
    """
    if generator.model.latent_size:  # It has no exact likelihood.
        return np.zeros(len(rows))
    likelihood = generator.likelihood(rows)
    # Each is set against the nats that its length leads us to expect, so no length is preferred.
    expected = likelihood.per_known_token() * likelihood.known
    surprise = (likelihood.nats[0] - expected) / likelihood.known.mean()
    # A copy is likely because it was learned by heart, which earns it nothing.
    number = Numbering()
    is_copy = TrainingIndex(number(training)).copies(number(rows))["copied_or_nearly"]
    surprise[is_copy] = np.maximum(surprise[is_copy], 0)
    return _PER_NAT * surprise


def _distinct(lines: list[str], rows: Iterable[list[str]]) -> tuple[list[str], Rows]:
    """The first of any lines that differ only in their spaces or capitals, and their rows."""
    seen = {""}
    kept_lines = []
    kept_rows = []
    for line, row in zip(lines, rows, strict=True):
        spelling = " ".join(row).casefold()
        if spelling not in seen:
            seen.add(spelling)
            kept_lines.append(line)
            kept_rows.append(row)
    return kept_lines, kept_rows
