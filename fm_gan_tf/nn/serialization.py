"""Lets Keras save a layer or model, and rebuild it from its config."""

import inspect
from typing import Any, Self

import keras


class Serializable:
    """Mix it in before the Keras class, and store each argument of `__init__` under its own name.

    Every subclass is registered with Keras.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        keras.saving.register_keras_serializable("fm_gan_tf")(cls)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()  # type: ignore[misc]
        for ancestor in type(self).__mro__:
            if issubclass(ancestor, Serializable) and "__init__" in vars(ancestor):
                _, *parameters = inspect.signature(ancestor.__init__).parameters.values()
                for name in (p.name for p in parameters if p.kind is not p.VAR_KEYWORD):
                    config[name] = keras.saving.serialize_keras_object(getattr(self, name))
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{n: keras.saving.deserialize_keras_object(x) for n, x in config.items()})
