"""What the edit search counts in the training text. A run keeps it in one file."""

import dataclasses
import functools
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
from fm_gan_tf.style_transfer.edits import lexicon
from fm_gan_tf.style_transfer.edits.lexicon import Choices, Occurrences
from fm_gan_tf.style_transfer.edits.likeness import Likeness
from fm_gan_tf.style_transfer.edits.style_model import StyleModel

TABLES_FILE = "edit_search.npz"
NUMBER = re.compile(r"\d|^_.*_$|^<.*>$")  # Or a corpus's stand-in for one, such as _num_.


def editable_words(vocabulary: Vocabulary) -> np.ndarray:
    """Numbers, punctuation, unknown words and run-ons (`good.`) are never added or removed."""
    editable = np.zeros(len(vocabulary), bool)
    for number, word in enumerate(vocabulary.tokens[FIRST_WORD:], FIRST_WORD):
        has_letters = any(map(str.isalpha, word))
        editable[number] = has_letters and not NUMBER.search(word) and word[-1] not in ".,!?"
    return editable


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
        rows = piles[0] + piles[1]
        vocabulary = Vocabulary.from_text(rows, SPECIAL, 2**BITS - FIRST_WORD)
        symbols = len(vocabulary)
        editable = editable_words(vocabulary)
        both = Sentences.of(map(framed, vocabulary.encode(rows, UNKNOWN)))
        styles = np.repeat(STYLES, [len(pile) for pile in piles])
        windows = [both.take(styles == style) for style in STYLES]
        texts = [Occurrences.of(pile, editable) for pile in windows]
        markers = [lexicon.markers(texts[style], texts[1 - style]) for style in STYLES]
        return cls(
            vocabulary=vocabulary,
            counts=np.array([np.bincount(pile.ids, minlength=symbols) for pile in windows]),
            style=StyleModel.fit(both, styles),
            fluency=[TrigramModel.fit(pile, symbols) for pile in windows],
            partners=lexicon.partners(texts, markers, pairing),
            fillers=[lexicon.fillers(texts[style], markers[style].phrases) for style in STYLES],
        )

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        if run.has(TABLES_FILE):
            return cls.from_arrays(run.read_arrays(TABLES_FILE))
        note("Learning the edit search's tables from the run's training text.")
        return cls.fit([run.read_rows(f"data/sentiment.train.{style}") for style in STYLES])

    @functools.cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.fluency, len(self.vocabulary))

    def to_arrays(self) -> Arrays:
        parts: dict[str, object] = {"style": self.style}
        for style in STYLES:
            parts[f"fluency{style}"] = self.fluency[style]
            parts[f"partners{style}"] = self.partners[style]
            parts[f"fillers{style}"] = self.fillers[style]
        words = "\n".join(self.vocabulary.tokens).encode()
        arrays = {"words": np.frombuffer(words, np.uint8), "counts": self.counts}
        for name, part in parts.items():
            for field, value in vars(part).items():
                if isinstance(value, np.ndarray):
                    arrays[f"{name}.{field}"] = value
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def part(name: str) -> Arrays:
            fields = {}
            for key, array in arrays.items():
                if key.startswith(f"{name}."):
                    fields[key.removeprefix(f"{name}.")] = array
            return fields

        words = arrays["words"].tobytes().decode().split("\n")
        return cls(
            vocabulary=Vocabulary(tuple(words), FIRST_WORD),
            counts=arrays["counts"],
            style=StyleModel(**part("style")),
            fluency=[TrigramModel(**part(f"fluency{style}")) for style in STYLES],
            partners=[Choices(**part(f"partners{style}")) for style in STYLES],
            fillers=[Choices(**part(f"fillers{style}")) for style in STYLES],
        )
