"""Optimal transport for Keras: the IPOT solver and the feature-mover's distance."""

from fm_gan_tf.ot.distance import FeatureMoversDistance
from fm_gan_tf.ot.layers import IPOT, ConvergenceWarning
from fm_gan_tf.ot.losses import FeatureMoversLoss

__all__ = ["IPOT", "ConvergenceWarning", "FeatureMoversDistance", "FeatureMoversLoss"]
