"""Loads a pretrained model, from a folder or the Hugging Face hub. None of its code is run."""

import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

from fm_gan_tf.messages import UserError, note


def load_pretrained(flag: str, name: str, kind: str) -> tuple[Any, Any, bool]:
    """The model, its tokenizer, and whether all of the model's weights were found."""
    try:
        import torch
        import transformers
    except ImportError:
        raise UserError(
            f"--{flag} needs the judges extra: pip install 'fm_gan_tf[judges]', or "
            "pip install -r requirements-judges.txt in the repository."
        ) from None
    note(f"Loading {name}")
    path, options = os.path.expanduser(name), {"trust_remote_code": False}
    try:
        model, loaded = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(
            path, output_loading_info=True, dtype=torch.float32, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(path, **options)
    except Exception as error:  # the hub's client and each kind of model have their own
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"--{flag}: {name} could not be loaded. {reason}") from None
    return model.requires_grad_(False), tokenizer, not loaded["missing_keys"]


def batches_by_length(
    ids: Mapping[str, list[int]], tokens: int = 768
) -> Iterator[tuple[list[str], Any]]:
    """Lines of one length, so that none is padded."""
    import torch

    by_length = sorted((len(row), line) for line, row in ids.items())
    for length, group in itertools.groupby(by_length, lambda each: each[0]):
        lines, size = [line for _, line in group], max(tokens // length, 1)
        for batch in (lines[first : first + size] for first in range(0, len(lines), size)):
            yield batch, torch.tensor([ids[line] for line in batch])
