"""The modes of the generate task that train or apply one generator."""

import functools

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import write_items
from fm_gan_tf.generate import compiling
from fm_gan_tf.generate.adversarial import rate_factor
from fm_gan_tf.generate.config import PRETRAINED, GenerateConfig
from fm_gan_tf.generate.evaluation.choosing import like_training_text
from fm_gan_tf.generate.evaluation.evaluating import evaluate
from fm_gan_tf.generate.pretraining import (
    corpus_for_start,
    pretraining_stages,
    started_from,
)
from fm_gan_tf.generate.settings import PredictSampling, Source
from fm_gan_tf.generate.sources import load_text
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.serving import FOLDER, USAGE, sampler_files
from fm_gan_tf.messages import Report
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.export import export_model
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.running import note_a_rising_rate, train_run
from fm_gan_tf.runs.stages import Stage, train_stages
from fm_gan_tf.training.objective import Objective

load = Generator.of_run


def train(config: GenerateConfig) -> Report | None:
    def read() -> Corpus:
        return corpus_for_start(config, load_text(config.source))

    def fit(run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy) -> None:
        train_stages(run, _stages(config, corpus, run), strategy)

    def report(run: RunFolder) -> Report:
        return evaluate(run, config.sampling)

    return train_run(config, read, Corpus.load, fit, report)


def _stages(config: GenerateConfig, corpus: Corpus, run: RunFolder) -> list[Stage]:
    settings = config.settings
    build = functools.partial(config.recipe.load().Training, corpus, settings, config.run.seed)
    if not config.is_gan:
        settings = compiling.for_likelihood(settings, corpus)
        return [Stage(lambda: started_from(config.start, build()), settings)]

    def build_gan() -> Objective:
        return build(RunFolder.open(str(run.path / PRETRAINED)))

    note_a_rising_rate(config, rate_factor)
    adversarial = Stage(build_gan, compiling.for_a_gan(settings), "Training adversarially")
    return [*pretraining_stages(config, corpus), adversarial]


def predict(run: RunFolder, files: PredictFiles, sampling: PredictSampling) -> None:
    values = sampling.values
    draws = values.pop("draws")
    values["num_samples"] *= draws
    generator = load(run)
    lines = generator.predict(detokenize=files.detokenize, **values)
    if draws > 1:
        lines = like_training_text(lines, sampling.num_samples, generator, run)
    write_items(files.output_file, lines)


def prepare_data(source: Source, folder: str) -> Report:
    """Writes tokenised train.txt and test.txt, as --data_dir and --mode=score read them."""
    corpus = load_text(source)
    files = {
        "train.txt": to_text(corpus.train + corpus.validation),
        "test.txt": to_text(corpus.test),
    }
    return storage.write_new(folder, files)


def export(run: RunFolder, settings: ExportSettings) -> Report:
    generator = load(run)
    report = export_model(generator.model, run, settings, sampler_files(generator))
    folder = str(storage.path_of(settings.export_dir) / FOLDER)
    return Report(f"{report.text}\n\n{USAGE.format(folder=folder)}")
