"""A run of the decipher task."""

from collections.abc import Iterable
from typing import Literal

from fm_gan_tf.api.arguments import lines_of
from fm_gan_tf.api.calling import checks_arguments, using_models
from fm_gan_tf.api.run import Run
from fm_gan_tf.runs.config import PredictFiles


class DecipherRun(Run):
    """A cipher's key, a network that reads it, or a dictionary between two languages."""

    @checks_arguments
    def predict(
        self,
        lines: Iterable[str],
        detokenize: bool = False,
        direction: Literal["decipher", "encipher"] = "decipher",
    ) -> list[str]:
        """A line of plaintext for each line given, or of ciphertext with "encipher"."""
        PredictFiles(detokenize=detokenize)  # Making it checks the value.
        self._run.note_if_unsolved()
        with using_models():
            return self.predictor.predict(lines_of(lines, "lines"), detokenize, direction)
