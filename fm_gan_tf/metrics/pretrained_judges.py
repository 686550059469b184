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
        self._model, self._tokenizer, is_whole = load_pretrained("judge_model", name, kind)
        if not is_whole or self._model.config.num_labels != 2:
            raise UserError(f"--judge_model: {name} is not a trained classifier with two labels.")
        self._most_tokens = min(self._tokenizer.model_max_length, _MOST_TOKENS)
        self._judged = {"": 0}  # Systems share many sentences, so each is judged once.

    def styles(self, rows: Rows) -> np.ndarray:
        lines = [" ".join(row) for row in rows]
        ids = {}
        for line in set(lines) - self._judged.keys():
            ids[line] = self._tokenizer.encode(line, truncation=True, max_length=self._most_tokens)
        for batch, tensor in batches_by_length(ids):
            labels = self._model(tensor).logits.argmax(-1).tolist()
            self._judged.update(zip(batch, labels, strict=True))
        return np.array([self._judged[line] for line in lines])


class PretrainedLanguageModel:
    def __init__(self, name: str) -> None:
        self._model, self._tokenizer, is_whole = load_pretrained("fluency_model", name, "CausalLM")
        if not is_whole or self._looks_ahead():
            raise UserError(
                f"--fluency_model: {name} is not a left-to-right language model. "
                "Name one that is, such as distilbert/distilgpt2."
            )
        self._start = self._tokenizer.bos_token_id
        if self._start is None:
            raise UserError(f"--fluency_model: {name} has no token with which a text begins.")
        self._judged = {"": (0.0, 0)}  # Systems share many sentences, so each is judged once.

    def _looks_ahead(self) -> bool:
        """Whether a later token changes a prediction. A masked model sees what it is to predict."""
        import torch

        first_predictions = []
        for ids in ([4, 5, 6], [4, 7, 8]):
            logits = self._model(torch.tensor([ids]), use_cache=False).logits
            first_predictions.append(logits[0, 0])
        return not torch.allclose(*first_predictions, rtol=1e-5, atol=1e-4)

    def __call__(self, lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each line's nats, and its number of the model's tokens."""
        import torch

        ids = {}
        for line in set(lines) - self._judged.keys():
            ids[line] = self._tokenizer.encode(line, add_special_tokens=False)[:_MOST_TOKENS]
        for batch, targets in batches_by_length(ids):
            inputs = torch.nn.functional.pad(targets[:, :-1], (1, 0), value=self._start)
            log_chances = self._model(inputs, use_cache=False).logits.log_softmax(-1)
            nats = -log_chances.gather(-1, targets[..., None]).sum((1, 2))
            for line, total in zip(batch, nats.tolist(), strict=True):
                self._judged[line] = (total, targets.shape[1])
        totals, tokens = np.array([self._judged[line] for line in lines]).T
        return totals, tokens
