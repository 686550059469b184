"""Translates CipherGAN's hyperparameters into our settings."""

import re
from typing import Any

from fm_gan_tf.decipher.data.settings import RecordFolder
from fm_gan_tf.decipher.networks.settings import ARCHITECTURES, ResidualSettings
from fm_gan_tf.decipher.settings import CipherGanSettings, GanSettings
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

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
_FLAGS = GanSettings(CipherGanSettings()).flags | ResidualSettings().flags | RecordFolder().flags
_SAME_NAME = (
    "batch_size", "beta1", "beta2", "hidden_size", "learning_rate", "lr_scheme", "timing_type",
    "warmup_steps",
)  # fmt: skip
HPARAMS = {name: name for name in _SAME_NAME} | {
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


def parse_hparams(text: str) -> dict[str, Any]:
    parsed = {}
    for entry in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*([\w.]+)\s*=\s*(.*?)\s*", entry)
        if match is None:
            raise UserError(f"--hparams: {entry!r} is not of the form name=value.")
        if match[1] not in HPARAMS:
            raise UserError(
                f"--hparams: {match[1]} is not supported. These are: {', '.join(sorted(HPARAMS))}."
            )
        flag = HPARAMS[match[1]]
        kind = _FLAGS[flag].kinds[0]
        try:
            parsed[flag] = kind(match[2])
        except ValueError:
            raise UserError(f"--hparams: {match[1]} must be of type {kind.__name__}.") from None
    return parsed


def presets_of(hparam_sets: str | None) -> dict[str, Any]:
    presets: dict[str, Any] = {}
    for name in reversed(hparam_sets.split("-") if hparam_sets else []):
        if name not in _SETS:
            raise UserError(f"--hparam_sets: {name} is not supported; {' and '.join(_SETS)} are.")
        # Both sets are complete, so the first replaces the rest but for the file it may lack.
        kept = {flag: presets[flag] for flag in presets.keys() & {"vocab_filename"}}
        presets = kept | _SETS[name] | ARCHITECTURES["ciphergan"]
    return presets


class OriginalSettings(Settings):
    """CipherGAN's training flags"""

    hparam_sets: str | None = None
    hparams: str | None = None
    model: str | None = None
    metrics: str | None = None
