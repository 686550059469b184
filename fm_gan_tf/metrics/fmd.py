"""The feature-mover's distance between two texts (Eq. 3 of Chen et al.), debiased.

Two blocks of real sentences are far apart too, since few sentences have a twin. So the distance
between blocks of the same text is subtracted (Salimans et al. 2018):

    FMD(samples, real) - FMD(samples, other samples) / 2 - FMD(real, other real) / 2

Its expectation is 0 if both texts have one distribution, whatever the size of the blocks.
"""

import itertools

import numpy as np
from scipy import special

from fm_gan_tf.data.rows import Rows, draw
from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.metrics.curves import Estimate
from fm_gan_tf.metrics.features import Features
from fm_gan_tf.ot import FeatureMoversDistance

FEWEST = 4  # Each text needs this many sentences.
BLOCK_SIZE = 256
MOST = 40 * BLOCK_SIZE  # Of a longer text, this many are drawn.
_PANEL = 8  # A block is set against the others of its panel, so the work grows only linearly.
# These bring the result within 0.0003 of an exact solver's. Proving that a plan is so near can
# take thirty times as long, where many samples are the same.
_ITERATIONS = 50


def of_samples(samples: Rows, features: Features) -> Estimate:
    """A distance is never below 0, so neither is any of its numbers."""
    found = debiased_fmd(features(draw(samples, MOST)), features.references)
    if found.high < 0:
        note(
            "FMD is given as 0, but the samples are nearer to the references than other real text "
            "would be. They may repeat them, or have been chosen by them."
        )
    return Estimate(*(max(number, 0.0) for number in found))


def block_size(count: int) -> int:
    """For texts of which the shorter has `count` sentences. Larger blocks give higher values."""
    return int(np.clip(count // _PANEL, 1, BLOCK_SIZE))


def debiased_fmd(samples: np.ndarray, references: np.ndarray) -> Estimate:
    """Of features [sentences, d]. Chance, or copies of the references, can make it negative."""
    count = min(len(samples), len(references), MOST)
    if count < FEWEST:
        raise UserError(f"--fmd needs at least {FEWEST} samples, and as many references.")
    size = block_size(count)
    rng = np.random.default_rng(0)
    shape = (count // size, size)
    sample_blocks = samples[rng.choice(len(samples), shape, replace=False)]
    real_blocks = references[rng.choice(len(references), shape, replace=False)]

    layer = FeatureMoversDistance(cost="cosine", iterations=_ITERATIONS, tolerance=None)
    panels = np.array_split(np.arange(len(real_blocks)), max(len(real_blocks) // _PANEL, 1))
    means = []
    variances = []
    for panel in progress(panels, "panels"):
        gaps = _gaps(layer, sample_blocks[panel], real_blocks[panel])
        means.append(gaps.sum() / (len(panel) * (len(panel) - 1)))
        variances.append(_variance_of_mean(gaps))

    value = float(np.mean(means))
    error = np.sqrt(np.sum(variances)) / len(panels)
    margin = float(special.stdtrit(len(real_blocks) - len(panels), 0.975) * error)  # Student's t
    return Estimate(value, value - margin, value + margin)


def _gaps(layer: FeatureMoversDistance, fake: np.ndarray, real: np.ndarray) -> np.ndarray:
    """[blocks, blocks]: the debiased distance by blocks i and j of both texts, and 0 for i = j."""
    gaps = np.zeros((len(real), len(real)))
    for i, j in itertools.combinations(range(len(real)), 2):
        left = np.stack([fake[i], fake[j], fake[i], real[i]])
        right = np.stack([real[j], real[i], fake[j], real[j]])
        distances = layer(left, right).numpy()
        gaps[i, j] = distances[:2].mean() - distances[2:].mean()
    return gaps + gaps.T


def _variance_of_mean(gaps: np.ndarray) -> float:
    """Hoeffding's formula. A gap is the mean, plus an effect of each of its blocks, plus noise."""
    blocks = len(gaps)
    pairs = blocks * (blocks - 1) / 2
    is_pair = ~np.eye(blocks, dtype=bool)
    deviations = np.where(is_pair, gaps - gaps[is_pair].mean(), 0)
    effects = deviations.sum(1) / (blocks - 2)
    residuals = (deviations - effects[:, None] - effects)[is_pair]
    noise_variance = np.sum(residuals**2) / 2 / (pairs - blocks)
    effect_variance = max(effects.var(ddof=1) - noise_variance / (blocks - 2), 0)
    return float(4 * effect_variance / blocks + noise_variance / pairs)
