"""Translates CipherGAN's training flags into ours."""

import re
from typing import Any

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.decipher.settings import GROUPS, OriginalFlags

# Each set as it differs from the defaults of --architecture=ciphergan.
_SETS: dict[str, dict[str, Any]] = {
    "vigenere_brown_vocab_200": {"vocab_filename": "vigenere345_brown200_vocab.txt"},
    "simple_cipher": {
        "embedding_rows": 26,
        "hidden_size": 100,
        "timing_type": "none",
        "dropout": 0.0,
        "cycle_weight": 100.0,
        "penalty_norm": "batch",
        "beta1": 0.9,
        "beta2": 0.999,
        "lr_scheme": "delay_lin",
    },
}
_SAME_NAME = (
    "batch_size", "beta1", "beta2", "hidden_size", "learning_rate", "lr_scheme", "timing_type",
    "warmup_steps",
)  # fmt: skip
_HPARAMS = {name: name for name in _SAME_NAME} | {
    "cycle_loss": "cycle_weight",
    "d_step": "critic_steps",
    "delay": "decay_start",
    "lp_distance": "cycle_norm",
    "past_count": "pool_size",
    "sample_length": "network_length",
    "vocab_file": "vocab_filename",
    "vocab_size": "embedding_rows",
    "wasserstein_loss": "gradient_penalty",
}


def _parse_hparams(text: str) -> dict[str, Any]:
    parsed = {}
    for entry in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*([\w.]+)\s*=\s*(.*?)\s*", entry)
        if match is None:
            raise UserError(f"--hparams: {entry!r} is not of the form name=value.")
        if match[1] not in _HPARAMS:
            raise UserError(
                f"--hparams: {match[1]} is not supported. These are: {', '.join(sorted(_HPARAMS))}."
            )
        flag = _HPARAMS[match[1]]
        kind = next(group for group in GROUPS if flag in group.declarations()).value_type(flag)
        try:
            parsed[flag] = kind(match[2])
        except ValueError:
            raise UserError(f"--hparams: {match[1]} must be of type {kind.__name__}.") from None
    return parsed


def translate(options: Options) -> dict[str, Any]:
    """Adds `--hparams` to the given flags, and returns the presets that the others ask for."""
    original = options.take(OriginalFlags)
    presets: dict[str, Any] = {}
    for name in reversed(original.hparam_sets.split("-") if original.hparam_sets else []):
        if name not in _SETS:
            raise UserError(f"--hparam_sets: {name} is not supported; {' and '.join(_SETS)} are.")
        # Both sets are complete, so the first replaces the rest but for the file it may lack.
        kept = {flag: presets[flag] for flag in presets.keys() & {"vocab_filename"}}
        presets = {**kept, **_SETS[name], "architecture": "ciphergan"}
    for flag, value in _parse_hparams(original.hparams or "").items():
        if options.given.setdefault(flag, value) != value:
            raise UserError(f"--hparams and --{flag} disagree. Give one of them.")
    if original.model and options.given.setdefault("method", "ciphergan") != "ciphergan":
        raise UserError("--model=cycle_gan means --method=ciphergan. Give one of them.")
    if original.metrics:
        note(f"--metrics={original.metrics} is not computed; held-out accuracy takes its place.")
    return presets


def refuse_unused_hparams(options: Options, context: str) -> None:
    """Names a hyperparameter as the user wrote it, before the general check names its flag."""
    for flag in _parse_hparams(options.resolved["hparams"] or ""):
        if flag not in options.resolved:
            name = next(name for name, ours in _HPARAMS.items() if ours == flag)
            raise UserError(f"--hparams: {name} has no effect with {context}.")
