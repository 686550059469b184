"""Writes words into a sentence's gaps. The words outside the gaps are forced, so they all stay."""

import collections
import itertools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.models.infiller import END, PAD, Caches, Infiller
from fm_gan_tf.style_transfer.infill.packing import width_for

Fills = list[list[int]]  # The tokens for each gap.

WAYS = 2  # The gaps begin with the likeliest token, and then with the next likeliest.
_SOURCES_AT_ONCE = 24
_LONGEST_FILL = 6


class _Draft:
    """One way through a source."""

    def __init__(self, source: list[int], gap: int, way: int) -> None:
        self._way = way
        # The kept tokens before each gap, and those after the last.
        runs = itertools.groupby(source[1:], lambda token: token == gap)
        self._kept = collections.deque(list(run) for is_gap, run in runs if not is_gap)
        self._forced = collections.deque([] if source[1] == gap else self._kept.popleft())
        self.fills: Fills = [[]]
        self.last = END
        self.has_failed = False

    @property
    def is_over(self) -> bool:
        return self.has_failed or not self._kept

    @property
    def closer(self) -> int:
        """The token that ends the next gap."""
        return self._kept[0][0] if self._kept else END

    def advance(self, likeliest: list[int]) -> None:
        if self.is_over:
            return
        if self._forced:
            self.last = self._forced.popleft()
            return
        fill = self.fills[-1]
        self.last = likeliest[0 if fill else self._way]
        if self.last != self.closer:
            fill.append(self.last)
            self.has_failed = len(fill) > _LONGEST_FILL
            return
        self._forced.extend(self._kept.popleft()[1:])
        if self._kept:
            self.fills.append([])


class Filler:
    def __init__(self, model: Infiller) -> None:
        self._model = model
        self._encode = tf.function(self._encode_sources, jit_compile=True, autograph=False)
        self._step = tf.function(self._next_tokens, jit_compile=True, autograph=False)

    def __call__(self, sources: Sequence[list[int]], style: int) -> list[list[Fills]]:
        """Up to WAYS fillings of each source, which is as in a `Template`."""
        gap = self._model.gap

        def size(number: int) -> tuple[int, int]:
            """Writing ends at the last gap, so sources whose last gaps are alike go together."""
            source = sources[number]
            return width_for(len(source)), len(source) - source[::-1].index(gap)

        order = sorted(range(len(sources)), key=size)
        found: list[list[Fills]] = [[] for _ in sources]
        for first in range(0, len(order), _SOURCES_AT_ONCE):
            numbers = order[first : first + _SOURCES_AT_ONCE]
            drafts = self._write([sources[number] for number in numbers], style)
            for number, draft in zip(np.repeat(numbers, WAYS), drafts, strict=False):
                if draft.is_over and not draft.has_failed:
                    found[number].append(draft.fills)
        return found

    def _write(self, sources: list[list[int]], style: int) -> list[_Draft]:
        sources = sources + sources[:1] * (_SOURCES_AT_ONCE - len(sources))
        tokens = Sentences.of(sources).padded(width_for(max(map(len, sources))), PAD)
        drafts = [_Draft(each, self._model.gap, way) for each in sources for way in range(WAYS)]
        memory, present = self._encode(tokens)
        length = tokens.shape[1] + _LONGEST_FILL
        caches = self._model.empty_caches(len(drafts), tokens.shape[1], length)
        for time in range(length):
            last = np.array([draft.last for draft in drafts], np.int32)
            closers = np.array([draft.closer for draft in drafts], np.int32)
            inputs = (last, closers, tf.constant(time), tf.constant(style), memory, present)
            likeliest, caches = self._step(*inputs, caches, time == 0)
            for draft, choices in zip(drafts, likeliest.numpy().tolist(), strict=True):
                draft.advance(choices)
            if all(draft.is_over for draft in drafts):
                break
        return drafts

    def _encode_sources(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        present = tokens != PAD
        memory = self._model.encode(tokens, tf.range(tokens.shape[1]), present[:, None, :])
        return tf.repeat(memory, WAYS, 0), tf.repeat(present, WAYS, 0)

    def _next_tokens(
        self,
        last: tf.Tensor,
        closers: tf.Tensor,
        time: tf.Tensor,
        style: tf.Tensor,
        memory: tf.Tensor,
        present: tf.Tensor,
        caches: Caches,
        is_first: bool,
    ) -> tuple[tf.Tensor, Caches]:
        """[rows, WAYS]: the likeliest next tokens, in order."""
        model = self._model
        states, caches = model.write(last, time, style, memory, present, caches, is_first)
        columns = tf.math.top_k(model.next_logs(states, closers), WAYS).indices
        outputs = tf.gather(model.outputs, tf.maximum(columns - 1, 0))
        return tf.where(columns == 0, closers[:, None], outputs), caches
