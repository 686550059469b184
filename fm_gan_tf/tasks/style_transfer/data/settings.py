"""Where the two piles of sentences come from."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from fm_gan_tf import settings
from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Config, Settings

setting = functools.partial(settings.setting, may_change=True)
_STYLES_OF = {
    "yelp": "negative,positive",
    "shakespeare": "modern,shakespeare",
    "demo": "negative,positive",
}


@dataclasses.dataclass(frozen=True)
class NamedData(Settings):
    """A named data set"""

    dataset: str = setting(
        "yelp", "The data set; demo needs no download.", choices=tuple(_STYLES_OF)
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.")


@dataclasses.dataclass(frozen=True)
class OwnText(Settings):
    """Your own text"""

    style0_file: str | None = setting(None, "Text in one style, a sentence a line.")
    style1_file: str | None = setting(None, "Text in the other.")
    tokenizer: str = settings.setting(
        "words",
        "How lines split; words sets punctuation apart, and characters suits Chinese.",
        choices=RULES,
    )
    lowercase: bool = settings.setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class StyleNames(Settings):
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


@dataclasses.dataclass(frozen=True)
class Limits(TextLimits):
    """Any training text"""

    vocab_size: int | None = 4000


@dataclasses.dataclass(frozen=True)
class Source(Config):
    data: NamedData | OwnText
    reader: TextReader
    limits: Limits
    raw_rule: str = "words"  # a named data set is tokenised already; this splits any other text
