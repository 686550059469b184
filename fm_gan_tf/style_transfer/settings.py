"""The style_transfer task's settings."""

from collections.abc import Mapping
from typing import Any, Literal

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant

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
        if names and (len(names) != 2 or not all(names) or names[0] == names[1]):
            raise UserError("--style_names must be two different names, with a comma between.")
        if any(name.lstrip("+-").isdigit() for name in names):
            raise UserError("--style_names cannot be numbers, since 0 and 1 name the styles too.")

    @property
    def names(self) -> list[str]:
        if not self.style_names:
            return []
        return [name.strip().casefold() for name in self.style_names.split(",")]

    @classmethod
    def number(cls, style: int | str | None, settings: Mapping[str, Any]) -> int:
        """The style that a user means, given the `settings` of a run or of a command."""
        if style in (0, 1, "0", "1"):
            return int(style)
        of_the_data = _STYLES_OF.get(settings.get("dataset", ""))
        names = cls(settings.get("style_names") or of_the_data).names
        name = str(style).strip().casefold()
        if name in names:
            return names.index(name)
        choices = "0 or 1"
        if names:
            choices = f"0 ({names[0]}) or 1 ({names[1]})"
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


class ModelSettings(Settings):
    """Those of a recipe's settings that shape the rewriter."""

    hidden_size: int = 128
    attention: bool = constant(True)  # Whether the decoder looks at the source, and copies from it.
    encoder_style: bool = constant(False)  # Whether the encoder is told the source's style.
    pivot: bool = constant(False)  # Whether it reads the source's translation into French.
    marker_threshold: float = 0.7


COPY = "copy the input"  # The baseline in every table.
STRENGTH = 0.5
INFILL = "infill"  # The method that has a pretrained model in place of our own network.


class Search(Settings):
    """Transfers in --mode=train, evaluate and predict"""

    beam_size: int = 1
    edit_search: bool | None = None
    strength: float | None = None

    def check_for(self, method: str) -> None:
        """Two of its flags are for our own network, which an infill run does not have."""
        if method == INFILL and self.edit_search is False:
            raise UserError("--noedit_search has no effect with --method=infill.")
        if method == INFILL and self.beam_size != 1:
            raise UserError("--beam_size has no effect with --method=infill.")

    def settled(self, stored: Mapping[str, Any]) -> "Search":
        """What a caller left open is as in a run's `stored` settings."""
        self.check_for(stored["method"])
        edit_search = self.edit_search
        if edit_search is None:
            edit_search = bool(stored["edit_search"])
        if not edit_search:
            if self.strength is not None:
                raise needs_the_edit_search("strength")
            return Search(self.beam_size, edit_search=False)
        strength = self.strength
        if strength is None:
            strength = stored.get("strength")
        if strength is None:
            strength = STRENGTH
        return Search(self.beam_size, edit_search, strength)


def needs_the_edit_search(flag: str) -> UserError:
    return UserError(f"--{flag} has no effect with --noedit_search. It needs --edit_search.")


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
