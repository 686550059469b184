"""Fetches a pretrained BART, keeps a copy of it in the run, and loads that copy."""

import json
from typing import Any

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, import_code
from fm_gan_tf.pretrained import loading
from fm_gan_tf.runs.run_folder import RunFolder

FOLDER = "pretrained_model"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PACKAGES = ("keras_hub", "huggingface_hub", "safetensors", "tokenizers")
_FLAG = "pretrained_model"
_WITHOUT_A_NETWORK = (
    "Check the name and the network, or give a folder that holds the model's "
    f"{', '.join(_FILES[:-1])} and {_FILES[-1]}."
)


def check_extra() -> None:
    try:
        for package in _PACKAGES:
            import_code(package)
    except ImportError as error:
        raise UserError(
            f"--method=infill needs the pretrained extra ({error}). In the repository, run "
            "pip install -r requirements-pretrained.txt, or use run_scripts/run.sh."
        ) from None


def store(run: RunFolder, name: str) -> None:
    """`name` is a folder, or a model on the Hugging Face hub. After this the run needs neither."""
    if not run.writable or all(run.has(f"{FOLDER}/{file}") for file in _FILES):
        return
    files = {}
    with loading(_FLAG, name, _WITHOUT_A_NETWORK):
        for file in _FILES:
            files[f"{FOLDER}/{file}"] = _path_of(name, file).read_bytes()
            if file == "config.json":  # Check it before the long download.
                _check_is_bart(files[f"{FOLDER}/{file}"])
    run.write_all(files)


def _path_of(name: str, file: str) -> epath.Path:
    folder = storage.path_of(name)
    if folder.is_dir():
        return folder / file
    return epath.Path(import_code("huggingface_hub").hf_hub_download(name, file))


def _check_is_bart(config: bytes) -> None:
    kind = json.loads(config).get("model_type")
    if kind != "bart":
        raise ValueError(f"It must be a BART, but its config.json says {kind}.")


def load(run: RunFolder) -> tuple[Any, Any]:
    """KerasHub's backbone, and the tokenizer."""
    check_extra()
    folder = run.path / FOLDER
    with loading(_FLAG, str(folder)):
        _check_is_bart((folder / "config.json").read_bytes())
        rules = (folder / "tokenizer.json").read_bytes()
        tokenizer = import_code("tokenizers").Tokenizer.from_buffer(rules)
        backbone = import_code("keras_hub").models.BartBackbone.from_preset(str(folder))
    return backbone, tokenizer
