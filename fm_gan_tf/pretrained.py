"""Loads a pretrained model, from a folder or the Hugging Face hub. None of its code is run."""

import collections
import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from fm_gan_tf.messages import UserError, note


def needs_judges_extra(flag: str) -> UserError:
    return UserError(
        f"--{flag} needs the judges extra: pip install 'fm_gan_tf[judges]', or "
        "pip install -r requirements-judges.txt in the repository."
    )


@contextlib.contextmanager
def loading(flag: str, name: str, advice: str = "") -> Iterator[None]:
    """Says that a model is being loaded, and turns a failure into a message."""
    note(f"Loading {name}")
    try:
        yield
    except Exception as error:  # The hub's client and each kind of model raise their own.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"--{flag}: {name} could not be loaded. {reason} {advice}".strip()
        ) from None


def load_pretrained(flag: str, name: str, kind: str) -> tuple[Any, Any, bool]:
    """The model, its tokenizer, and whether all of the model's weights were found."""
    try:
        import torch
        import transformers
    except ImportError:
        raise needs_judges_extra(flag) from None
    path = os.path.expanduser(name)
    loader = getattr(transformers, f"AutoModelFor{kind}")
    with loading(flag, name):
        model, report = loader.from_pretrained(
            path, output_loading_info=True, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(path, trust_remote_code=False)
    return model.requires_grad_(False), tokenizer, not report["missing_keys"]


def batches_by_length(
    ids: Mapping[str, list[int]], tokens: int = 768
) -> Iterator[tuple[list[str], Any]]:
    """Lines, and a tensor of about `tokens` of their ids. They are of one length, so unpadded."""
    import torch

    lines_by_length = collections.defaultdict(list)
    for line in sorted(ids):
        lines_by_length[len(ids[line])].append(line)
    for length, lines in sorted(lines_by_length.items()):
        size = max(tokens // length, 1)
        for first in range(0, len(lines), size):
            batch = lines[first : first + size]
            yield batch, torch.tensor([ids[line] for line in batch])
