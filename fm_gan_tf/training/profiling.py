"""A trace of some training steps, for TensorBoard's profile tab."""

import tempfile

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.training.run_folder import RunFolder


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
