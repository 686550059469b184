"""Loads a public corpus from a folder of the user's, or through its TFDS builder."""

from fm_gan_tf.data.corpora import CORPORA, Splits, read_folder
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError


def load_corpus(name: str, data_dir: str | None, reader: TextReader) -> Splits:
    if data_dir:
        return read_folder(name, data_dir, reader)
    from fm_gan_tf.data import builders  # TFDS takes seconds to import.

    try:
        return builders.load(name)
    except UserError as error:
        files = " and ".join(CORPORA[name].files.values())
        raise UserError(
            f"{error} With no network, give --data_dir a folder that holds {name}'s {files}, "
            f"or choose {CORPORA[name].offline}, with no download."
        ) from None
