"""Reads a public corpus from a folder of the user's."""

from etils import epath

from fm_gan_tf.data.corpora import CORPORA, Splits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError


def find_files(data_dir: str, name: str, files: list[str]) -> epath.Path:
    """The folder that holds `files`: `data_dir`, or its subfolder for the data set."""
    root = epath.Path(data_dir).expanduser()
    for folder in (root / name, root):
        if folder.is_dir() and all((folder / file).exists() for file in files):
            return folder
    raise UserError(f"--data_dir: neither {root} nor {root / name} holds {' and '.join(files)}.")


def read_folder(name: str, data_dir: str, reader: TextReader) -> Splits:
    files = CORPORA[name].files
    folder = find_files(data_dir, name, list(files.values()))
    splits = {split: reader.lines(str(folder / file), "data_dir") for split, file in files.items()}
    # These may have columns, which their task knows how to choose from.
    optional = {split: folder / file for split, file in CORPORA[name].optional_files.items()}
    return splits | {
        split: reader.raw_lines(str(path), "data_dir")
        for split, path in optional.items()
        if path.exists()
    }
