"""FM-GAN: text GANs trained with the feature-mover's distance, and their baselines."""

from fm_gan_tf.api import Run, compare, load, score, search, solve, train
from fm_gan_tf.messages import Report
from fm_gan_tf.version import __version__

__all__ = ["Report", "Run", "__version__", "compare", "load", "score", "search", "solve", "train"]
