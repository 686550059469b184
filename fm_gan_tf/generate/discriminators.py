"""The two discriminators whose verdicts reward a policy."""

import tensorflow as tf

from fm_gan_tf.generate.policy import weighted_mean
from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.models.leaked_model import DISCRIMINATOR, LeakedModel
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.critic_losses import logistic
from fm_gan_tf.nn.layers import dense, present, with_start
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.weights import named_weights


class CnnDiscriminator:
    """Judges whole sentences. Its embedding starts as the generator's."""

    def __init__(self, generator: LanguageModel, filters: int) -> None:
        self.logits = Classifier(generator.symbols, generator.size, filters)
        self.logits.embedding.kernel.assign(generator.words.embedding)
        self.weights = named_weights(critic=[self.logits])

    def returns(self, ids: tf.Tensor) -> tf.Tensor:
        """[batch, 1]: the chance that each sentence is real."""
        return tf.sigmoid(self.logits(ids))[:, None]

    def loss(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        return logistic(self.logits(real), self.logits(fake)).critic, {}


class RecurrentDiscriminator:
    """A network like the generator, with a verdict after each token and a baseline before it.

    Without `step_rewards`, only the verdict after a sentence's last token counts.
    """

    def __init__(
        self, generator: LanguageModel, step_rewards: bool = False, discount: float = 1.0
    ) -> None:
        self._step_rewards = step_rewards
        self._discount = discount if step_rewards else 1.0
        self._reader: LanguageModel
        if isinstance(generator, LeakedModel):  # It holds the network, as sampling needs it.
            self._reader = generator.discriminator
            self.weights = named_weights(generator=[self._reader])
        else:
            sizes = (generator.symbols, generator.size, generator.depth)
            self._reader = type(generator)(*sizes, name=DISCRIMINATOR)
            self.weights = named_weights(critic=[self._reader])
        self._verdict = dense(generator.size, 1, "verdict", kernel_initializer="zeros")
        self._baseline = dense(generator.size, 1, "baseline", kernel_initializer="zeros")
        self.weights |= named_weights(critic=[self._verdict, self._baseline])

    def start_as(self, generator: LanguageModel) -> None:
        self._reader.words.embedding.assign(generator.words.embedding)
        # The first layer of each is its embedding. The generator may have more at the end.
        for own, pretrained in zip(self._reader.layers[1:], generator.layers[1:], strict=False):
            own.set_weights(pretrained.get_weights())

    def read(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The logit of being real after each token, and the return expected before it."""
        states = self._reader.states(with_start(ids))
        baselines = self._baseline(tf.stop_gradient(states[:, :-1]))[..., 0]
        logits = self._verdict(states[:, 1:])[..., 0]
        return logits, baselines

    def returns(self, ids: tf.Tensor) -> tf.Tensor:
        """[batch, time]: the discounted rewards from each token on."""
        logits, _ = self.read(ids)
        return self.returns_from(logits, ids)

    def returns_from(self, logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        # An undecided discriminator pays 0, so that length alone is neither paid nor punished.
        rewards = (2 * tf.sigmoid(logits) - 1) * self._is_judged(ids)
        return reinforce.returns(rewards, self._discount)

    def loss(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        """The logistic loss of its verdicts, plus the squared error of its baseline."""
        real_logits, _ = self.read(real)
        fake_logits, baselines = self.read(fake)
        loss = weighted_mean(tf.nn.softplus(-real_logits), self._is_judged(real))
        loss += weighted_mean(tf.nn.softplus(fake_logits), self._is_judged(fake))
        targets = tf.stop_gradient(self.returns_from(fake_logits, fake))
        error = weighted_mean(tf.square(baselines - targets), present(fake))
        return loss + error, {"loss/discriminator": loss, "loss/baseline": error}

    def _is_judged(self, ids: tf.Tensor) -> tf.Tensor:
        inside = present(ids)
        if self._step_rewards:
            return inside
        has_next = tf.pad(inside[:, 1:], [[0, 0], [0, 1]])
        return inside - has_next
