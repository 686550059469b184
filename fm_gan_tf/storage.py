"""The one owner of writing and deleting.

A file is replaced whole or not at all, an input is never an output, and a path is never a pattern.
"""

import contextlib
import contextvars
import dataclasses
import errno
import fnmatch
import functools
import hashlib
import json
import os
import pathlib
import re
import secrets
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from etils import epath

from fm_gan_tf.messages import Report, UserError

OUR_PREFIX = ".fm_gan_tf-"  # of temporary files and folders, which hold nothing of the user's
Content = str | bytes

_REPORTS = f"{OUR_PREFIX}reports.json"


@dataclasses.dataclass
class _Inputs:
    """What the command has read. Files go by device and inode, which no spelling changes."""

    flags: dict[tuple[int, int], str] = dataclasses.field(default_factory=dict)
    folders: set[pathlib.Path] = dataclasses.field(default_factory=set)
    barred: int = 0  # the permissions that its outputs must lack


_INPUTS = contextvars.ContextVar[_Inputs | None]("inputs", default=None)


def path_of(name: str | os.PathLike[str]) -> epath.Path:
    return epath.Path(name).expanduser()


def absolute(name: str) -> str:
    path = path_of(name)
    return os.path.abspath(path) if is_local(path) else str(path)


def is_local(path: epath.Path) -> bool:
    return "://" not in str(path)


def names_in(folder: epath.Path) -> list[str]:
    if not folder.is_dir():
        return []
    # epath hides local names that end in a tilde.
    return sorted(os.listdir(folder) if is_local(folder) else (p.name for p in folder.iterdir()))


def matching(folder: epath.Path, pattern: str) -> list[str]:
    """The names below `folder` that fit a glob. The folder's own name is taken literally."""
    head, _, rest = pattern.partition("/")
    found = [head] if head in (".", "..") else fnmatch.filter(names_in(folder), head)
    found = [name for name in found if head.startswith(".") or not name.startswith(".")]
    return [f"{f}/{name}" for f in found for name in matching(folder / f, rest)] if rest else found


def json_in(path: epath.Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, OSError):
        return {}
    return content if isinstance(content, dict) else {}


def contents(folder: str) -> dict[str, bytes]:
    """The files that a library has written in a temporary folder, by their names there."""
    files = (path for path in pathlib.Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(files)}


@contextlib.contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within it, a file given to `protect` can be neither replaced nor deleted, and whoever may
    not read it may not read what is written either."""
    token = _INPUTS.set(_Inputs())
    try:
        yield
    finally:
        _INPUTS.reset(token)


def _barred() -> int:
    return (_INPUTS.get() or _Inputs()).barred


def make_private(file: epath.Path) -> None:
    """For a file that a library has made, and so with more permissions than ours may have."""
    if _barred() and os.path.exists(file):
        os.chmod(file, os.stat(file).st_mode & ~_barred())


def _create(file: epath.Path, content: bytes) -> None:
    if not is_local(file):
        file.write_bytes(content)
        return
    with open(file, "xb", opener=functools.partial(os.open, mode=0o666 & ~_barred())) as opened:
        opened.write(content)


def keep_as_private_as(file: epath.Path | pathlib.Path | int, right: int = 0o4) -> None:
    """Shuts out the group and others, where they lack that right to `file`."""
    if (inputs := _INPUTS.get()) is not None and os.name == "posix" and os.path.exists(file):
        status = os.stat(file)
        if not status.st_mode & right:
            is_shared = status.st_mode & right << 3 and status.st_gid == os.getegid()
            inputs.barred |= 0o007 if is_shared else 0o077


def keep_inputs_private_in(folder: epath.Path) -> None:
    """A closed folder hides the inputs inside it, but not their copies in `folder`."""
    above = {(place := pathlib.Path(folder).resolve()), *place.parents}
    for parent in (_INPUTS.get() or _Inputs()).folders - above:
        keep_as_private_as(parent, 0o1)


def _identity(file: epath.Path | int) -> tuple[int, int] | None:
    if not os.path.isfile(file):
        return None
    status = os.stat(file)
    return status.st_dev, status.st_ino


def protect(file: epath.Path | int, flag: str) -> None:
    """Marks a file, or an open one's descriptor, as read through `--flag`."""
    if (inputs := _INPUTS.get()) is not None and (identity := _identity(file)):
        inputs.flags.setdefault(identity, flag)
        if flag != "flagfile":
            keep_as_private_as(file)
            inputs.folders.update(
                () if isinstance(file, int) else pathlib.Path(file).resolve().parents
            )


