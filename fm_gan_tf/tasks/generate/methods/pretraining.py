"""A GAN's start: a run of its own inside the GAN's, which resumes and sweeps like any other."""

import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.settings import MleSettings
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.tasks.generate.config import METHODS, GenerateConfig, shape_of_run
from fm_gan_tf.training import loop, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import RunSettings
from fm_gan_tf.training.starting import start_run

PRETRAINED = "pretrained"
_NOT_FOR_PRETRAINING = ("train_minutes", "beta1", "beta2", "average_decay", "batch_size")


def check_start(config: GenerateConfig, corpus: Corpus) -> None:
    """Whether the run that --init_checkpoint names fits this one."""
    if start := config.start:
        source, wanted = f"--init_checkpoint: {start.root}", shape_of_run(config.values)
        for name, value in shape_of_run(start.settings).items():
            if wanted[name] != value:
                raise UserError(f"{source} has {name} {value}, but this run needs {wanted[name]}.")
        if start.config["data_hash"] != corpus.fingerprint:
            raise UserError(f"{source} was trained on other text.")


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
    values = config.start.settings if config.start else values
    settings, seed = METHODS[method].settings.pick(values), values["seed"]
    assert isinstance(settings, MleSettings)
    inner = TrainConfig(
        task=config.task, method=method, output_dir=folder, run=RunSettings(seed), settings=settings
    )
    with start_run(inner, corpus, chief=run.writable) as start:
        if config.start:
            Checkpoint.latest(config.start).copy_to(start)
        else:
            note(f"Pretraining with --method={method}")
            objective = METHODS[method].load()
            loop.train(lambda: objective(corpus, settings, seed), start, settings, strategy)
    note("Training adversarially")
    return start
