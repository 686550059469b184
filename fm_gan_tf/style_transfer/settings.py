"""The style_transfer task's settings."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, Self

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.settings import (
    CnnSettings,
    CriticSettings,
    IpotSettings,
    LoopSettings,
    OptimizerSettings,
)

_STYLES_OF = {
    "yelp": "negative,positive",
    "shakespeare": "modern,shakespeare",
    "demo": "negative,positive",
}


class NamedData(Settings):
    """A named data set"""

    dataset: Literal["yelp", "shakespeare", "demo"] = "yelp"
    data_dir: str | None = None


class OwnText(Settings):
    """Your own text"""

    style0_file: str | None = None
    style1_file: str | None = None
    tokenizer: str = "words"
    lowercase: bool = False


class StyleNames(Settings):
    """The two styles"""

    style_names: str | None = None

    def check(self) -> None:
        names = self.names
        if names and (len(names) != 2 or len(set(filter(None, names))) != 2):
            raise UserError("--style_names must be two different names, with a comma between.")
        if any(name.lstrip("+-").isdigit() for name in names):
            raise UserError("--style_names cannot be numbers, since 0 and 1 name the styles too.")

    @property
    def names(self) -> list[str]:
        return (
            [x.strip().casefold() for x in self.style_names.split(",")] if self.style_names else []
        )

    @classmethod
    def number(cls, style: int | str | None, settings: Mapping[str, Any]) -> int:
        """The style that a user means, given the `settings` of a run or of a command."""
        names = cls(
            settings.get("style_names") or _STYLES_OF.get(settings.get("dataset", ""))
        ).names
        if style in (0, 1, "0", "1"):
            return int(style)
        if (name := str(style).strip().casefold()) in names:
            return names.index(name)
        choices = " or ".join(f"{n} ({x})" for n, x in enumerate(names)) or "0 or 1"
        if style is None:
            raise UserError(f"--target_style is needed: {choices}.")
        raise UserError(f"--target_style must be {choices}, not {style!r}.")


class Source(Settings):
    data: NamedData | OwnText
    reader: TextReader = TextReader()
    limits: TextLimits = TextLimits(vocab_size=4000)


class Architecture(Settings):
    """The model"""

    architecture: Literal["autoencoder"] | None = None


# Section 3.3 of Chen et al., with the losses of Eq. 9 and 10.
AUTOENCODER = {
    "attention": False,
    "encoder_style": True,
    "edit_search": False,
    "marker_noise": 0,
    "marker_threshold": 2,
    "word_noise": 0,
    "back_translation_weight": 0,
    "likelihood_scale": "sentence",
    "shared_extractor": True,
    "feedback_gradient": False,
}


class ModelSettings(Settings):
    """The encoder and decoder"""

    hidden_size: int = 128
    attention: bool = constant(True)  # the decoder looks at the source, and copies from it
    encoder_style: bool = constant(False)  # the encoder is told the source's style
    pivot: bool = constant(False)  # it reads the source's translation into French
    marker_threshold: float = 0.7


class Transport(IpotSettings):
    """The transport solver"""

    debiased: bool = True


class GameSettings(Settings):
    """The critics"""

    cnn: CnnSettings = CnnSettings(filters=32, relaxation_temperature=0.3)
    training: CriticSettings = CriticSettings()
    transport: Transport | None = None
    adversarial_weight: float = 0.1
    critic_input: str = "both"
    pretrain_steps: int = 0
    pretrain_learning_rate: float | None = None
    shared_extractor: bool = constant(False)  # one for both styles, as in Eq. 10
    feedback_gradient: bool = constant(True)  # through the soft words that the decoder reads


class TransferSettings(Settings):
    """Training the rewriter"""

    model: ModelSettings = ModelSettings()
    loop: LoopSettings = LoopSettings(train_steps=1000, eval_every=250)
    optimizer: OptimizerSettings = OptimizerSettings(48, 4e-3, weight_decay=0.02, clip_norm=1.0)
    game: GameSettings | None = None
    average_decay: float = 0.995
    marker_noise: float = 0.9
    word_noise: float = 0.02
    back_translation_weight: float = 1.0
    ramp_steps: int = 400
    likelihood_scale: str = constant("token")  # a token's mean, or a sum over a sentence (Eq. 9)
    clean_share: float = constant(0.0)  # of training transfers, which start with no word hidden


COPY = "copy the input"  # the baseline in every table
STRENGTH = 0.5


class Search(Settings):
    """Transfers in --mode=train, evaluate and predict"""

    beam_size: int = 1
    edit_search: bool | None = None
    strength: float | None = None

    def check(self) -> None:
        if self.strength is not None and self.edit_search is False:
            raise UserError("--strength has no effect with --noedit_search.")

    def needing_edits(self, flag: str) -> Self:
        """For a control that only the edit search has."""
        if self.edit_search is False:
            raise UserError(f"--{flag} has no effect with --noedit_search.")
        return dataclasses.replace(self, edit_search=True)


class Controls(Settings):
    """--mode=predict"""

    num_candidates: int = 1
    keep: str = ""
    confidence: bool = False


class Direction(Settings):
    """--mode=predict and score"""

    target_style: str | None = None


class JudgeSettings(Settings):
    """The classifier and language model that score transfers"""

    judge_dir: str = "runs"
    judge_model: str | None = None
    fluency_model: str | None = None
    classifier_steps: int = 1500
    scoring_steps: int = 1000


class ScoreFiles(Settings):
    """--mode=score"""

    input_file: str = "-"
    reference_file: str | None = None
