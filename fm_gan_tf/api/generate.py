"""A run of the generate task."""

from collections.abc import Iterable
from typing import Any

from fm_gan_tf.api.arguments import lines_of
from fm_gan_tf.api.calling import checks_arguments, run_command, using_models
from fm_gan_tf.api.run import Run
from fm_gan_tf.generate.evaluation.verdict import against_start
from fm_gan_tf.generate.settings import PredictSampling
from fm_gan_tf.messages import Report, import_code
from fm_gan_tf.runs.config import PredictFiles


class GenerateRun(Run):
    """A generator of sentences."""

    def __repr__(self) -> str:
        if self._run.has_current_scores and "verdict" in self._run.metrics:
            return f"{super().__repr__()}\n{against_start(self._run.metrics)}"
        return super().__repr__()

    @checks_arguments
    def predict(
        self,
        num_samples: int = 10,
        temperature: float | None = None,
        detokenize: bool = False,
        top_k: int = 0,
        top_p: float = 1.0,
        latent_scale: float = 1.0,
        sample_seed: int | None = None,
        prompt: str | None = None,
        interpolate: bool = False,
        min_length: int = 0,
        max_length: int | None = None,
        draws: int = 1,
    ) -> list[str]:
        """New sentences. Calls with no seed take the seeds 0, 1, 2 and so on.

        `min_length` and `max_length` count tokens, those of the prompt among them. With `draws`,
        it draws that many times as many, and keeps those that are most like the training text.

        >>> run.predict(5, min_length=4, max_length=8)
        """
        # Making these checks the values.
        PredictFiles(detokenize=detokenize)
        PredictSampling(num_samples, prompt=prompt, interpolate=interpolate, draws=draws)
        with using_models():
            lines = self.predictor.predict(
                num_samples * draws,
                temperature,
                detokenize,
                prompt,
                interpolate,
                min_length=min_length,
                max_length=max_length,
                top_k=top_k,
                top_p=top_p,
                latent_scale=latent_scale,
                sample_seed=sample_seed,
            )
            if draws == 1:
                return lines
            choose = import_code("fm_gan_tf.generate.evaluation.choosing:like_training_text")
            return choose(lines, num_samples, self.predictor, self._run)

    @checks_arguments
    def score(self, lines: Iterable[str]) -> list[float]:
        """The negative log likelihood of each line, in nats."""
        with using_models():
            return self.predictor.score(lines_of(lines, "lines"))

    def sweep(self, **settings: Any) -> Report:
        """Quality against diversity, with a row for each temperature.

        >>> [row["bleu_4"] for row in run.sweep(temperatures=[0.7, 1.0])]
        """
        return run_command(settings, mode="sweep", output_dir=self.folder)
