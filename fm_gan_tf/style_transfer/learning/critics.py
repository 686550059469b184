"""A critic for each style, which compares its real text with transfers into it (Eq. 10)."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import tensorflow as tf

from fm_gan_tf.models.critics import Critic, users_critic
from fm_gan_tf.models.rewriter import Rewriter
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.relaxations import Embedded
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.style_transfer.data.corpus import STYLES
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.writing import in_other_style, write_softly
from fm_gan_tf.training.objective import Tensors


class CriticShape(Protocol):
    """The settings of a recipe that its critics are built by."""

    @property
    def critic(self) -> str | None: ...
    @property
    def critic_input(self) -> str: ...
    @property
    def filters(self) -> int: ...
    @property
    def features(self) -> str: ...
    @property
    def shared_extractor(self) -> bool: ...
    @property
    def relaxation_temperature(self) -> float: ...
    @property
    def feedback_gradient(self) -> bool: ...


class Trace(NamedTuple):
    """What a critic may read of the decoder's writing of a batch."""

    states: tf.Tensor
    words: tf.Tensor  # Embedded.
    ids: tf.Tensor


class StyleCritics:
    def __init__(
        self, model: Rewriter, shape: CriticShape, make: Callable[[TextCnn, int], Critic]
    ) -> None:
        """`make` gives the critic of an extractor and a style, unless the user gave their own."""
        self._model = model
        self._shape = shape
        size = 2 * model.size if shape.critic_input == "both" else model.size
        first = TextCnn(size, shape.filters, shape.features, name="cnn0")
        second = first
        if not shape.shared_extractor:
            second = TextCnn(size, shape.filters, shape.features, name="cnn1")
        self.critics = []
        for style, extractor in zip(STYLES, (first, second), strict=True):
            if shape.critic:
                self.critics.append(users_critic(shape.critic, extractor))
            else:
                self.critics.append(make(extractor, style))

    def transfers(self, batch: Batch) -> Trace:
        """The batch in the other style, in soft words."""
        soft = write_softly(
            self._model,
            in_other_style(self._model, batch),
            batch.ids.shape,
            self._shape.relaxation_temperature,
            self._shape.feedback_gradient,
        )
        states = tf.transpose(soft.memories[0], [1, 0, 2])
        return Trace(states, soft.embedded.vectors, soft.ids)

    def real(self, batch: Batch, states: tf.Tensor) -> Trace:
        """It has no gradient, or the generator could win by changing how real text looks."""
        words = self._model.words.embed(batch.ids)
        return Trace(tf.stop_gradient(states), tf.stop_gradient(words), batch.ids)

    def game(self, real: Trace, transfers: Trace) -> tuple[Losses, Tensors]:
        """The sum of the two styles' losses, and the mean of what they log."""
        results = []
        for style, critic in zip(STYLES, self.critics, strict=True):
            results.append(critic.game(self._read(real, style), self._read(transfers, 1 - style)))
        (first, first_logs), (second, second_logs) = results
        losses = Losses(
            generator=first.generator + second.generator, critic=first.critic + second.critic
        )
        logs = {tag: (first_logs[tag] + second_logs[tag]) / 2 for tag in first_logs}
        return losses, logs

    def _read(self, trace: Trace, source_style: int) -> Embedded:
        """Every other row, since rows alternate between the styles."""
        parts = {
            "states": [trace.states],
            "words": [trace.words],
            "both": [trace.states, trace.words],
        }
        vectors = tf.concat(parts[self._shape.critic_input], -1)
        return Embedded(vectors[source_style::2], present(trace.ids[source_style::2]))
