"""What the modes that every task has are given."""

import dataclasses
import pkgutil
from typing import Any

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


@dataclasses.dataclass(frozen=True)
class Method:
    """A method's default settings, and its code as `module:name`, imported only when it runs."""

    settings: Settings
    implementation: str
    description: str = ""

    def load(self) -> Any:
        return pkgutil.resolve_name(self.implementation)


class TrainConfig(Settings):
    task: str
    method: str
    output_dir: str
    settings: Any  # the method's own
    run: RunSettings = RunSettings()
    devices: DeviceSettings | None = None
    resumed: RunFolder | None = None
    names_data: bool = True  # if no flag does, a resumed run trains on its own copy
    skips_finished: bool = False  # whether a finished run keeps the scores that it has

    @property
    def values(self) -> dict[str, Any]:
        names = {"task": self.task, "method": self.method, "output_dir": self.output_dir}
        return names | super().values

    @property
    def headline(self) -> str | None:
        """What the command line prints before training starts."""
        return None


class PredictFiles(Settings):
    """--mode=predict"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    detokenize: bool = setting(False, "Write text as it is printed, not tokens with spaces.")


class ExportSettings(Settings):
    """--mode=export"""

    export_dir: str = setting("", "A new folder for the model and its vocabulary.")
    export_format: str = setting(
        "keras",
        "The model's format; ciphergan is for decipher runs.",
        choices=("keras", "saved_model", "ciphergan"),
    )
