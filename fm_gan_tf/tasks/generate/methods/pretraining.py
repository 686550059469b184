"""A GAN's start: a run of its own inside the GAN's, which resumes and sweeps like any other."""

import functools

import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.settings import MleSettings
from fm_gan_tf.messages import note
from fm_gan_tf.tasks.generate.config import METHODS, GenerateConfig
from fm_gan_tf.tasks.generate.methods.fine_tuning import is_trained_on, started_from
from fm_gan_tf.training import loop, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import RunSettings
from fm_gan_tf.training.starting import start_run

PRETRAINED = "pretrained"
_NOT_FOR_PRETRAINING = ("train_minutes", "beta1", "beta2", "average_decay", "batch_size")


def pretrain(
    config: GenerateConfig, run: RunFolder, corpus: Corpus, strategy: tf.distribute.Strategy
) -> RunFolder:
    workers.wait_for_all(strategy)  # until the chief has prepared the folder
    folder, values = run.inner_folder(PRETRAINED), config.values
    if has_checkpoint(run):
        return RunFolder.open(folder)
    method = "vae" if values.get("latent_size") else "mle"
    schedule = {
        "train_steps": values["pretrain_steps"],
        "learning_rate": values["pretrain_learning_rate"],
    }
    values = {name: x for name, x in values.items() if name not in _NOT_FOR_PRETRAINING} | schedule
    copied = config.start if config.start and is_trained_on(config.start, corpus) else None
    values = copied.settings if copied else values
    settings, seed = METHODS[method].settings.pick(values), values["seed"]
    assert isinstance(settings, MleSettings)
    inner = TrainConfig(
        task=config.task, method=method, output_dir=folder, run=RunSettings(seed), settings=settings
    )
    with start_run(inner, corpus, chief=run.writable) as start:
        if copied:
            Checkpoint.latest(copied).copy_to(start)
        else:
            note(f"Pretraining with --method={method}")
            build = functools.partial(METHODS[method].load(), corpus, settings, seed)
            loop.train(lambda: started_from(config.start, build()), start, settings, strategy)
    note("Training adversarially")
    return start
