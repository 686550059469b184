"""FM-GAN: text GANs trained with the feature-mover's distance, and their baselines."""

from fm_gan_tf.api.calls import choose, compare, load, score, search, solve, train
from fm_gan_tf.api.decipher import DecipherRun
from fm_gan_tf.api.generate import GenerateRun
from fm_gan_tf.api.run import Run
from fm_gan_tf.api.style_transfer import StyleTransferRun
from fm_gan_tf.messages import Report
from fm_gan_tf.version import __version__

__all__ = [
    "DecipherRun",
    "GenerateRun",
    "Report",
    "Run",
    "StyleTransferRun",
    "__version__",
    "choose",
    "compare",
    "load",
    "score",
    "search",
    "solve",
    "train",
]
