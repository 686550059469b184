"""A trace of some training steps, for TensorBoard's profile tab."""

import tensorflow as tf

from fm_gan_tf.training.run_folder import RunFolder


class Profile:
    def __init__(self, run: RunFolder, steps: range) -> None:
        self._folder, self._steps = str(run.path), steps if run.writable else range(0)
        self._running = False

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, *_: object) -> None:
        self.before(0)

    def before(self, step: int) -> None:
        """Starts or stops the trace, as the step that comes next requires."""
        if step in self._steps and not self._running:
            tf.profiler.experimental.start(self._folder)
        elif step not in self._steps and self._running:
            tf.profiler.experimental.stop()
        self._running = step in self._steps
