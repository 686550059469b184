"""Writes a run's model for other programs."""

import tempfile
from collections.abc import Mapping

import keras

from fm_gan_tf import storage
from fm_gan_tf.messages import Report, UserError
from fm_gan_tf.runs.config import ExportSettings
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder, to_json


def export_model(
    model: keras.Model, run: RunFolder, settings: ExportSettings, more: Mapping[str, bytes] = {}
) -> Report:
    """The model's `signature` describes its inputs. The vocabulary goes beside it."""
    if settings.export_format == "ciphergan":
        raise UserError("--export_format=ciphergan is for --task=decipher.")
    with tempfile.TemporaryDirectory() as folder:
        if settings.export_format == "keras":
            model.save(f"{folder}/model.keras")
        else:
            model.export(folder, "tf_saved_model", False, input_signature=[model.signature])
        return write_export({**storage.contents(folder), **more}, run, settings)


def write_export(
    files: Mapping[str, storage.Content], run: RunFolder, settings: ExportSettings
) -> Report:
    vocabulary = {VOCABULARY_FILE: to_json(run.read_json(VOCABULARY_FILE))}
    return storage.write_new(settings.export_dir, {**files, **vocabulary})
