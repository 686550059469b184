"""A pretrained sentence encoder, used as its makers say. The `judges` extra provides it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.pretrained import loading, needs_judges_extra

_LEAST_MAJOR_VERSION = 6  # Earlier ones import the Python files in a model's folder.
_LINES_AT_ONCE = 2048
# Of the prompts that a model may store, those for comparing like with like. The best comes first.
_STORED_PROMPTS = ("sts", "sentence-similarity", "clustering")
# Families whose prompt is only in their cards. The first pattern that fits a model's name holds.
_PROMPTS_IN_CARDS = {
    r"\be5\b.*\binstruct\b": "Instruct: Retrieve semantically similar text.\nQuery: ",
    r"\be5\b": "query: ",
    r"\bnomic-embed-text\b": "clustering: ",
}


class SentenceEncoder:
    """`name` is a folder, or a model of the Hugging Face hub. No code of the model's is run."""

    def __init__(self, name: str) -> None:
        library = _library()
        path = os.path.expanduser(name)
        with loading("embedding_model", name):
            # Without that file, the library would average any model's tokens, with no word of it.
            if not library.util.is_sentence_transformer_model(path):
                raise ValueError(
                    "It is not a sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2: "
                    "no modules.json was found."
                )
            # A GPU's memory, and its cuDNN library, are TensorFlow's.
            self._model = library.SentenceTransformer(path, device="cpu", trust_remote_code=False)
            card_file = library.util.load_file_path(path, "README.md")
        card = Path(card_file).read_text("utf-8", "replace") if card_file else ""
        self.prompt = prompt_for(path, card, self._model.prompts, self._model.default_prompt_name)
        if self.prompt:
            note(f"As its makers ask, each text begins with {self.prompt!r}.")

    def __call__(self, lines: Sequence[str]) -> np.ndarray:
        """[lines, d], each of length 1."""
        distinct, places = np.unique(np.array(lines, object), return_inverse=True)
        parts = []
        for first in progress(range(0, len(distinct), _LINES_AT_ONCE), "batches"):
            batch = list(distinct[first : first + _LINES_AT_ONCE])
            parts.append(
                self._model.encode(
                    batch, prompt=self.prompt, batch_size=128, normalize_embeddings=True
                )
            )
        return np.concatenate(parts)[places]


def prompt_for(path: str, card: str, stored: dict[str, str], default: str | None) -> str:
    """What the model wants before each text, when texts of one kind are compared."""
    by_name = {name.lower(): prompt for name, prompt in stored.items() if prompt}
    for name in (*_STORED_PROMPTS, default or ""):
        if name.lower() in by_name:
            return by_name[name.lower()]
    # A copy may be in a folder of any name, but its card still has the model's.
    names = [Path(path).name, *re.findall(r"^- name: (.+)", card, re.MULTILINE)[:1]]
    for pattern, prompt in _PROMPTS_IN_CARDS.items():
        if any(re.search(pattern, name.lower().replace("_", "-")) for name in names):
            return prompt
    return by_name.get("document") or by_name.get("passage", "")


def _library() -> Any:
    try:
        import sentence_transformers
    except ImportError:
        raise needs_judges_extra("embedding_model") from None
    version = sentence_transformers.__version__
    if int(version.partition(".")[0]) < _LEAST_MAJOR_VERSION:
        raise UserError(
            f"--embedding_model needs sentence-transformers {_LEAST_MAJOR_VERSION} or later, since "
            f"{version} may run a model's own code. Run pip install -U sentence-transformers."
        )
    return sentence_transformers
