"""What surrounds every call from Python."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

from fm_gan_tf import privacy, random_state
from fm_gan_tf.api.arguments import options_of
from fm_gan_tf.commands import Command
from fm_gan_tf.messages import UserError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def checks_arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A missing or unknown argument is a `ValueError`, like every other mistake."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as error:
            names = ", ".join(name for name in signature.parameters if name != "self")
            raise UserError(f"{function.__name__}: {error}. It takes {names}.") from None
        return function(*arguments, **keywords)

    return checked


@contextlib.contextmanager
def using_models() -> Iterator[None]:
    """Building a model draws from the global generators, which are the caller's."""
    with privacy.protecting_inputs(), random_state.borrowed():
        yield


def run_command(settings: Mapping[str, Any], **fixed: Any) -> Any:
    with using_models():
        return Command.of(options_of(settings, **fixed)).run()
