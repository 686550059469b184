"""What a command has read. It may not replace that, nor show it to anyone who could not see it."""

import contextlib
import contextvars
import dataclasses
import os
import pathlib
from collections.abc import Iterator

from etils import epath

from fm_gan_tf.messages import UserError

_OTHERS = 0o007
_GROUP_AND_OTHERS = 0o077
_MAY_READ = 0o4
_MAY_ENTER = 0o1


@dataclasses.dataclass
class _Inputs:
    # The flag of each file, by its device and inode, which no spelling of its path changes.
    flags: dict[tuple[int, int], str] = dataclasses.field(default_factory=dict)
    folders: set[pathlib.Path] = dataclasses.field(default_factory=set)  # All above the inputs.
    barred: int = 0  # The permissions that some input file lacks.


_INPUTS = contextvars.ContextVar[_Inputs | None]("inputs", default=None)


def _inputs() -> _Inputs:
    """Outside `protecting_inputs`, nothing is remembered."""
    return _INPUTS.get() or _Inputs()


@contextlib.contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within it, a file given to `protect` can be neither replaced nor deleted."""
    token = _INPUTS.set(_Inputs())
    try:
        yield
    finally:
        _INPUTS.reset(token)


def protect(file: epath.Path | int, flag: str) -> None:
    """Marks a file, or an open one's descriptor, as read through `--flag`."""
    identity = _identity(file)
    if identity is None:
        return
    _inputs().flags.setdefault(identity, flag)
    if flag != "flagfile":
        keep_as_private_as(file)


def check_not_input(path: epath.Path) -> None:
    identity = _identity(path)
    if identity and identity in _inputs().flags:
        raise UserError(
            f"{path} is read through --{_inputs().flags[identity]}, and this command would "
            "replace it. Write somewhere else, or read a copy of it."
        )


def keep_as_private_as(file: epath.Path | int) -> None:
    """Whoever may not read `file` may not read what the command writes from now on."""
    if not os.path.exists(file):
        return
    inputs = _inputs()
    inputs.barred |= _shut_out(file, _MAY_READ)
    name = f"/dev/fd/{file}" if isinstance(file, int) else file
    inputs.folders.update(pathlib.Path(name).resolve().parents)


def barred(output: epath.Path) -> int:
    """The permissions that `output` must lack."""
    inputs = _inputs()
    place = pathlib.Path(output).resolve()
    bits = inputs.barred
    # A closed folder hides the inputs inside it, but not their copies outside.
    for folder in inputs.folders - {place, *place.parents}:
        bits |= _shut_out(folder, _MAY_ENTER)
    return bits


def _shut_out(path: epath.Path | pathlib.Path | int, right: int) -> int:
    """The permission bits of those who lack that right to `path`."""
    if os.name != "posix" or not os.path.exists(path):
        return 0
    status = os.stat(path)
    if status.st_mode & right:
        return 0
    our_group_has_it = status.st_mode & (right << 3) and status.st_gid == os.getegid()
    return _OTHERS if our_group_has_it else _GROUP_AND_OTHERS


def _identity(file: epath.Path | int) -> tuple[int, int] | None:
    if not os.path.isfile(file):
        return None
    status = os.stat(file)
    return status.st_dev, status.st_ino
