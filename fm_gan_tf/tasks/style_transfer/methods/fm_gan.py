"""FM-GAN for style transfer: FMD between a style's real text and transfers into it (Eq. 10)."""

import functools
from typing import Any

import tensorflow as tf

from fm_gan_tf.models.critics import Critic, Discriminator, FeatureCritic, users_critic
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.layers import dense, present, previous_tokens
from fm_gan_tf.nn.lstm import State
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import Embedded, soft_argmax
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT
from fm_gan_tf.tasks.style_transfer.data.corpus import Corpus
from fm_gan_tf.tasks.style_transfer.methods.mle import Batch, Mle
from fm_gan_tf.tasks.style_transfer.settings import TransferSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Player, Staged, Tensors, Update, critic_optimizer

Trace = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # states, embedded words and their ids


def _rest(pairs: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
    """Stands in for a critic's update, since every step has as many updates."""
    return {}, {}


class FmGan(Mle):
    critic_share = 1.0  # the weight of each critic's loss in their total

    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        assert settings.game
        self.game = game = settings.game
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
        adam = critic_optimizer(settings.optimizer, game.training)
        critic = Player.of(named_weights(critic=self.critics), adam)
        self.players = {**self.players, "critic": critic}
        # The generator's update moves the critic too, since it has computed all that needs.
        critic_alone = Staged(self._traces, self._critic_update)
        extra = game.training.critic_steps - 1
        adversarial: list[Update | Staged] = [*[critic_alone] * extra, self._joint_update]
        if game.pretrain_steps:
            self.later_stages = {game.pretrain_steps: adversarial}
            self.updates = [*[_rest] * extra, *self.updates]
        else:
            self.updates = adversarial

    def learning_rate(self, step: tf.Tensor) -> Any:
        rate, first = self.settings.optimizer.learning_rate, self.game.pretrain_learning_rate
        return tf.where(step < self.game.pretrain_steps, first, rate) if first else rate

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        assert self.game.transport
        return FeatureCritic(extractor, IPOT(*self.game.transport.arguments))

    def _transfer(self, batch: Batch) -> Trace:
        model, temperature = self.model, self.game.cnn.relaxation_temperature
        content = model.encode(batch.sources, batch.styles, 1 - batch.styles)

        def step(word: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            # Through a confident decoder, this gradient grows at every word.
            word = word if self.game.feedback_gradient else tf.stop_gradient(word)
            return model.advance(word, state, content)

        start = model.begin(content).state
        soft = soft_argmax(model.words, step, start, batch.ids.shape, temperature)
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

    def _critic_update(self, traces: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"critic": self._game(*traces)[0].critic}, {}

    def _joint_update(self, pairs: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, rng)
        fake = self._transfer(batch)
        losses, states = self.likelihood_losses(batch, fake[2], rng)
        game, logs = self._game(self._real(batch, states), fake)
        weight = self.game.adversarial_weight * self.ramp(rng, self.game.pretrain_steps)
        losses |= {"generator/adversarial": weight * game.generator, "critic": game.critic}
        return losses, logs


class Cae(FmGan):
    """The cross-aligned autoencoder: the critics are Shen et al.'s (2017) discriminators."""

    critic_share = 0.5

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, f"head{style}"))
