"""Judges of style and of fluency that never saw the user's text."""

from collections.abc import Sequence

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import UserError
from fm_gan_tf.pretrained import batches_by_length, load_pretrained

_MOST_TOKENS = 512


class PretrainedClassifier:
    """Its labels 0 and 1 are taken for styles 0 and 1."""

    def __init__(self, name: str) -> None:
        kind = "SequenceClassification"
        self._model, self._tokenizer, whole = load_pretrained("judge_model", name, kind)
        if not whole or self._model.config.num_labels != 2:
            raise UserError(f"--judge_model: {name} is not a trained classifier with two labels.")
        self._judged = {"": 0}  # systems share many sentences

    def styles(self, rows: Rows) -> np.ndarray:
        lines, limit = [" ".join(row) for row in rows], {"max_length": _MOST_TOKENS}
        new = set(lines) - self._judged.keys()
        ids = {x: self._tokenizer.encode(x, truncation=True, **limit) for x in new}
        for batch, tensor in batches_by_length(ids):
            labels = self._model(tensor).logits.argmax(-1).tolist()
            self._judged.update(zip(batch, labels, strict=True))
        return np.array([self._judged[line] for line in lines])


class PretrainedLanguageModel:
    def __init__(self, name: str) -> None:
        self._model, self._tokenizer, whole = load_pretrained("fluency_model", name, "CausalLM")
        if not whole or self._tokenizer.bos_token_id is None:
            raise UserError(f"--fluency_model: {name} is not a left-to-right language model.")
        self._judged = {"": (0.0, 0)}

    def __call__(self, lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each line's nats, and its number of the model's tokens."""
        import torch

        start, new = self._tokenizer.bos_token_id, set(lines) - self._judged.keys()
        ids = {x: self._tokenizer.encode(x, add_special_tokens=False)[:_MOST_TOKENS] for x in new}
        for batch, tensor in batches_by_length(ids):
            before = torch.nn.functional.pad(tensor[:, :-1], (1, 0), value=start)
            logs = self._model(before, use_cache=False).logits.log_softmax(-1)
            nats = (-logs.gather(-1, tensor[..., None]).sum((1, 2))).tolist()
            self._judged |= {x: (y, tensor.shape[1]) for x, y in zip(batch, nats, strict=True)}
        total, tokens = np.array([self._judged[line] for line in lines]).T
        return total, tokens
