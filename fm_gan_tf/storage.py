"""The one owner of writing and deleting.

A file is replaced whole or not at all, an input is never an output, and a path is never a pattern.
"""

import contextlib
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
from fm_gan_tf.privacy import barred, check_not_input

OUR_PREFIX = ".fm_gan_tf-"  # Of the files and folders that hold nothing of the user's.
Content = str | bytes

_REPORTS = f"{OUR_PREFIX}reports.json"


def path_of(name: str | os.PathLike[str]) -> epath.Path:
    return epath.Path(name).expanduser()


def is_local(path: epath.Path) -> bool:
    return "://" not in str(path)


def absolute(name: str) -> str:
    path = path_of(name)
    return os.path.abspath(path) if is_local(path) else str(path)


def names_in(folder: epath.Path) -> list[str]:
    if not folder.is_dir():
        return []
    if is_local(folder):  # epath hides local names that end in a tilde.
        return sorted(os.listdir(folder))
    return sorted(path.name for path in folder.iterdir())


def matching(folder: epath.Path, pattern: str) -> list[str]:
    """The names below `folder` that fit a glob. The folder's own name is taken literally."""
    head, _, rest = pattern.partition("/")
    found = [head] if head in (".", "..") else fnmatch.filter(names_in(folder), head)
    if not head.startswith("."):
        found = [name for name in found if not name.startswith(".")]
    if not rest:
        return found
    return [f"{parent}/{name}" for parent in found for name in matching(folder / parent, rest)]


def json_in(path: epath.Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged. A failure to read it is neither, and is raised."""
    if not path.exists() or path.is_dir():
        return {}
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def contents(folder: str) -> dict[str, bytes]:
    """The files that a library has written in a temporary folder, by their names there."""
    files = (path for path in pathlib.Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(files)}


def digest(content: Content) -> str:
    return hashlib.sha256(_as_bytes(content)).hexdigest()


def _as_bytes(content: Content) -> bytes:
    return content.encode() if isinstance(content, str) else content


def is_full_disk(error: BaseException) -> bool:
    """TensorFlow passes on the system's words, but not its error number."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def make_folder(folder: epath.Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder.")
    if not is_local(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            pathlib.Path(each).mkdir(0o777 & ~barred(each), exist_ok=True)


def make_private(file: epath.Path) -> None:
    """For a file that a library has made, which may be open to more people than the inputs are."""
    if not os.path.exists(file):
        return
    mode = os.stat(file).st_mode
    if mode & barred(file):
        os.chmod(file, mode & ~barred(file))


def _create(file: epath.Path, content: bytes) -> None:
    if not is_local(file):
        file.write_bytes(content)
        return
    opener = functools.partial(os.open, mode=0o666 & ~barred(file))
    with open(file, "wb", opener=opener) as opened:
        opened.write(content)


def move(source: epath.Path, target: epath.Path) -> None:
    """Gives a finished temporary file its name, once its content is on the disk."""
    check_not_input(target)
    if is_local(source):
        with open(source, "rb+") as file:
            os.fsync(file.fileno())
        mode = os.stat(target if target.exists() else source).st_mode
        os.chmod(source, mode & ~barred(target))
    source.replace(target)


def write_all(files: Mapping[epath.Path, Content]) -> None:
    """Replaces no file until all have been written beside their places."""
    for path in files:
        _check_writable(path)
    drafts = {path: path.parent / f"{OUR_PREFIX}{secrets.token_hex(6)}" for path in files}
    try:
        for path, content in files.items():
            make_folder(path.parent)
            with _naming(path):
                _create(drafts[path], _as_bytes(content))
        for path, draft in drafts.items():
            with _naming(path):
                move(draft, path)
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _check_writable(path: epath.Path) -> None:
    check_not_input(path)
    if path.is_dir():
        raise UserError(f"{path} is a folder, not a file.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only.")


@contextlib.contextmanager
def _naming(path: epath.Path) -> Iterator[None]:
    """An error names the file that the user knows, not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write(path: epath.Path, content: Content) -> None:
    write_all({path: content})


def is_stream(path: epath.Path) -> bool:
    """Whether it is a pipe or a device, which can be neither replaced nor read twice."""
    if re.match(r"/dev/(std(in|out|err)$|fd/)", str(path)):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not path.is_dir()


def write_output(path: epath.Path, content: bytes) -> None:
    """To a path that the user named: a link is followed, and a pipe or device is written to."""
    if is_stream(path):
        check_not_input(path)
        path.write_bytes(content)
    elif os.path.islink(path):
        write(epath.Path(os.path.realpath(path)), content)
    else:
        write(path, content)


def check_report(folder: str, names: Iterable[str]) -> None:
    """A report replaces only what an earlier one wrote there, and nobody has edited since."""
    root = path_of(folder)
    ours = json_in(root / _REPORTS)
    for name in names:
        _check_writable(root / name)
        if (root / name).exists() and ours.get(name) != digest((root / name).read_bytes()):
            raise UserError(
                f"{root / name} is not as this program wrote it, so it is left alone. Move it, or "
                "choose another --output_dir."
            )


def write_report(folder: str, files: Mapping[str, Content]) -> None:
    check_report(folder, files)
    digests = json_in(path_of(folder) / _REPORTS)
    digests |= {name: digest(content) for name, content in files.items()}
    write_folder(folder, {**files, _REPORTS: json.dumps(digests)})


def remove_outdated_reports(folder: str, prefix: str, current: Container[str]) -> None:
    """Deletes the unedited files with this prefix that only an earlier report wrote."""
    root = path_of(folder)
    for name, written in json_in(root / _REPORTS).items():
        if not name.startswith(prefix) or name in current or name not in names_in(root):
            continue
        if digest((root / name).read_bytes()) == written:
            (root / name).unlink()


def write_folder(folder: str, files: Mapping[str, Content]) -> None:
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
