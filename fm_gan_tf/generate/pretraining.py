"""Where a generator starts: from another run's weights, and for a GAN from a run of its own."""

import dataclasses

import numpy as np

from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.generate import compiling
from fm_gan_tf.generate.config import PRETRAINED, GenerateConfig, recipe_named, shape_of_run
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.objective import LanguageObjective
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.runs.stages import InnerRun, Stage

# Pretraining takes these from the recipe mle or vae, and all else from the GAN's recipe.
_NOT_SHARED = ("train_minutes", "batch_size", "beta1", "beta2", "average_decay")
# It gets this many times the GAN's share of --train_minutes, about as with the default steps.
_TIME_SHARE = 2.0


def is_trained_on(run: RunFolder, corpus: Corpus) -> bool:
    return run.config["data_hash"] == corpus.fingerprint


def corpus_for_start(config: GenerateConfig, corpus: Corpus) -> Corpus:
    """The corpus with the start's vocabulary, and its own new words after those."""
    start = config.start
    if not start:
        return corpus
    of_start = Corpus.load(start)
    if of_start.raw_hash == corpus.raw_hash and corpus.ends:
        corpus = of_start  # With another split, the start would have seen the validation text.
    _check_fits(start, config, corpus)
    old = Vocabulary.from_json(start.read_json(VOCABULARY_FILE))
    new = [word for word in corpus.vocabulary.index if word not in old.index]
    corpus = dataclasses.replace(corpus, vocabulary=Vocabulary((*old.tokens, *new), old.reserved))
    if not is_trained_on(start, corpus):
        note(f"Fine-tuning {start.root} on other text, with {len(new):,} new words.")
    elif config.is_gan:
        note(f"{start.root} was trained on this text, so it takes the place of pretraining.")
    return corpus


def _check_fits(start: RunFolder, config: GenerateConfig, corpus: Corpus) -> None:
    source = f"--init_checkpoint: {start.root}"
    wanted = shape_of_run(config.values)
    for name, value in shape_of_run(start.settings).items():
        if wanted[name] != value:
            raise UserError(f"{source} has {name} {value}, but this run needs {wanted[name]}.")
    both_end = start.config["facts"]["ends"] and corpus.ends
    if not both_end and not is_trained_on(start, corpus):
        raise UserError(f"{source} was trained on other text, and the oracle's text has no ends.")


def started_from(start: RunFolder | None, objective: LanguageObjective) -> LanguageObjective:
    """New words keep their fresh rows."""
    if not start:
        return objective
    checkpoint = Checkpoint.latest(start)
    for name, weight in objective.average.weights.items():
        stored = checkpoint[name.replace("generator/", "kept/", 1)]
        fresh_rows = weight.numpy()[len(stored) :]
        weight.assign(np.concatenate([stored, fresh_rows]))
    objective.average.restart()
    return objective


def pretraining_stages(config: GenerateConfig, corpus: Corpus) -> list[Stage]:
    """What comes before a GAN's own training: one stage, or none if its start was copied in."""
    if _holds_a_copied_start(config):
        return []
    method = "vae" if config.values.get("latent_size") else "mle"
    recipe = recipe_named(method).load()
    copied = None
    if config.start and is_trained_on(config.start, corpus):
        copied = config.start
        values = copied.settings
    else:
        values = {name: x for name, x in config.values.items() if name not in _NOT_SHARED}
        values["train_steps"] = values["pretrain_steps"]
        values["learning_rate"] = values["pretrain_learning_rate"]
    settings = recipe.Settings.pick(values)
    # The run's time limit bears on whether to compile, but is not this stage's own.
    limited = settings.but(train_minutes=config.settings.train_minutes)
    settings = settings.but(jit_compile=compiling.for_likelihood(limited, corpus).jit_compile)

    def build() -> LanguageObjective:
        return started_from(config.start, recipe.Training(corpus, settings, config.run.seed))

    inner = InnerRun(PRETRAINED, config.task, method, corpus, is_start=True, copy_of=copied)
    return [Stage(build, settings, f"Pretraining with --method={method}", _TIME_SHARE, inner)]


def _holds_a_copied_start(config: GenerateConfig) -> bool:
    """A copy has its original's settings, which did not name itself as --init_checkpoint."""
    if not config.pretrained or not config.values["init_checkpoint"]:
        return False
    return config.pretrained.settings.get("init_checkpoint") != config.values["init_checkpoint"]
