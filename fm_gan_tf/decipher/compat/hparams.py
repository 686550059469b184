"""Translates CipherGAN's training flags and hyperparameters into our flags."""

import dataclasses
import re
from typing import Any

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import FLAGS, Options, Settings

_USUAL_VOCABULARY = "vocab.txt"
# Our flag for each name in --hparams.
_FLAG_OF = {
    "batch_size": "batch_size",
    "beta1": "beta1",
    "beta2": "beta2",
    "cycle_loss": "cycle_weight",
    "d_step": "critic_steps",
    "delay": "decay_start",
    "hidden_size": "hidden_size",
    "learning_rate": "learning_rate",
    "lp_distance": "cycle_norm",
    "lr_scheme": "lr_scheme",
    "past_count": "pool_size",
    "sample_length": "network_length",
    "timing_type": "timing_type",
    "vocab_file": "vocab_filename",
    "vocab_size": "embedding_rows",
    "warmup_steps": "warmup_steps",
    "wasserstein_loss": "gradient_penalty",
}
_OF_ITS_OBJECTIVE = ("lp_distance", "past_count", "wasserstein_loss")


class OriginalSettings(Settings):
    """CipherGAN's training flags"""

    hparam_sets: str | None = None
    hparams: str | None = None
    model: str | None = None
    metrics: str | None = None


@dataclasses.dataclass(frozen=True)
class HparamSet:
    """One of --hparam_sets, as it differs from the defaults of --architecture=ciphergan."""

    networks: dict[str, Any] = dataclasses.field(default_factory=dict)
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    vocab_filename: str = _USUAL_VOCABULARY


_SETS = {
    "vigenere_brown_vocab_200": HparamSet(vocab_filename="vigenere345_brown200_vocab.txt"),
    "simple_cipher": HparamSet(
        networks={
            "embedding_rows": 26,
            "hidden_size": 100,
            "timing_type": "none",
            "dropout": 0.0,
            "penalty_norm": "batch",
        },
        training={"cycle_weight": 100.0, "beta1": 0.9, "beta2": 0.999, "lr_scheme": "delay_lin"},
    ),
}


def named_set(hparam_sets: str | None) -> HparamSet:
    """Of several the first wins, but it takes another's vocabulary file if it names none."""
    if not hparam_sets:
        return HparamSet()
    sets = []
    for name in hparam_sets.split("-"):
        if name not in _SETS:
            raise UserError(f"--hparam_sets: {name} is not supported; {' and '.join(_SETS)} are.")
        sets.append(_SETS[name])
    for each in sets:
        if each.vocab_filename != _USUAL_VOCABULARY:
            return dataclasses.replace(sets[0], vocab_filename=each.vocab_filename)
    return sets[0]


def _parse(text: str) -> dict[str, Any]:
    """The values in --hparams, by CipherGAN's names."""
    values = {}
    for entry in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*([\w.]+)\s*=\s*(.*?)\s*", entry)
        if match is None:
            raise UserError(f"--hparams: {entry!r} is not of the form name=value.")
        name, written = match.groups()
        if name not in _FLAG_OF:
            supported = ", ".join(_FLAG_OF)
            raise UserError(f"--hparams: {name} is not supported. These are: {supported}.")
        kind = FLAGS[_FLAG_OF[name]].kind
        try:
            values[name] = kind(written)
        except ValueError:
            raise UserError(f"--hparams: {name} must be of type {kind.__name__}.") from None
    return values


def add_method_of_model(options: Options) -> None:
    """--model=cycle_gan is CipherGAN's name for --method=ciphergan."""
    if not options.any_given("model"):
        return
    if options.given.setdefault("method", "ciphergan") != "ciphergan":
        raise UserError("--model=cycle_gan means --method=ciphergan. Give one of them.")


def add_flags(options: Options, original: OriginalSettings) -> list[str]:
    """Adds the flags that --hparams stands for to those that were given, and returns its names."""
    values = _parse(options.given.get("hparams") or "")
    is_simple = (original.hparam_sets or "").startswith("simple_cipher")
    if is_simple and "timing_type" in values:
        del values["timing_type"]
        note("--hparams: timing_type is ignored with simple_cipher, as in CipherGAN.")
    for name, value in values.items():
        flag = _FLAG_OF[name]
        if options.given.setdefault(flag, value) != value:
            raise UserError(f"--hparams and --{flag} disagree. Give one of them.")
    if options.any_given("metrics"):
        note(f"--metrics={original.metrics} is not computed; held-out accuracy takes its place.")
    return list(values)


def refuse_unused(options: Options, names: list[str], context: str) -> None:
    """Names a hyperparameter as the user wrote it, where the general check would name our flag."""
    for name in names:
        if _FLAG_OF[name] in options.resolved:
            continue
        message = f"--hparams: {name} has no effect with {context}."
        if name in _OF_ITS_OBJECTIVE:
            message += " It needs --model=cycle_gan."
        raise UserError(message)
