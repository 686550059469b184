"""Writes a run's model for other programs."""

import tempfile
from collections.abc import Mapping

import keras

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError
from fm_gan_tf.training.config import ExportConfig
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, to_json


def export_model(model: keras.Model, config: ExportConfig) -> None:
    """The model's `signature` describes its inputs. The vocabulary goes beside it."""
    if config.export.export_format == "ciphergan":
        raise UserError("--export_format=ciphergan is for --task=decipher.")
    with tempfile.TemporaryDirectory() as folder:
        if config.export.export_format == "keras":
            model.save(f"{folder}/model.keras")
        else:
            model.export(folder, "tf_saved_model", False, input_signature=[model.signature])
        write_export(storage.contents(folder), config)


def write_export(files: Mapping[str, storage.Content], config: ExportConfig) -> None:
    vocabulary = {VOCABULARY_FILE: to_json(config.run.read_json(VOCABULARY_FILE))}
    print(*storage.write_folder(config.folder, {**files, **vocabulary}, replace=False), sep="\n")
