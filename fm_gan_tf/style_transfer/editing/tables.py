"""All that the edit search learns from the training text. A run keeps it in one file."""

import dataclasses
import re
from typing import Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import FIRST_WORD, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.language_modeling.packed_ngrams import BITS, Arrays, framed
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.messages import note
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle
from fm_gan_tf.style_transfer.editing import lexicon
from fm_gan_tf.style_transfer.editing.lexicon import Choices, Occurrences
from fm_gan_tf.style_transfer.editing.style_model import StyleModel

TABLES_FILE = "edit_search.npz"
NUMBER = re.compile(r"\d|^_.*_$|^<.*>$")  # or a corpus's stand-in for one, such as _num_


def editable_words(vocabulary: Vocabulary) -> np.ndarray:
    """Numbers, punctuation, unknown words and run-ons (`good.`) are never added or removed."""
    words = (
        any(map(str.isalpha, x)) and not NUMBER.search(x) and x[-1] not in ".,!?"
        for x in vocabulary.tokens
    )
    return np.fromiter(words, bool) & (np.arange(len(vocabulary)) >= FIRST_WORD)


@dataclasses.dataclass(frozen=True, repr=False)
class Tables:
    """Each list goes by the target style."""

    vocabulary: Vocabulary
    counts: np.ndarray  # [2, symbols]
    style: StyleModel
    fluency: list[TrigramModel]
    partners: list[Choices]
    fillers: list[Choices]

    @classmethod
    def fit(cls, piles: ByStyle, pairing: str = "transport") -> Self:
        vocabulary = Vocabulary.from_text(piles[0] + piles[1], SPECIAL, 2**BITS - FIRST_WORD)
        symbols, editable = len(vocabulary), editable_words(vocabulary)
        both = Sentences.of(map(framed, vocabulary.encode(piles[0] + piles[1], UNKNOWN)))
        styles = np.repeat(STYLES, list(map(len, piles)))
        windows = [both.take(styles == style) for style in STYLES]
        texts = [Occurrences.of(pile, editable) for pile in windows]
        markers = [lexicon.markers(texts[style], texts[1 - style]) for style in STYLES]
        return cls(
            vocabulary,
            np.array([np.bincount(pile.ids, minlength=symbols) for pile in windows]),
            StyleModel.fit(both, styles),
            [TrigramModel.fit(pile, symbols) for pile in windows],
            lexicon.partners(texts, markers, pairing),
            [lexicon.fillers(texts[style], markers[style][0]) for style in STYLES],
        )

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        if run.has(TABLES_FILE):
            return cls.from_arrays(run.read_arrays(TABLES_FILE))
        note("Learning the edit search's tables from the run's training text.")
        return cls.fit([run.read_rows(f"data/sentiment.train.{s}") for s in STYLES])

    def to_arrays(self) -> Arrays:
        parts: dict[str, object] = {"style": self.style}
        for name in ("fluency", "partners", "fillers"):
            parts |= {f"{name}{style}": getattr(self, name)[style] for style in STYLES}
        words = np.frombuffer("\n".join(self.vocabulary.tokens).encode(), np.uint8)
        return {"words": words, "counts": self.counts} | {
            f"{name}.{field}": array
            for name, part in parts.items()
            for field, array in vars(part).items()
            if isinstance(array, np.ndarray)
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def part(name: str) -> Arrays:
            return {k.partition(".")[2]: x for k, x in arrays.items() if k.startswith(f"{name}.")}

        return cls(
            Vocabulary(tuple(arrays["words"].tobytes().decode().split("\n")), FIRST_WORD),
            arrays["counts"],
            StyleModel(**part("style")),
            [TrigramModel(**part(f"fluency{style}")) for style in STYLES],
            [Choices(**part(f"partners{style}")) for style in STYLES],
            [Choices(**part(f"fillers{style}")) for style in STYLES],
        )
