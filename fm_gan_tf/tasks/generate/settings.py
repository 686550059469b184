"""The generate task's data, methods and their settings."""

import dataclasses

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.tasks import rating
from fm_gan_tf.tasks.command import Method
from fm_gan_tf.tasks.generate import evaluation_settings, gan_settings
from fm_gan_tf.tasks.generate.model_settings import MleSettings, VaeSettings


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


METHODS = {
    "fm_gan": Method(gan_settings.FmGanSettings, "generate.feature_gan:FmGan"),
    "mle": Method(MleSettings, "generate.mle:Mle"),
    "vae": Method(VaeSettings, "generate.vae:Vae"),
    "rl_gan": Method(gan_settings.RlGanSettings, "generate.rl_gan:RlGan"),
    "seqgan": Method(gan_settings.SeqGanSettings, "generate.rl_gan:RlGan"),
    "textgan": Method(gan_settings.FeatureGanSettings, "generate.feature_gan:TextGan"),
    "gsgan": Method(gan_settings.GsGanSettings, "generate.feature_gan:GsGan"),
}
MODES = {
    **dict.fromkeys(("train", "evaluate", "predict", "prepare_data"), "task"),
    "score": "scoring",
    "sweep": "sweeping",
    "compare": "comparing",
    **dict.fromkeys(("rating_sheet", "rating_summary"), "rating"),
}
GROUPS = (
    NamedData,
    OwnText,
    TextLimits,
    *(method.settings for method in METHODS.values()),
    *evaluation_settings.GROUPS,
    *rating.GROUPS,
)
