"""Starts a generator from another run's weights, on text that may have new words."""

import dataclasses

import numpy as np

from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.objective import LanguageObjective
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.tasks.generate.config import GenerateConfig, shape_of_run
from fm_gan_tf.tasks.generate.methods.settings import AdversarialSettings
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, RunFolder


def is_trained_on(run: RunFolder, corpus: Corpus) -> bool:
    return run.config["data_hash"] == corpus.fingerprint


def corpus_for_start(config: GenerateConfig, corpus: Corpus) -> Corpus:
    """The corpus with the start's vocabulary, and its own new words after those."""
    if not (start := config.start):
        return corpus
    source, wanted = f"--init_checkpoint: {start.root}", shape_of_run(config.values)
    for name, value in shape_of_run(start.settings).items():
        if wanted[name] != value:
            raise UserError(f"{source} has {name} {value}, but this run needs {wanted[name]}.")
    if not ((start.config["facts"]["ends"] and corpus.ends) or is_trained_on(start, corpus)):
        raise UserError(f"{source} was trained on other text, and the oracle's text has no ends.")
    old = Vocabulary.from_json(start.read_json(VOCABULARY_FILE))
    new = [word for word in corpus.vocabulary.index if word not in old.index]
    corpus = dataclasses.replace(corpus, vocabulary=Vocabulary((*old.tokens, *new), old.reserved))
    if not is_trained_on(start, corpus):
        note(f"Fine-tuning {start.root} on other text, with {len(new):,} new words.")
    elif isinstance(config.settings, AdversarialSettings):
        note(f"{start.root} was trained on this text, so it takes the place of pretraining.")
    return corpus


def started_from(start: RunFolder | None, objective: LanguageObjective) -> LanguageObjective:
    """New words keep their fresh rows."""
    if start:
        checkpoint = Checkpoint.latest(start)
        for name, weight in objective.average.weights.items():
            stored = checkpoint[name.replace("generator/", "kept/", 1)]
            weight.assign(np.concatenate([stored, weight.numpy()[len(stored) :]]))
        objective.average.restart()
    return objective
