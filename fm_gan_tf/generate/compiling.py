"""Decides whether XLA will save a stage more time than it takes, unless --jit_compile says."""

from fm_gan_tf.data.batches import bucket_widths
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.training.settings import TrainingSettings

# On a CPU, the steps after which compiling for one shape of batch has paid for itself.
_LIKELIHOOD_BREAK_EVEN = 250
_ADVERSARIAL_BREAK_EVEN = 500
_EPOCHS_BEFORE_OVERFITTING = 15  # About when early stopping ends training by likelihood.
_STEPS_A_MINUTE = 600


def for_likelihood(settings: TrainingSettings, corpus: Corpus) -> TrainingSettings:
    """Its batches come in several widths, and each is compiled by itself."""
    widths = bucket_widths(corpus.encode(corpus.train).lengths)
    until_overfit = _EPOCHS_BEFORE_OVERFITTING * len(corpus.train) / settings.batch_size
    steps = min(_most_steps(settings), until_overfit)
    return _decided(settings, steps >= _LIKELIHOOD_BREAK_EVEN * len(widths))


def for_a_gan(settings: TrainingSettings) -> TrainingSettings:
    return _decided(settings, _most_steps(settings) >= _ADVERSARIAL_BREAK_EVEN)


def _most_steps(settings: TrainingSettings) -> float:
    if settings.train_minutes is None:
        return settings.train_steps
    return min(settings.train_steps, _STEPS_A_MINUTE * settings.train_minutes)


def _decided(settings: TrainingSettings, pays: bool) -> TrainingSettings:
    if settings.jit_compile is not None:
        return settings
    return settings.but(jit_compile=pays)
