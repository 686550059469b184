"""Asks the model what it makes of whole sentences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.models.infiller import BEGIN, END, Infiller
from fm_gan_tf.style_transfer.infill.packing import Row, stacked
from fm_gan_tf.style_transfer.infill.pieces import Pieces

_WIDTH = 128
_ROWS_AT_ONCE = 3


class Reader:
    def __init__(self, model: Infiller, pieces: Pieces) -> None:
        def judge(text: Any) -> tf.Tensor:
            return tf.stack(model.judge(text), -1)

        self.model = model
        self._pieces = pieces
        self._predict = tf.function(model.predict, jit_compile=True, autograph=False)
        self._judge = tf.function(judge, jit_compile=True, autograph=False)

    def logs(self, rows: Rows) -> list[np.ndarray]:
        """The log probability of each token, and of the sentence's end."""
        framed = [self._framed(END, row) for row in rows]
        return [each[1:] for each in _applied(self._predict, framed, most_shared=_WIDTH)]

    def odds(self, rows: Rows) -> np.ndarray:
        """[sentences, 2]: the log odds that each has style 1, and that it is spoilt."""
        framed = [self._framed(BEGIN, row) for row in rows]
        first_tokens = [each[0] for each in _applied(self._judge, framed, most_shared=0)]
        return np.reshape(first_tokens, (-1, 2))

    def _framed(self, first: int, row: list[str]) -> tuple[int, ...]:
        return (first, *self._pieces.of_sentence(row), END)[:_WIDTH]


def _applied(
    model: Callable[..., tf.Tensor], sentences: Sequence[tuple[int, ...]], most_shared: int
) -> list[np.ndarray]:
    """What the model gives at the tokens of each sentence."""
    rows: list[Row] = []
    places = {}
    # In this order, a sentence shares as much as it can with the one before it.
    for tokens in sorted(set(sentences)):
        path = rows[-1].add(tokens, most_shared) if rows else None
        if path is None:
            rows.append(Row(_WIDTH))
            path = rows[-1].add(tokens)
        places[tokens] = (len(rows) - 1, path)

    rows += [Row(_WIDTH) for _ in range(-len(rows) % _ROWS_AT_ONCE)]
    of_rows: list[np.ndarray] = []
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        of_rows.extend(model(stacked(rows[first : first + _ROWS_AT_ONCE])).numpy())
    return [of_rows[row][path] for row, path in map(places.__getitem__, sentences)]
