"""The style_transfer task's settings."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant, setting
from fm_gan_tf.training.settings import (
    CnnSettings,
    CriticSettings,
    IpotSettings,
    LoopSettings,
    OptimizerSettings,
    adversarial_weight,
    average_decay,
    debiased,
)

_STYLES_OF = {
    "yelp": "negative,positive",
    "shakespeare": "modern,shakespeare",
    "demo": "negative,positive",
}


class NamedData(Settings, may_change=True):
    """A named data set"""

    dataset: str = setting(
        "yelp", "The data set; demo needs no download.", choices=tuple(_STYLES_OF)
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.")


class OwnText(Settings):
    """Your own text"""

    style0_file: str | None = setting(None, "Text in one style, a line each.", may_change=True)
    style1_file: str | None = setting(None, "Text in the other.", may_change=True)
    tokenizer: str = setting(
        "words",
        "How lines split; words sets punctuation apart, and characters suits Chinese.",
        choices=RULES,
    )
    lowercase: bool = setting(False, "Fold case.")


class StyleNames(Settings, may_change=True):
    """The two styles"""

    style_names: str | None = setting(None, "Names for styles 0 and 1, such as formal,casual.")

    def __post_init__(self) -> None:
        super().__post_init__()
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

    architecture: str | None = setting(
        None, "autoencoder is the plain model of Chen et al.", choices=("autoencoder",)
    )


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

    hidden_size: int = setting(128, "Width of the embedding and the LSTMs.", at_least=1)
    attention: bool = constant(True)  # the decoder looks at the source, and copies from it
    encoder_style: bool = constant(False)  # the encoder is told the source's style
    pivot: bool = constant(False)  # it reads the source's translation into French
    marker_threshold: float = setting(
        0.7, "Strength from which a transfer hides its source's markers; above 1, none.", above=0
    )


class Transport(IpotSettings):
    """The transport solver"""

    debiased: bool = debiased(True)


class GameSettings(Settings):
    """The critics"""

    cnn: CnnSettings = CnnSettings(filters=32, relaxation_temperature=0.3)
    training: CriticSettings = CriticSettings()
    transport: Transport | None = None
    adversarial_weight: float = adversarial_weight(0.1)
    critic_input: str = setting(
        "both",
        "What the critics read: the decoder's states (Professor Forcing), its words, or both.",
        choices=("states", "words", "both"),
    )
    pretrain_steps: int = setting(0, "First steps of training, taken with no critic.", at_least=0)
    pretrain_learning_rate: float | None = setting(
        None, "Their step size; --learning_rate by default.", above=0
    )
    shared_extractor: bool = constant(False)  # one for both styles, as in Eq. 10
    feedback_gradient: bool = constant(True)  # through the soft words that the decoder reads


class TransferSettings(Settings):
    """Training the rewriter"""

    model: ModelSettings = ModelSettings()
    loop: LoopSettings = LoopSettings(train_steps=1000, eval_every=250)
    optimizer: OptimizerSettings = OptimizerSettings(48, 4e-3, weight_decay=0.02, clip_norm=1.0)
    game: GameSettings | None = None
    average_decay: float = average_decay(0.995)
    marker_noise: float = setting(
        0.9, "Chance of hiding the words that most mark a style.", at_least=0, at_most=1
    )
    word_noise: float = setting(0.02, "Chance of hiding any other word.", at_least=0, at_most=1)
    back_translation_weight: float = setting(
        1.0, "Weight of recovering a sentence from its transfer.", at_least=0
    )
    ramp_steps: int = setting(
        400, "Steps over which the losses on transfers reach their weights.", at_least=1
    )
    likelihood_scale: str = constant("token")  # a token's mean, or a sum over a sentence (Eq. 9)
    clean_share: float = constant(0.0)  # of training transfers, which start with no word hidden


COPY = "copy the input"  # the baseline in every table
STRENGTH = 0.5


class Search(Settings, may_change=True):
    """Transfers in --mode=train, evaluate and predict"""

    beam_size: int = setting(1, "Hypotheses to keep; 1 is greedy.", at_least=1, at_most=100)
    edit_search: bool | None = setting(
        None, "Make a few small edits, not the network's own rewrite; the default."
    )
    strength: float | None = setting(
        None,
        f"How much to change, from 0 (nothing) to 1; {STRENGTH} by default.",
        at_least=0,
        at_most=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strength is not None and self.edit_search is False:
            raise UserError("--strength has no effect with --noedit_search.")

    def needing_edits(self, flag: str) -> Self:
        """For a control that only the edit search has."""
        if self.edit_search is False:
            raise UserError(f"--{flag} has no effect with --noedit_search.")
        return dataclasses.replace(self, edit_search=True)


class Controls(Settings):
    """--mode=predict"""

    num_candidates: int = setting(
        1, "Rewrites to give for each line, best first, with tabs.", at_least=1, at_most=100
    )
    keep: str = setting("", "Words that must not be changed, with commas.")
    confidence: bool = setting(False, "After each rewrite, a tab and the chance that it is good.")


class Direction(Settings):
    """--mode=predict and score"""

    target_style: str | None = setting(None, "The style to write: 0, 1 or its name.")


class JudgeSettings(Settings, may_change=True):
    """The classifier and language model that score transfers"""

    judge_dir: str = setting(
        "runs", "Folder that keeps them, so that they are trained once.", lasts=False
    )
    judge_model: str | None = setting(
        None,
        "A pretrained classifier to judge style as well: a Hugging Face name, or a folder.",
        lasts=False,
    )
    fluency_model: str | None = setting(
        None, "A pretrained language model to judge fluency, named alike.", lasts=False
    )
    classifier_steps: int = setting(1500, "Most steps of the classifier.", at_least=1)
    scoring_steps: int = setting(1000, "Most steps of the language model.", at_least=1)


class ScoreFiles(Settings):
    """--mode=score"""

    input_file: str = setting("-", "Transfers of the test text: a file, or NAME for NAME.0 and .1.")
    reference_file: str | None = setting(
        None, "People's rewrites, named alike, with commas; the data set's by default."
    )
