"""CipherGAN's generator in NumPy, for reading text with weights that stand still.

It gives the Keras model's logits, but needs no tracing and writes far less to memory.
"""

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.models.ciphergan import CipherGanGenerator, Convolution


class _Layer:
    """A convolution of width 1, and its normalisation over a sentence's positions and channels."""

    def __init__(self, layer: Convolution) -> None:
        self.kernel = layer.kernel.numpy()[0]
        self.bias = layer.bias.numpy()
        self.scale = layer.scale.numpy()
        self.offset = layer.offset.numpy()
        self.epsilon = layer.epsilon

    def products(self, inputs: np.ndarray) -> np.ndarray:
        flat = inputs.reshape(-1, inputs.shape[-1]) @ self.kernel
        return flat.reshape(*inputs.shape[:-1], -1)

    def centre(self, products: np.ndarray) -> np.ndarray:
        """Adds the bias and takes away each sentence's mean, in place. Returns each one's gain."""
        rows = products.reshape(len(products), -1)
        means = rows @ np.full(rows.shape[1], 1 / rows.shape[1], np.float32) + self.bias.mean()
        products += (self.bias - means[:, None])[:, None]
        variances = np.vecdot(rows, rows) / rows.shape[1]
        return self.scale / np.sqrt(variances + self.epsilon)[:, None]

    def finish(self, products: np.ndarray) -> np.ndarray:
        gains = self.centre(products)
        products *= gains[:, None]
        products += self.offset
        return products

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.finish(self.products(inputs))


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0, out=values)


class Reader:
    def __init__(self, model: CipherGanGenerator, runs_blocks: bool) -> None:
        self._by_symbol = model.symbol_vectors().numpy()
        self._by_position = model.position_vectors().numpy()
        self._first = _Layer(model.first)
        self._widening = [_Layer(layer) for layer in model.widening]
        self._blocks = []
        if runs_blocks:
            self._blocks = [(_Layer(inner), _Layer(outer)) for inner, outer in model.blocks]
        self._last = _Layer(model.last)

    def logits(self, text: Sentences) -> np.ndarray:
        """[tokens, symbols]. No sentence may be longer than the network."""
        ids = text.padded(len(self._by_position))
        x = _relu(self._first.finish(self._by_symbol[ids] + self._by_position))
        for layer in self._widening:
            x = _relu(layer(x))
        for inner, outer in self._blocks:
            x = _relu(x + outer(_relu(inner(x))))
        # Padding counts in the last normalisation, but its own logits are not wanted.
        products = self._last.products(x)
        gains = self._last.centre(products)
        return _relu(products[text.owners, text.positions] * gains[text.owners] + self._last.offset)
