"""The modes of the generate task that train or apply one generator."""

import dataclasses
import functools

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.data.rows import to_text
from fm_gan_tf.data.text_files import write_lines
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.monitor import has_collapsed
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.tasks.generate.config import (
    METHODS,
    EvaluateConfig,
    GenerateConfig,
    PredictConfig,
    PrepareConfig,
)
from fm_gan_tf.tasks.generate.data.sources import load_text
from fm_gan_tf.tasks.generate.evaluation.display import score_table
from fm_gan_tf.tasks.generate.evaluation.judging import Judge
from fm_gan_tf.tasks.generate.evaluation.settings import REAL
from fm_gan_tf.tasks.generate.methods.fine_tuning import corpus_for_start, started_from
from fm_gan_tf.tasks.generate.methods.pretraining import PRETRAINED, pretrain
from fm_gan_tf.tasks.generate.methods.settings import AdversarialSettings
from fm_gan_tf.training import loop
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.config import ExportConfig
from fm_gan_tf.training.export import export_model
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.running import train_run

load = Generator.of_run


def train(config: GenerateConfig) -> RunFolder:
    def load_data() -> Corpus:
        return corpus_for_start(config, load_text(config.source))

    def fit(run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy) -> None:
        settings = config.settings
        build = functools.partial(METHODS[config.method].load(), corpus, settings, config.run.seed)
        if isinstance(settings, AdversarialSettings):
            start = pretrain(config, run, corpus, strategy)
            loop.train(lambda: build(start), run, settings, strategy)
        else:
            loop.train(lambda: started_from(config.start, build()), run, settings, strategy)

    def report(run: RunFolder, _: Corpus) -> None:
        _report(run, config.sampling)
        print("\nOne temperature says little; --mode=sweep draws the curve.")

    return train_run(config, load_data, fit, report)


def _report(run: RunFolder, sampling: Sampling) -> None:
    judge = Judge(run)
    temperature = judge.generator.temperature(sampling)
    sampling = dataclasses.replace(sampling, temperature=temperature)
    samples, (real, real_scores) = (
        judge.generator.sample(sampling),
        judge.real(sampling.num_samples),
    )
    metrics = judge(samples).summary() | judge.test_likelihoods([temperature]).get(temperature, {})
    rows = {run.config["method"]: dict(metrics)}
    if run.has(f"{PRETRAINED}/"):
        start = load(RunFolder.open(str(run.path / PRETRAINED)))
        rows["its start"] = judge(start.sample(sampling)).summary()
        metrics |= {f"start_{name}": value for name, value in rows["its start"].items()}
    table = score_table(rows | {REAL: real_scores.summary()}, "system")
    print(table, "", to_text(samples[:5]), sep="\n", end="")
    if collapsed := has_collapsed(samples, real):
        print("\nThese samples have collapsed: most of them repeat one another.")
    metrics |= vars(sampling) | Checkpoint.latest(run).progress | {"collapsed": collapsed}
    run.write_json("metrics.json", metrics)
    run.write("samples.txt", to_text(samples))


def evaluate(config: EvaluateConfig) -> None:
    _report(config.run, config.sampling)


def predict(config: PredictConfig) -> None:
    lines = load(config.run).predict(detokenize=config.files.detokenize, **vars(config.sampling))
    write_lines(config.files.output_file, lines)


def prepare_data(config: PrepareConfig) -> None:
    """Writes tokenised train.txt and test.txt, as --data_dir and --mode=score read them."""
    corpus = load_text(config.source)
    files = {"train.txt": to_text(corpus.whole_training_text()), "test.txt": to_text(corpus.test)}
    print(*storage.write_folder(config.output_dir, files, replace=False), sep="\n")


def export(config: ExportConfig) -> None:
    export_model(load(config.run).model, config)
