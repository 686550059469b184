"""The generate task's data, methods and their settings."""

import dataclasses

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.tasks.command import Method
from fm_gan_tf.tasks.generate import evaluation_settings
from fm_gan_tf.training.settings import LoopSettings


@dataclasses.dataclass(frozen=True)
class NamedData(Settings):
    """Training on a named data set"""

    dataset: str = setting(
        "coco_small",
        "The data set; oracle and demo need no download.",
        choices=("coco_small", "coco", "news", "cub", "oracle", "demo"),
        may_change=True,
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.", may_change=True)


@dataclasses.dataclass(frozen=True)
class OwnText(Settings):
    """Training on your own text"""

    train_file: str | None = setting(
        None, "Text to learn from, a sentence a line.", may_change=True
    )
    test_file: str | None = setting(
        None, "Text to score against; a tenth of --train_file by default.", may_change=True
    )
    tokenizer: str = setting(
        "words",
        "How lines split; words parts punctuation from text that is not tokenised yet.",
        choices=("words", "whitespace", "characters", "nltk"),
    )
    lowercase: bool = setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class TextLimits(Settings):
    """Any training text"""

    vocab_size: int | None = setting(None, "Most frequent words to keep.", at_least=1)
    max_vocab_size: int = setting(
        100_000, "Refuse a larger vocabulary than this.", at_least=1, may_change=True
    )
    max_tokens: int = setting(
        500, "Refuse a sentence with more tokens than this.", at_least=1, may_change=True
    )


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    """The generator"""

    hidden_size: int = setting(256, "Width of the embedding and the LSTM.", at_least=1)
    num_layers: int = setting(1, "LSTM layers.", at_least=1)
    tie_weights: bool = setting(True, "Decode with the embedding.")


@dataclasses.dataclass(frozen=True)
class MleSettings(ModelSettings, LoopSettings):
    """--method=mle"""

    train_steps: int = 4000
    learning_rate: float = 3e-3
    dropout: float = setting(0.5, "Variational dropout around each layer.", at_least=0, below=1)
    recurrent_dropout: float = setting(0.2, "The same, on the LSTM's state.", at_least=0, below=1)
    word_dropout: float = setting(0.05, "Share of input words hidden.", at_least=0, below=1)
    weight_decay: float = setting(0.1, "Decoupled weight decay.", at_least=0)
    clip_norm: float = setting(1.0, "Limit on the gradient's norm; 0 is none.", at_least=0)
    average_decay: float = setting(
        0.997, "Decay of the weights' moving average, which is the model.", at_least=0, below=1
    )
    patience: int = setting(
        3, "Stop after this many evaluations with no better score.", at_least=1, may_change=True
    )


METHODS = {
    "mle": Method(MleSettings, "generate.mle:Mle"),
}
MODES = {
    **dict.fromkeys(("train", "evaluate", "predict", "prepare_data"), "task"),
    "score": "scoring",
    "sweep": "sweeping",
    "compare": "comparing",
}
GROUPS = (
    NamedData,
    OwnText,
    TextLimits,
    *(method.settings for method in METHODS.values()),
    *evaluation_settings.GROUPS,
)
