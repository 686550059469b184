"""The generate task's settings, apart from those of its recipes and of judging."""

from typing import Literal

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import LengthLimits, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings


class NamedData(Settings):
    """Training on a named data set"""

    dataset: Literal["coco_small", "coco", "news", "cub", "oracle", "demo"] = "coco_small"
    data_dir: str | None = None


class OwnText(Settings):
    """Training on your own text"""

    train_file: str | None = None
    test_file: str | None = None
    tokenizer: str = "words"
    lowercase: bool = False


class Source(Settings):
    data: NamedData | OwnText
    reader: TextReader = TextReader()
    limits: TextLimits = TextLimits()


class PredictSampling(Sampling):
    """--mode=predict"""

    num_samples: int = 10
    prompt: str | None = None
    interpolate: bool = False
    draws: int = 1
    limits: LengthLimits = LengthLimits()

    def check(self) -> None:
        if self.interpolate and self.draws > 1:
            raise UserError("--draws would leave gaps in the path of --interpolate.")
