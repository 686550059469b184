"""What the models are made of: matrix products, small layers, and saving."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.messages import UserError
from fm_gan_tf.nn.random import shape_of

IMPOSSIBLE = -1e9  # The logit of a token that must never be chosen.


@contextlib.contextmanager
def mixed_precision(enabled: bool) -> Iterator[None]:
    """Sets Keras's dtype policy. bfloat16 has float32's range, so the loss needs no scaling."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if enabled else before)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def product(operation: Callable[..., tf.Tensor], left: Any, right: Any, **more: Any) -> tf.Tensor:
    """Our layers follow the dtype policy here alone, so their own dtype is float32."""
    dtype = keras.config.dtype_policy().compute_dtype
    left = tf.cast(tf.convert_to_tensor(left), dtype)
    right = tf.cast(tf.convert_to_tensor(right), dtype)
    return tf.cast(operation(left, right, **more), tf.float32)


def matmul(left: Any, right: Any, **more: Any) -> tf.Tensor:
    return product(tf.matmul, left, right, **more)


def project(inputs: tf.Tensor, kernel: Any, transposed: bool = False) -> tf.Tensor:
    """[..., m] times [m, n], as one matrix product."""
    flat = matmul(tf.reshape(inputs, [-1, inputs.shape[-1]]), kernel, transpose_b=transposed)
    return tf.reshape(flat, [*shape_of(inputs)[:-1], flat.shape[-1]])


def _argument_names(method: Callable[..., Any]) -> list[str]:
    """Without `self` and `**kwargs`."""
    _, *parameters = inspect.signature(method).parameters.values()
    return [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]


class Serializable:
    """Mix it in before the Keras class, and store each argument of `__init__` under its own name.

    Every subclass is registered with Keras.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        keras.saving.register_keras_serializable("fm_gan_tf")(cls)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})  # `product` says why.

    @classmethod
    def named(cls, name: str, flag: str) -> Any:
        """The subclass, or the object, that a setting names. No code is imported for it."""
        found = getattr(name, "value", None)  # Python may have given the object itself.
        if found is None:
            found = keras.saving.get_registered_object(f"fm_gan_tf>{name}")
        is_subclass = isinstance(found, type) and issubclass(found, cls)
        if not is_subclass and not isinstance(found, cls):
            raise UserError(
                f"--{flag}: {name} is not a {cls.__name__} that this program knows. In Python, "
                f"define its class first, or give it as `{flag}`."
            )
        return found

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()  # type: ignore[misc]
        for ancestor in type(self).__mro__:
            if issubclass(ancestor, Serializable) and "__init__" in vars(ancestor):
                for name in _argument_names(ancestor.__init__):
                    config[name] = keras.saving.serialize_keras_object(getattr(self, name))
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{n: keras.saving.deserialize_keras_object(x) for n, x in config.items()})


class Linear(keras.layers.Layer):
    """A matrix to multiply by, or to look rows up in. Checkpoints call it `owner/name`."""

    def __init__(
        self, owner: str, name: str, shape: tuple[int, ...], initializer: Any = None
    ) -> None:
        super().__init__(name=owner, dtype="float32")
        self.kernel = self.add_weight(shape, initializer, name=name)
        self.name = name  # The weight keeps the path that it was given under `owner`.
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return project(inputs, self.kernel.value)

    def rows(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.kernel.value, ids)


class WordEmbedding(keras.layers.Layer):
    """Words to vectors, and vectors to logits. The `barred` ids are never predicted."""

    def __init__(
        self, symbols: int, size: int, stddev: float, barred: list[int], tied: bool, name: str
    ) -> None:
        super().__init__(name=name, dtype="float32")
        shape = (symbols, size)
        normal = keras.initializers.RandomNormal
        self.embedding = self.add_weight(shape, normal(stddev=stddev), name="embedding")
        self.decoder: Any = None
        if not tied:
            self.decoder = self.add_weight(shape, normal(stddev=stddev), name="decoder")
        self.bias = self.add_weight((symbols,), "zeros", name="bias")
        is_barred = np.isin(range(symbols), barred)
        self._barred = np.where(is_barred, IMPOSSIBLE, 0).astype(np.float32)
        self.built = True

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embedding.value, ids)

    def logits(self, hidden: tf.Tensor) -> tf.Tensor:
        decoder = self.embedding if self.decoder is None else self.decoder
        return project(hidden, decoder.value, transposed=True) + (self.bias + self._barred)

    def favour_common_words(self, ids: np.ndarray) -> None:
        """Starts the bias at each word's log frequency in `ids`."""
        log_counts = np.log(np.bincount(ids, minlength=self.bias.shape[0]) + 1.0)
        self.bias.assign(log_counts - np.median(log_counts))


def dense(input_size: int, units: int, name: str, **kwargs: Any) -> keras.layers.Dense:
    """With its weights made now, as checkpoints and optimizers need."""
    layer = keras.layers.Dense(units, name=name, dtype="float32", **kwargs)
    layer.build((None, input_size))
    return layer


def present(ids: tf.Tensor) -> tf.Tensor:
    """1 at each token, and 0 at padding."""
    return tf.cast(ids != PAD, tf.float32)


def with_start(ids: tf.Tensor) -> tf.Tensor:
    """`ids` [batch, time] after the token that starts a sentence."""
    return tf.pad(ids, [[0, 0], [1, 0]], constant_values=END)


def previous_tokens(ids: tf.Tensor) -> tf.Tensor:
    """What a decoder reads before each of `ids` [batch, time], under teacher forcing."""
    return with_start(ids[:, :-1])


def delayed(x: tf.Tensor, steps: int) -> tf.Tensor:
    """`x` [batch, time, size] as it was `steps` earlier, and zero before the start."""
    if not steps:
        return x
    return tf.pad(x, [[0, 0], [steps, 0], [0, 0]])[:, :-steps]
