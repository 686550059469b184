"""What a run shows in TensorBoard."""

from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.training.run_folder import RunFolder


class Summaries:
    def __init__(self, run: RunFolder, subfolder: str = "") -> None:
        self._writer = (
            tf.summary.create_file_writer(str(run.path / subfolder), flush_millis=10_000)
            if run.writable
            else tf.summary.create_noop_writer()
        )

    def __enter__(self) -> "Summaries":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def scalars(self, values: Mapping[str, Any], step: int) -> None:
        with self._writer.as_default(step):
            for tag, value in values.items():
                tf.summary.scalar(tag, value)

    def text(self, tag: str, lines: Iterable[str], step: int) -> None:
        # TensorBoard renders Markdown; the indent keeps users' words literal.
        with self._writer.as_default(step):
            tf.summary.text(tag, "\n".join("    " + line for line in lines))

    def image(self, tag: str, png: bytes, step: int) -> None:
        with self._writer.as_default(step):
            tf.summary.image(tag, tf.io.decode_png(png)[None])
