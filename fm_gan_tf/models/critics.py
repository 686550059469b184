"""Critics: a feature extractor, and a way to compare its features of real and generated text."""

import math
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn import critic_losses
from fm_gan_tf.nn.critic_losses import Losses, zero_sum
from fm_gan_tf.nn.layers import Serializable
from fm_gan_tf.nn.random import shape_of
from fm_gan_tf.nn.relaxations import Embedded
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT, FeatureMoversDistance
from fm_gan_tf.ot.distance import SinkhornDistance
from fm_gan_tf.ot.inputs import at_least_float32, keras_mask

Logs = dict[str, tf.Tensor]


class Critic(Serializable, keras.Model):
    """Called on `(real, fake)`, it gives the generator's loss.

    `extractor` is any layer with the batch axis first. `centre` subtracts the real batch's mean
    from every feature: pooled maxima all point one way, which leaves a cosine little to tell apart.
    """

    def __init__(self, extractor: keras.Layer, centre: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.extractor = extractor
        self.centre = centre
        self.built = True

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Logs]:
        """Both players' losses for features [n, d], and values to log."""
        raise NotImplementedError

    def sample_costs(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Logs]:
        """[n]: what each generated sample adds to the generator's loss, for REINFORCE."""
        raise NotImplementedError

    def features(self, inputs: Any, **kwargs: Any) -> tf.Tensor:
        features = self.extractor(inputs, **kwargs)
        mask = keras_mask(features)
        if mask is not None and mask.shape.rank > 1:
            features = tf.where(mask[..., None], features, tf.zeros_like(features))
        shape = shape_of(features)
        return at_least_float32(tf.reshape(features, [shape[0], math.prod(shape[1:])]))

    def whole_batch(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The features of all replicas, ready to be compared."""
        real = gather(real)
        fake = gather(fake)
        if not self.centre:
            return real, fake
        mean = tf.reduce_mean(real, 0)
        return real - mean, fake - mean

    def game(self, real: Any, fake: Any) -> tuple[Losses, Logs]:
        """`compare`, from the extractor's inputs."""
        return self.compare(*self.whole_batch(self.features(real), self.features(fake)))

    def call(self, inputs: tuple[Any, Any]) -> tf.Tensor:
        return self.game(*inputs)[0].generator


def users_critic(name: str, extractor: TextCnn, **common: Any) -> Critic:
    """A subclass of `Critic` is given our extractor. An object has its own, which is built here."""
    critic = Critic.named(name, "critic")
    if isinstance(critic, type):
        critic = critic(extractor, **common)
    sentences = Embedded(tf.ones([2, 8, extractor.input_size]), tf.ones([2, 8]))
    features = critic.features(sentences)
    critic.compare(features, features)
    return critic


class FeatureCritic(Critic):
    """The feature-mover's distance (Eq. 3 of Chen et al.), solved with the settings of `ipot`.

    With `block_size`, the batch is cut into equal blocks of at most so many points, and the
    distance is their mean. `debiased` is as in `FeatureMoversDistance`.
    """

    _distance_layer = FeatureMoversDistance

    def __init__(
        self,
        extractor: keras.Layer,
        ipot: IPOT | None = None,
        block_size: int | None = None,
        debiased: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(extractor, **kwargs)
        self.ipot = ipot or IPOT()
        self.block_size = block_size
        self.debiased = debiased
        self.distance = self._distance_layer(**self.ipot.solver_settings, debiased=debiased)

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Logs]:
        if self.block_size:
            block = max(n for n in range(1, self.block_size + 1) if real.shape[0] % n == 0)
            real = tf.reshape(real, [-1, block, real.shape[-1]])
            fake = tf.reshape(fake, [-1, block, fake.shape[-1]])
        distances, errors = self.distance(real, fake, return_error=True)
        distance = tf.reduce_mean(distances)
        return zero_sum(distance), {"fmd": distance, "marginal_error": tf.reduce_mean(errors)}

    def sample_costs(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Logs]:
        """The dual potential is the distance's slope in a sample's mass. A sample's share of the
        plan's cost is not: that would pay for typical sentences."""
        return self.distance.potentials(real, fake), {}


class SinkhornCritic(FeatureCritic):
    """The same distance under an entropic plan, with gradients through the solver."""

    _distance_layer = SinkhornDistance

    def __init__(
        self, extractor: keras.Layer, epsilon: float = 0.1, iterations: int = 50, **kwargs: Any
    ) -> None:
        # One iteration of IPOT is Sinkhorn's algorithm, and gives its potentials.
        kwargs.setdefault("ipot", IPOT(epsilon, 1, iterations, None))
        super().__init__(extractor, **kwargs)
        self.epsilon = epsilon
        self.iterations = iterations


class MmdCritic(Critic):
    """TextGAN's maximum mean discrepancy (Zhang et al. 2017)."""

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Logs]:
        return zero_sum(critic_losses.squared_mmd(real, fake)), {}

    def sample_costs(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Logs]:
        return critic_losses.mmd_witness(real, fake), {}


class Discriminator(Critic):
    """The classic GAN loss. `head` turns a feature into the logit of being real."""

    def __init__(self, extractor: keras.Layer, head: keras.Layer, **kwargs: Any) -> None:
        super().__init__(extractor, **kwargs)
        self.head = head

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Logs]:
        return critic_losses.logistic(self.head(real), self.head(fake)), {}

    def sample_costs(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Logs]:
        return tf.nn.softplus(-self.head(fake)[:, 0]), {}
