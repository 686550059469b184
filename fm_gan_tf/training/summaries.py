"""What a run shows in TensorBoard."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf
from tensorboard.plugins.hparams import summary_v2 as hparams

from fm_gan_tf import storage
from fm_gan_tf.training.run_folder import RunFolder


class Summaries:
    def __init__(self, run: RunFolder, subfolder: str = "") -> None:
        self._run, self._subfolder = run, subfolder
        self._writer = None if run.writable else tf.summary.create_noop_writer()
        self._beside: dict[str, Summaries] = {}

    def __enter__(self) -> "Summaries":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def beside(self, subfolder: str) -> "Summaries":
        """TensorBoard draws its curves in the same charts, as those of another run."""
        return self._beside.setdefault(subfolder, Summaries(self._run, subfolder))

    def close(self) -> None:
        """Whatever is written after this starts a new file."""
        for other in self._beside.values():
            other.close()
        if self._run.writable and self._writer is not None:
            writer, self._writer = self._writer, None
            writer.close()

    def _at(self, step: int) -> Any:
        if self._writer is None:
            folder = self._run.path / self._subfolder
            before = storage.names_in(folder)
            self._writer = tf.summary.create_file_writer(str(folder), flush_millis=10_000)
            made = set(storage.matching(folder, "events.out.tfevents.*")).difference(before)
            self._run.record([os.path.join(self._subfolder, name) for name in made])
        return self._writer.as_default(step)

    def settings(self, values: Mapping[str, Any]) -> None:
        """Fills the HParams tab, which would otherwise name the run by a hash."""
        given = {name: x for name, x in values.items() if x is not None}
        with self._at(0):
            hparams.hparams(given, trial_id=values["output_dir"])

    def scalars(self, values: Mapping[str, Any], step: int) -> None:
        with self._at(step):
            for tag, value in values.items():
                tf.summary.scalar(tag, value)

    def text(self, tag: str, lines: Iterable[str], step: int) -> None:
        # TensorBoard renders Markdown; the indent keeps users' words literal.
        with self._at(step):
            tf.summary.text(tag, "\n".join("    " + line for line in lines))

    def image(self, tag: str, png: bytes, step: int) -> None:
        with self._at(step):
            tf.summary.image(tag, tf.io.decode_png(png)[None])


class Profile:
    def __init__(self, run: RunFolder, steps: range) -> None:
        self._run, self._steps = run, steps if run.writable else range(0)
        self._trace: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, *_: object) -> None:
        self.before(0)

    def before(self, step: int) -> None:
        """Starts or stops the trace, as the step that comes next requires."""
        if step in self._steps and self._trace is None:
            self._trace = tempfile.TemporaryDirectory()
            tf.profiler.experimental.start(self._trace.name)
        elif step not in self._steps and self._trace is not None:
            trace, self._trace = self._trace, None
            tf.profiler.experimental.stop()
            with trace:
                self._run.write_all(storage.contents(trace.name))
