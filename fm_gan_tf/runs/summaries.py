"""What a run shows in TensorBoard."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import tensorflow as tf
from tensorboard.plugins.hparams import summary_v2 as hparams

from fm_gan_tf import storage
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.tags import describe
from fm_gan_tf.training.log import Log


class Summaries(Log):
    def __init__(self, run: RunFolder, subfolder: str = "") -> None:
        self._run = run
        self._subfolder = subfolder
        self._writer: tf.summary.SummaryWriter | None = None
        self._beside: dict[str, Summaries] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def beside(self, name: str) -> "Summaries":
        """TensorBoard takes the subfolder `name` for another run."""
        return self._beside.setdefault(name, Summaries(self._run, name))

    def close(self) -> None:
        """Whatever is written after this starts a new file."""
        for other in self._beside.values():
            other.close()
        writer = self._writer
        self._writer = None
        if writer is not None:
            writer.close()

    def _at(self, step: int) -> Any:
        if self._writer is None:
            self._writer = self._new_writer()
        return self._writer.as_default(step)

    def _new_writer(self) -> tf.summary.SummaryWriter:
        if not self._run.writable:
            return tf.summary.create_noop_writer()
        folder = self._run.path / self._subfolder
        storage.make_folder(folder)
        before = storage.names_in(folder)
        writer = tf.summary.create_file_writer(str(folder), flush_millis=10_000)
        made = set(storage.matching(folder, "events.out.tfevents.*")).difference(before)
        for name in made:
            storage.make_private(folder / name)
        self._run.record([os.path.join(self._subfolder, name) for name in made])
        return writer

    def settings(self, values: Mapping[str, Any]) -> None:
        """Fills the HParams tab, which would otherwise name the run by a hash."""
        given = {name: value for name, value in values.items() if value is not None}
        with self._at(0):
            hparams.hparams(given, trial_id=values["output_dir"])

    def scalars(self, values: Mapping[str, Any], step: int) -> None:
        with self._at(step):
            for tag, value in values.items():
                tf.summary.scalar(tag, value, description=describe(tag))

    def text(self, tag: str, lines: Iterable[str], step: int) -> None:
        # TensorBoard renders Markdown. The indent keeps users' words literal.
        indented = ["    " + part for line in lines for part in line.splitlines() or [""]]
        with self._at(step):
            tf.summary.text(tag, "\n".join(indented), description=describe(tag))

    def image(self, tag: str, png: bytes, step: int) -> None:
        with self._at(step):
            tf.summary.image(tag, tf.io.decode_png(png)[None], description=describe(tag))
