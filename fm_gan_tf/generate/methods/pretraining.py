"""Where a generator starts: another run's weights, and for a GAN a run of its own."""

import dataclasses
import functools

import numpy as np

from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.generate.config import METHODS, GenerateConfig, shape_of_run
from fm_gan_tf.generate.settings import GanSettings
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.mle import LanguageObjective
from fm_gan_tf.language_modeling.settings import GeneratorSettings
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.runs.stages import InnerRun, Stage


def is_trained_on(run: RunFolder, corpus: Corpus) -> bool:
    return run.config["data_hash"] == corpus.fingerprint


def corpus_for_start(config: GenerateConfig, corpus: Corpus) -> Corpus:
    """The corpus with the start's vocabulary, and its own new words after those."""
    if not (start := config.start):
        return corpus
    if (own := Corpus.load(start)).raw_hash == corpus.raw_hash and corpus.ends:
        corpus = own  # with its split, or the start would have seen the validation text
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
    elif isinstance(config.settings, GanSettings):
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


PRETRAINED = "pretrained"
_NOT_FOR_PRETRAINING = ("train_minutes", "beta1", "beta2", "average_decay", "batch_size")


def pretraining(config: GenerateConfig, corpus: Corpus) -> Stage:
    values = config.values
    method = "vae" if values.get("latent_size") else "mle"
    schedule = {
        "train_steps": values["pretrain_steps"],
        "learning_rate": values["pretrain_learning_rate"],
    }
    values = {name: x for name, x in values.items() if name not in _NOT_FOR_PRETRAINING} | schedule
    copied = config.start if config.start and is_trained_on(config.start, corpus) else None
    values = copied.settings if copied else values
    settings, seed = METHODS[method].settings.updated(values), values["seed"]
    assert isinstance(settings, GeneratorSettings)
    build = functools.partial(METHODS[method].load(), corpus, settings, seed)
    inner = InnerRun(PRETRAINED, config.task, method, corpus, is_start=True, copy_of=copied)
    return Stage(
        lambda: started_from(config.start, build()),
        settings,
        f"Pretraining with --method={method}",
        inner=inner,
    )
