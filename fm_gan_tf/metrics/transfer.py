"""Measures of style transfer that need no model of ours."""

import collections
import itertools
import math
import os
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import UserError, note


def corpus_bleu(outputs: Rows, references: Sequence[Rows]) -> float:
    """Unsmoothed corpus BLEU-4, out of 100. Each set of references goes line for line."""
    from nltk.translate import bleu_score  # takes a second

    with warnings.catch_warnings(action="ignore"):  # of an order with no match, which scores 0
        return 100 * bleu_score.corpus_bleu(list(zip(*references, strict=True)), outputs)


def _features(row: Sequence[str]) -> Iterator[object]:
    return itertools.chain(row, itertools.pairwise(row))


class NaiveBayes:
    """Tells two styles apart by their words and pairs of words, with equal priors."""

    def __init__(self, first: Rows, second: Rows) -> None:
        counts = [
            collections.Counter(itertools.chain.from_iterable(map(_features, rows)))
            for rows in (first, second)
        ]
        zero, one = (count.total() for count in counts)
        unseen = 0.5 / min(zero, one)
        self._weights = {
            x: math.log((counts[1][x] / one + unseen) / (counts[0][x] / zero + unseen))
            for x in counts[0].keys() | counts[1].keys()
        }

    def __call__(self, rows: Rows) -> np.ndarray:
        odds = [sum(self._weights.get(x, 0.0) for x in _features(row)) for row in rows]
        return (np.array(odds) > 0).astype(int)


_SENTENCES_AT_ONCE, _MOST_TOKENS = 64, 512


class PretrainedClassifier:
    """`name` is a folder, or a model of the Hugging Face hub. No code of the model's is run.

    Its labels 0 and 1 are taken for styles 0 and 1.
    """

    def __init__(self, name: str) -> None:
        try:
            import torch  # noqa: F401
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except ImportError:
            raise UserError(
                "--judge_model needs the judges extra: pip install 'fm_gan_tf[judges]', or "
                "pip install -r requirements-judges.txt in the repository."
            ) from None
        note(f"Loading {name}")
        path, options = os.path.expanduser(name), {"trust_remote_code": False}
        try:
            self._model, loaded = AutoModelForSequenceClassification.from_pretrained(
                path, output_loading_info=True, **options
            )
            self._tokenizer = AutoTokenizer.from_pretrained(path, **options)
        except Exception as error:  # the hub's client and each kind of model have their own
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"--judge_model: {name} could not be loaded. {reason}") from None
        if loaded["missing_keys"] or self._model.config.num_labels != 2:
            raise UserError(f"--judge_model: {name} is not a trained classifier with two labels.")
        self._judged: dict[str, int] = {}  # systems share many sentences

    def styles(self, rows: Rows) -> np.ndarray:
        import torch

        lines = [" ".join(row) for row in rows]
        new = sorted(set(lines) - self._judged.keys(), key=lambda line: (len(line), line))
        for first in range(0, len(new), _SENTENCES_AT_ONCE):
            batch = new[first : first + _SENTENCES_AT_ONCE]
            inputs = self._tokenizer(
                batch, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            )
            with torch.inference_mode():
                labels = self._model(**inputs).logits.argmax(-1).tolist()
            self._judged.update(zip(batch, labels, strict=True))
        return np.array([self._judged[line] for line in lines])
