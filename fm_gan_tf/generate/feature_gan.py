"""The pieces of a GAN whose critic compares the features of sentences (Chen et al. 2018)."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from fm_gan_tf.generate.adversarial import Adversarial
from fm_gan_tf.messages import UserError
from fm_gan_tf.models.critics import Critic, FeatureCritic, SinkhornCritic
from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.nn import reinforce, relaxations
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import Embedded
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.nn.word_sum import WordSum
from fm_gan_tf.ot import IPOT
from fm_gan_tf.settings import Settings, constant

WORD_SUMS = ("words", "learned_words")  # The values of --features that are not a CNN.


class Draw(NamedTuple):
    """Real sentences, z if the generator has one, and its samples unless they are to be soft."""

    real: tf.Tensor
    latent: tf.Tensor | None
    ids: tf.Tensor | None


class Transport(Settings):
    """Picked from a recipe's settings, which has every one of them."""

    solver: str = "ipot"
    ipot_beta: float = 0.1
    ipot_iterations: int = 50
    ipot_inner_iterations: int = constant(1)
    gradient_through_sinkhorn: bool = constant(False)
    debiased: bool = False
    distance_format: int = constant(3)  # A stored run goes on debiasing as its release did.
    centre_features: bool = True


def fmd_critic(extractor: keras.Layer, transport: Transport) -> Critic:
    """The feature-mover's distance (Eq. 3), with the plan that `transport.solver` finds."""
    beta = transport.ipot_beta
    iterations = transport.ipot_iterations
    common: dict[str, Any] = {"debiased": transport.debiased, "centre": transport.centre_features}
    if transport.solver == "ipot":
        inner = transport.ipot_inner_iterations
        version = transport.distance_format
        solver = IPOT(beta, iterations, inner, tolerance=None, format_version=version)
        return FeatureCritic(extractor, solver, **common)
    if transport.gradient_through_sinkhorn:
        return SinkhornCritic(extractor, beta, iterations, **common)
    # The inner loop of Algorithm 1, run once, is Sinkhorn's algorithm with beta as its regulariser.
    solver = IPOT(beta, iterations=1, inner_iterations=iterations, tolerance=None)
    return FeatureCritic(extractor, solver, **common)


def check_relaxation(relaxation: str, features: str, decoding: str, latent_size: int) -> None:
    if decoding == "argmax" and not latent_size:
        raise UserError("With --latent_size=0, --decoding=argmax gives only one sentence.")
    if decoding == "argmax" and relaxation == "reinforce":
        raise UserError("--decoding=argmax needs --relaxation=soft or straight_through.")
    if features in WORD_SUMS and relaxation != "reinforce":
        raise UserError(f"--features={features} needs --relaxation=reinforce.")


class FeatureGan(Adversarial):
    critic: Critic

    def make_extractor(self, features: str, filters: int = 0) -> Any:
        if features in WORD_SUMS:
            return WordSum.of(self.model.words.embedding.numpy(), self.text.ids)
        return TextCnn(self.model.size, filters, features, name="cnn")

    def embed(self, ids: tf.Tensor) -> Any:
        """What the extractor reads: W_e x, unless it has word vectors of its own."""
        if isinstance(self.critic.extractor, WordSum):
            return ids
        return relaxations.embed_tokens(self.model.words, ids)

    def features(self, ids: tf.Tensor) -> tf.Tensor:
        return self.critic.features(self.embed(ids))

    def draw(self, real: tf.Tensor, rng: Rng, soft: bool = False) -> Draw:
        """Soft words are left for later, as they need a gradient."""
        batch = real.shape[0] // self.real_batches
        latent = None
        if self.model.latent_size:
            latent = rng.named("prior").normal([batch, self.model.latent_size])
        if soft:
            return Draw(real, latent, None)
        return Draw(real, latent, self.generate(rng, batch, latent))

    def soft_words(self, draw: Draw, tau: float, rng: Rng) -> Embedded:
        """G(z) by soft-argmax (Eq. 7), or by Gumbel-softmax if the generator samples its words."""
        model = self.model
        shape = draw.real.shape
        gumbel = rng.named("gumbel") if self.shape.decoding == "sample" else None
        memory = model.begin(shape[0], draw.latent)
        soft = relaxations.soft_argmax(model.words, model.advance, memory, shape, tau, gumbel)
        return soft.embedded

    def straight_through_words(self, draw: Draw) -> Embedded:
        logits = self.model.teacher_forced(draw.ids, draw.latent)
        return relaxations.straight_through_tokens(self.model.words, draw.ids, logits)

    def logits_of(self, draw: Draw) -> tf.Tensor:
        """The logits that its samples were drawn from, now with a gradient."""
        return self.model.teacher_forced(draw.ids, draw.latent) / self.temperature

    def kl_from(self, start: LanguageModel, logits: tf.Tensor, draw: Draw) -> tf.Tensor:
        """The KL divergence of a sample from `start`, exact over each next word."""
        of_start = tf.stop_gradient(start.teacher_forced(draw.ids, draw.latent)) / self.temperature
        by_token = reinforce.divergence(logits, of_start) * predicted(draw.ids)
        return tf.reduce_mean(tf.reduce_sum(by_token, -1))


def reinforce_loss(logits: tf.Tensor, ids: tf.Tensor, costs: tf.Tensor) -> tf.Tensor:
    """Makes a sample likelier the lower its cost. `costs` covers the samples of all replicas."""
    rewards = -reinforce.standardised(costs)[:, None]
    surprisals = gather(surprisal(logits, ids))
    return tf.reduce_mean(reinforce.policy_loss(surprisals, rewards, 0.0))
