"""Trains a generator in a run folder, after its pretraining if it is a GAN."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.gan_settings import AdversarialSettings
from fm_gan_tf.tasks.generate.model_settings import MleSettings, ModelSettings
from fm_gan_tf.tasks.generate.settings import METHODS
from fm_gan_tf.training import loop, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import RunSettings
from fm_gan_tf.training.starting import start_run

PRETRAINED = "pretrained"
_SHAPE = (*ModelSettings.declarations(), "latent_size")
_NOT_FOR_PRETRAINING = ("train_minutes", "beta1", "beta2", "average_decay", "batch_size")


@contextlib.contextmanager
def start(
    folder: str, options: Options, method: str, corpus: Corpus, **role: bool
) -> Iterator[RunFolder]:
    hashed, facts = corpus.fingerprint, corpus.facts
    with start_run(folder, options, "generate", method, hashed, facts, **role) as run:
        corpus.save(run)
        yield run


@dataclasses.dataclass(frozen=True)
class Donor:
    """The run that --init_checkpoint names."""

    run: RunFolder

    @classmethod
    def open(cls, folder: str) -> "Donor":
        run = RunFolder.open(folder, "generate", flag="init_checkpoint")
        if run.config["method"] not in ("mle", "vae") or not has_checkpoint(run):
            raise UserError(f"--init_checkpoint: {folder} is not a trained mle or vae run.")
        run.protect("init_checkpoint")
        return cls(run)

    @property
    def shape(self) -> dict[str, Any]:
        return {name: self.run.settings.get(name, 0) for name in _SHAPE}

    def check(self, settings: MleSettings, corpus: Corpus) -> None:
        source = f"--init_checkpoint: {self.run.path}"
        for name, value in self.shape.items():
            if (wanted := getattr(settings, name, 0)) != value:
                raise UserError(f"{source} has {name} {value}, but this run needs {wanted}.")
        if self.run.config["data_hash"] != corpus.fingerprint:
            raise UserError(f"{source} was trained on other text.")


def _pretrained(
    run: RunFolder,
    corpus: Corpus,
    settings: AdversarialSettings,
    strategy: tf.distribute.Strategy,
    donor: Donor | None,
) -> RunFolder:
    """A run of its own inside the GAN's, so that it resumes, sweeps and scores like any other."""
    workers.wait_for_all(strategy)  # until the chief has prepared the folder
    folder = run.inner_folder(PRETRAINED)
    if has_checkpoint(run):
        return RunFolder.open(folder)
    method = "vae" if getattr(settings, "latent_size", 0) else "mle"
    given = {name: x for name, x in run.settings.items() if name not in _NOT_FOR_PRETRAINING}
    given |= {
        "train_steps": settings.pretrain_steps,
        "learning_rate": settings.pretrain_learning_rate,
    }
    options = Options((donor.run.settings if donor else given) | {"overwrite_output": False})
    options.take(RunSettings)
    pretraining = options.take(METHODS[method].settings)
    assert isinstance(pretraining, MleSettings)
    with start(folder, options, method, corpus, chief=run.writable) as inner:
        if donor:
            Checkpoint.latest(donor.run).copy_to(inner)
        else:
            note(f"Pretraining with --method={method}")
            fit(inner, corpus, pretraining, strategy)
    note("Training adversarially")
    return inner


def fit(
    run: RunFolder,
    corpus: Corpus,
    settings: MleSettings,
    strategy: tf.distribute.Strategy,
    donor: Donor | None = None,
) -> None:
    arguments = [corpus, settings, run.settings["seed"]]
    if isinstance(settings, AdversarialSettings):
        arguments.append(_pretrained(run, corpus, settings, strategy, donor))
    objective = METHODS[run.config["method"]].load()
    loop.train(lambda: objective(*arguments), run, settings, strategy)
