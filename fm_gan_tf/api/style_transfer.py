"""A run of the style_transfer task."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fm_gan_tf.api.arguments import lines_of
from fm_gan_tf.api.calling import checks_arguments, using_models
from fm_gan_tf.api.run import Run
from fm_gan_tf.runs.config import PredictFiles

if TYPE_CHECKING:
    from fm_gan_tf.style_transfer.predictor import Rewrite


class StyleTransferRun(Run):
    """A rewriter between two styles."""

    @checks_arguments
    def predict(
        self,
        lines: Iterable[str],
        target_style: int | str,
        beam_size: int = 1,
        detokenize: bool = False,
        strength: float | None = None,
        keep: Iterable[str] = (),
        edit_search: bool | None = None,
    ) -> list[str]:
        """A line in `target_style` for each line given. The words in `keep` are not changed."""
        PredictFiles(detokenize=detokenize)  # Making it checks the value.
        with using_models():
            return self.predictor.predict(
                lines_of(lines, "lines"),
                target_style,
                beam_size,
                detokenize,
                strength,
                _words_to_keep(keep),
                edit_search,
            )

    @checks_arguments
    def rewrites(
        self,
        lines: Iterable[str],
        target_style: int | str,
        num_candidates: int = 1,
        beam_size: int = 1,
        detokenize: bool = False,
        strength: float | None = None,
        keep: Iterable[str] = (),
    ) -> list[list["Rewrite"]]:
        """The best rewrites of each line, the best first. Each has a `text` and a `confidence`."""
        PredictFiles(detokenize=detokenize)  # Making it checks the value.
        with using_models():
            return self.predictor.rewrites(
                lines_of(lines, "lines"),
                target_style,
                num_candidates,
                beam_size,
                detokenize,
                strength,
                _words_to_keep(keep),
            )


def _words_to_keep(keep: Iterable[str]) -> list[str]:
    if isinstance(keep, str):
        return [phrase for phrase in keep.split(",") if phrase]
    return lines_of(keep, "keep")
