"""Reads TensorFlow's checkpoint files, and tells damage from a failure to read them."""

import os
import re
import tempfile

import numpy as np
import tensorflow as tf
from etils import epath

from fm_gan_tf import storage

_FAILURES = (tf.errors.OpError, ValueError, RuntimeError, IndexError)
_OF_THE_STORAGE = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.PermissionDeniedError,
    tf.errors.ResourceExhaustedError,
    tf.errors.UnauthenticatedError,
    tf.errors.UnavailableError,
)


class Damaged(Exception):
    """The files could be read, and they are not a whole checkpoint."""


def endings(prefix: epath.Path) -> list[str]:
    """Of a checkpoint's files. The index, which makes it count as written, comes last."""
    found = []
    for name in storage.names_in(prefix.parent):
        match = re.fullmatch(re.escape(prefix.name) + r"(\.data-\d+-of-\d+|\.index)", name)
        if match:
            found.append(match[1])
    return found


def read_tensors(prefix: epath.Path) -> dict[str, np.ndarray]:
    """Everything in a checkpoint, each tensor verified by its checksum."""
    try:
        return _read_in_place(prefix)
    except _OF_THE_STORAGE as error:
        raise _unreadable(prefix, error) from None
    except _FAILURES:
        # TensorFlow reports many failures to read as lost data. A copy shows which this is.
        return _read_a_copy(prefix)


def _read_in_place(prefix: epath.Path) -> dict[str, np.ndarray]:
    if not storage.is_local(prefix) or not re.search(r"[*?[\\]", prefix.as_posix()):
        return _parse(str(prefix))
    # TensorFlow would read this path as a pattern, so it gets links with plain names.
    with tempfile.TemporaryDirectory() as folder:
        for ending in endings(prefix):
            os.symlink(os.path.abspath(f"{prefix}{ending}"), f"{folder}/ckpt{ending}")
        return _parse(f"{folder}/ckpt")


def _read_a_copy(prefix: epath.Path) -> dict[str, np.ndarray]:
    try:
        files = {f"ckpt{end}": epath.Path(f"{prefix}{end}").read_bytes() for end in endings(prefix)}
    except tf.errors.OpError as error:
        raise _unreadable(prefix, error) from None
    with tempfile.TemporaryDirectory() as folder:
        storage.write_folder(folder, files)
        try:
            return _parse(f"{folder}/ckpt")
        except _FAILURES as error:
            raise Damaged(str(error).replace(f"{folder}/ckpt", str(prefix))) from None


def _parse(prefix: str) -> dict[str, np.ndarray]:
    reader = tf.train.load_checkpoint(prefix)
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def _unreadable(prefix: epath.Path, error: tf.errors.OpError) -> OSError:
    return OSError(f"Cannot read {prefix}: {error.message} ({type(error).__name__})")
