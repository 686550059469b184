"""FM-GAN for style transfer: FMD between a style's real text and transfers into it (Eq. 10)."""

import functools
from typing import Any

import tensorflow as tf

from fm_gan_tf.models.critics import Critic, Discriminator, FeatureCritic, users_critic
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.layers import dense, present, previous_tokens
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import Embedded
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.methods.guided import Guided
from fm_gan_tf.style_transfer.methods.mle import Batch
from fm_gan_tf.style_transfer.settings import TransferSettings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors, Update

Trace = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # states, embedded words and their ids


def _rest(pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
    """Stands in for a critic's update, since every step has as many updates."""
    return {}, {}


class FmGan(Guided):
    critic_share = 1.0  # the weight of each critic's loss in their total

    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        game = self.game
        size = self.model.size * (2 if game.critic_input == "both" else 1)
        cnn = functools.partial(TextCnn, size, game.cnn.filters, game.cnn.features)
        first = cnn(name="cnn0")
        extractors = [first, first if game.shared_extractor else cnn(name="cnn1")]
        self.critics = [
            users_critic(game.cnn.critic, each)
            if game.cnn.critic
            else self.make_critic(each, style)
            for style, each in enumerate(extractors)
        ]
        self.add_critic(self.critics)
        # The generator's update moves the critic too, since it has computed all that needs.
        critic_alone = Drawn(self._traces, self._critic_update)
        extra = game.training.critic_steps - 1
        adversarial: list[Update | Drawn] = [*[critic_alone] * extra, self._joint_update]
        if game.pretrain_steps:
            self.later_phases = {game.pretrain_steps: adversarial}
            self.updates = [*[_rest] * extra, *self.updates]
        else:
            self.updates = adversarial

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        transport = self.game.transport
        assert transport
        return FeatureCritic(extractor, IPOT(*transport.arguments), debiased=transport.debiased)

    def _transfer(self, batch: Batch) -> Trace:
        content = self.model.encode(batch.sources, batch.styles, 1 - batch.styles)
        soft = self.write_softly(content, batch)
        return tf.transpose(soft.memories[0], [1, 0, 2]), soft.embedded.vectors, soft.ids

    def _real(self, batch: Batch, states: tf.Tensor) -> Trace:
        """With no gradient, or the generator could win by changing how real text looks."""
        return (
            tf.stop_gradient(states),
            tf.stop_gradient(self.model.words.embed(batch.ids)),
            batch.ids,
        )

    def _critic_input(self, trace: Trace, first_row: int) -> Embedded:
        """Every other row, since rows alternate between the styles."""
        states, words, ids = trace
        parts = {"states": [states], "words": [words], "both": [states, words]}
        read = tf.concat(parts[self.game.critic_input], -1)
        return Embedded(read[first_row::2], present(ids[first_row::2]))

    def _game(self, real: Trace, fake: Trace) -> tuple[Losses, Tensors]:
        (first, first_logs), (second, second_logs) = (
            critic.game(self._critic_input(real, style), self._critic_input(fake, 1 - style))
            for style, critic in enumerate(self.critics)
        )
        losses = (self.critic_share * (a + b) for a, b in zip(first, second, strict=True))
        return Losses(*losses), {tag: (x + second_logs[tag]) / 2 for tag, x in first_logs.items()}

    def _traces(self, pairs: tf.Tensor, rng: Rng) -> tuple[Trace, Trace]:
        batch = self.draw(pairs, rng)
        content = self.model.encode(batch.noisy, batch.styles, batch.styles)
        states, _ = self.model.decode(previous_tokens(batch.ids), content)
        return self._real(batch, states), self._transfer(batch)

    def _critic_update(self, traces: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        return {"critic": self._game(*traces)[0].critic}, {}

    def _joint_update(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, rng)
        fake = self._transfer(batch)
        losses, states = self.likelihood_losses(batch, fake[2], rng)
        game, logs = self._game(self._real(batch, states), fake)
        losses |= {
            "generator/adversarial": self.weight(rng) * game.generator,
            "critic": game.critic,
        }
        return losses, logs


class Cae(FmGan):
    """The cross-aligned autoencoder: the critics are Shen et al.'s (2017) discriminators."""

    critic_share = 0.5

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, f"head{style}"))
