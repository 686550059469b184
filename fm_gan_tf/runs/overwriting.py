"""Replaces a run so that, wherever the process dies, the old run or the new one opens.

The successor trains in a hidden subfolder. At its first checkpoint it is marked ready, and from
then on it is the run: its files take the old ones' places, and the subfolder goes last.
"""

import os

from etils import epath

from fm_gan_tf import privacy, storage
from fm_gan_tf.messages import UserError
from fm_gan_tf.runs import run_files

SUCCESSOR = f"{storage.OUR_PREFIX}next"
_READY = f"{SUCCESSOR}/ready"


def check_replaceable(folder: epath.Path) -> None:
    for name in run_files.owned(folder):
        privacy.check_not_input(folder / name)
        for parent in list(epath.Path(name).parents)[:-1]:
            if os.path.islink(folder / parent):
                raise UserError(
                    f"{folder / parent} is a link, and replacing the run would delete files that "
                    "lie outside it. Remove the link, or choose another --output_dir."
                )


def check_unoccupied(folder: epath.Path, names: set[str], ours: set[str]) -> None:
    for name in sorted(names - ours):
        if (folder / name).exists() or os.path.islink(folder / name):
            raise UserError(
                f"The run needs to write {folder / name}, but a file that it did not write is "
                "there. Move that file, and repeat the command."
            )


def is_ready(folder: epath.Path) -> bool:
    return (folder / _READY).exists()


def commit(folder: epath.Path) -> None:
    check_unoccupied(folder, run_files.owned(folder / SUCCESSOR), run_files.owned(folder))
    storage.write(folder / _READY, "")
    finish(folder)


def finish(folder: epath.Path) -> None:
    """Moves a ready successor into place. After a crash, it is safe to repeat."""
    if not is_ready(folder):
        return
    successor = folder / SUCCESSOR
    old = run_files.owned(folder)
    new = run_files.owned(successor)
    run_files.store(folder, old | new)
    storage.remove(folder, old)
    for name in sorted(new):
        storage.write(folder / name, (successor / name).read_bytes())
    run_files.store(folder, run_files.listed(successor))
    storage.remove(folder, [_READY])
    storage.remove_temporary(successor)