def check_not_input(path: epath.Path) -> None:
    if (identity := _identity(path)) and (flag := (_INPUTS.get() or _Inputs()).flags.get(identity)):
        raise UserError(
            f"{path} is read through --{flag}, and this command would replace it. "
            "Write somewhere else, or read a copy of it."
        )


def is_full_disk(error: BaseException) -> bool:
    """TensorFlow passes on the system's words, but not its error number."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def make_folder(folder: epath.Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder.")
    if not is_local(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    for each in reversed(missing):
        pathlib.Path(each).mkdir(0o777 & ~_barred(), exist_ok=True)


def move(source: epath.Path, target: epath.Path) -> None:
    """Gives a finished temporary file its name, once its content is on the disk."""
    check_not_input(target)
    if is_local(source):
        with open(source, "rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            os.chmod(source, os.stat(target).st_mode)
        make_private(source)
    source.replace(target)


def write_all(files: Mapping[epath.Path, Content]) -> None:
    """Replaces no file until all have been written beside their places."""
    for path in files:
        check_not_input(path)
        if path.is_dir():
            raise UserError(f"{path} is a folder, not a file.")
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise UserError(f"{path} is read-only.")
    drafts = {path: path.parent / f"{OUR_PREFIX}{secrets.token_hex(6)}" for path in files}
    try:
        for path, content in files.items():
            make_folder(path.parent)
            with _naming(path):
                _create(drafts[path], content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            with _naming(path):
                move(draft, path)
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


@contextlib.contextmanager
def _naming(path: epath.Path) -> Iterator[None]:
    """An error names the file that the user knows, not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write(path: epath.Path, content: Content) -> None:
    write_all({path: content})


def write_output(path: epath.Path, content: bytes) -> None:
    """To a path that the user named: a link is followed, and a pipe or device is written to."""
    stream = re.match(r"/dev/(std(out|err)$|fd/)", str(path))
    if stream or (os.path.exists(path) and not os.path.isfile(path) and not path.is_dir()):
        check_not_input(path)
        path.write_bytes(content)
    else:
        write(epath.Path(os.path.realpath(path)) if os.path.islink(path) else path, content)


def write_report(folder: str, files: Mapping[str, Content]) -> None:
    """Replaces only what an earlier report wrote there, and nobody has edited since."""

    def digest(content: Content) -> str:
        return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()

    ours = json_in((root := path_of(folder)) / _REPORTS)
    for name in files:
        check_not_input(root / name)
        if (root / name).exists() and ours.get(name) != digest((root / name).read_bytes()):
            raise UserError(
                f"{root / name} is not as this program wrote it, so it is left alone. Move it, or "
                "choose another --output_dir."
            )
    listed = json.dumps(ours | {name: digest(content) for name, content in files.items()})
    write_folder(folder, {**files, _REPORTS: listed})


def remove_outdated_reports(folder: str, prefix: str, current: Container[str]) -> None:
    """Deletes the unedited files with this prefix that only an earlier report wrote."""
    root = path_of(folder)
    for name, written in json_in(root / _REPORTS).items():
        if not name.startswith(prefix) or name in current or name not in names_in(root):
            continue
        if hashlib.sha256((root / name).read_bytes()).hexdigest() == written:
            (root / name).unlink()


def write_folder(folder: str, files: Mapping[str, Content]) -> None:
    keep_inputs_private_in(path_of(folder))
    write_all({path_of(folder) / name: content for name, content in files.items()})


def write_new(folder: str, files: Mapping[str, Content]) -> Report:
    """Replaces nothing. The report lists the paths."""
    for name in files:
        if (path_of(folder) / name).exists():
            raise UserError(f"{path_of(folder)} already holds {name}. Choose a new folder.")
    write_folder(folder, files)
    return Report("\n".join(str(path_of(folder) / name) for name in files))


def remove(folder: epath.Path, names: Iterable[str]) -> None:
    """Deletes these files of `folder`, and then the subfolders that this has emptied."""
    paths = [folder / name for name in sorted(names)]
    for path in paths:
        check_not_input(path)
    for path in paths:
        path.unlink(missing_ok=True)
    parents = {parent for path in paths for parent in path.parents if folder in parent.parents}
    for parent in sorted(parents, reverse=True):
        if parent.is_dir() and not names_in(parent) and not os.path.islink(parent):
            parent.rmdir()


def remove_temporary(folder: epath.Path) -> None:
    assert folder.name.startswith(OUR_PREFIX)
    if folder.exists():
        folder.rmtree()


@contextlib.contextmanager
def scratch(parent: epath.Path) -> Iterator[epath.Path]:
    """An empty folder for a library to write in. One process at a time may have it."""
    folder = parent / f"{OUR_PREFIX}scratch"
    remove_temporary(folder)
    make_folder(folder)
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            remove_temporary(folder)
