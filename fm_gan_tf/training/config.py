"""What the modes that every task has are given."""

import dataclasses
import pkgutil
from typing import Any

from fm_gan_tf.settings import Config, Settings, setting
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


@dataclasses.dataclass(frozen=True)
class Method:
    """A method's settings, and its code as `module:name`, imported only when it runs."""

    settings: type[Settings]
    implementation: str
    description: str = ""

    def load(self) -> Any:
        return pkgutil.resolve_name(self.implementation)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig(Config):
    task: str
    method: str
    output_dir: str
    run: RunSettings
    settings: Settings  # the method's own
    devices: DeviceSettings | None = None

    @property
    def values(self) -> dict[str, Any]:
        names = {"task": self.task, "mode": "train", "method": self.method}
        return {**names, "output_dir": self.output_dir, **super().values}


@dataclasses.dataclass(frozen=True)
class PredictFiles(Settings):
    """--mode=predict"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    detokenize: bool = setting(False, "Write text as it is printed, not tokens with spaces.")


@dataclasses.dataclass(frozen=True)
class ExportSettings(Settings):
    """--mode=export"""

    export_dir: str | None = setting(None, "A new folder for the model and its vocabulary.")
    export_format: str = setting(
        "keras",
        "The model's format; ciphergan is for decipher runs.",
        choices=("keras", "saved_model", "ciphergan"),
    )


@dataclasses.dataclass(frozen=True)
class ExportConfig(Config):
    run: RunFolder
    folder: str
    export: ExportSettings
