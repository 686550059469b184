"""Trains a generator in a run folder."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.settings import METHODS
from fm_gan_tf.training import loop
from fm_gan_tf.training.run_folder import RunFolder, start_run
from fm_gan_tf.training.settings import LoopSettings


@contextlib.contextmanager
def start(folder: str, options: Options, method: str, corpus: Corpus) -> Iterator[RunFolder]:
    with start_run(folder, options, "generate", method, corpus.fingerprint, corpus.facts) as run:
        corpus.save(run)
        yield run


def fit(
    run: RunFolder, corpus: Corpus, settings: LoopSettings, strategy: tf.distribute.Strategy
) -> None:
    objective = METHODS[run.config["method"]].load()
    loop.train(lambda: objective(corpus, settings, run.settings["seed"]), run, settings, strategy)
