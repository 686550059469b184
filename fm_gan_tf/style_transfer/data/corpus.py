"""Two piles of sentences, one in each style. A run keeps its own copy."""

import dataclasses
import functools
from typing import Any, Self

from fm_gan_tf.data.rows import Rows, digest, raw_digest, to_text
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

STYLES = (0, 1)
SPLITS = ("train", "dev", "test")
RESERVED = (*SPECIAL, "<hidden>")
ByStyle = list[Rows]  # Transfers and references go by the style of their source.

# The longest training sentences are cut, since every step pays for the longest that is not.
_SHARE_LEFT_WHOLE = 0.98


@dataclasses.dataclass(frozen=True)
class Corpus:
    train: ByStyle
    dev: ByStyle
    test: ByStyle
    references: list[ByStyle]  # Each is a rewrite of the whole test text.
    vocabulary: Vocabulary
    tokenizer: Tokenizer  # For raw text that is given to the trained model.

    @classmethod
    def load(cls, run: RunFolder) -> Self:
        def read(name: str) -> ByStyle:
            return [run.read_rows(f"data/{name}.{style}") for style in STYLES]

        facts = run.config["facts"]
        train, dev, test = (read(f"sentiment.{split}") for split in SPLITS)
        references = [read(f"reference{number}") for number in range(facts["references"])]
        vocabulary = Vocabulary.from_json(run.read_json(VOCABULARY_FILE))
        return cls(train, dev, test, references, vocabulary, Tokenizer(**facts["tokenizer"]))

    def files(self) -> dict[str, str]:
        """As --data_dir holds them."""
        named = {f"sentiment.{split}": getattr(self, split) for split in SPLITS}
        named |= {f"reference{number}": rows for number, rows in enumerate(self.references)}
        files = {}
        for name, rows in named.items():
            for style in STYLES:
                files[f"{name}.{style}"] = to_text(rows[style])
        return files

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.vocabulary.to_json())
        run.write_all({f"data/{name}": text for name, text in self.files().items()})

    @functools.cached_property
    def text_hash(self) -> str:
        rows: Rows = []
        for pile in (*self.train, *self.dev):
            rows += [*pile, []]  # An empty row ends each pile.
        return digest(rows)

    @property
    def fingerprint(self) -> str:
        return digest([self.vocabulary.tokens, [self.text_hash]])

    @property
    def raw_hash(self) -> str:
        return "".join(raw_digest([*self.train[s], *self.dev[s], *self.test[s]]) for s in STYLES)

    @functools.cached_property
    def length(self) -> int:
        """The most tokens of a sentence that training reads."""
        lengths = sorted(len(row) for rows in self.train for row in rows)
        return lengths[int(_SHARE_LEFT_WHOLE * len(lengths))]

    @property
    def facts(self) -> dict[str, Any]:
        tokenizer = dataclasses.asdict(self.tokenizer)
        return {"length": self.length, "references": len(self.references), "tokenizer": tokenizer}

    def encode(self, rows: Rows) -> Sentences:
        return self.vocabulary.encode(rows, UNKNOWN).ending_with(END)
