"""Resolves a decipher command's flags into what to train, on what, and with which networks."""

import dataclasses
from typing import Self

import numpy as np

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Options, Settings
from fm_gan_tf.tasks.command import choose_method
from fm_gan_tf.tasks.decipher import original_flags
from fm_gan_tf.tasks.decipher.architecture import Architecture
from fm_gan_tf.tasks.decipher.network import NetworkArchitecture
from fm_gan_tf.tasks.decipher.original_checkpoint import OriginalCheckpoint
from fm_gan_tf.tasks.decipher.period import estimate_period
from fm_gan_tf.tasks.decipher.problem import Alphabets, Side
from fm_gan_tf.tasks.decipher.settings import (
    METHODS,
    NETWORK_TRAINING,
    UNIFORM_START,
    ArchitectureChoice,
    GanSettings,
    NetworkSettings,
    ProblemSettings,
    TableSettings,
)
from fm_gan_tf.tasks.decipher.sources import CipherData, Source, choose_source
from fm_gan_tf.tasks.decipher.statistics import Statistics
from fm_gan_tf.tasks.decipher.table import TableArchitecture
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


@dataclasses.dataclass(frozen=True)
class Plan:
    method: str
    folder: str
    seed: int
    source: Source
    reader: TextReader
    problem: ProblemSettings
    settings: Settings  # the method's own
    devices: DeviceSettings | None = None
    networks: TableSettings | NetworkSettings | None = None
    checkpoint: OriginalCheckpoint | None = None

    @classmethod
    def from_options(cls, options: Options) -> Self:
        presets = original_flags.translate(options)
        method, folder = choose_method(options, METHODS)
        group, context = METHODS[method].settings, f"--method={method}"
        common = (
            method,
            folder,
            options.take(RunSettings).seed,
            choose_source(options, presets),
            options.take(TextReader),
            options.take(ProblemSettings),
        )
        if issubclass(group, GanSettings):
            path = options.given.get("init_checkpoint")
            checkpoint = OriginalCheckpoint(path) if path else None
            presets |= checkpoint.settings() if checkpoint else {}
            architecture = options.take(ArchitectureChoice, presets).architecture
            context += f" --architecture={architecture}"
            networks: TableSettings | NetworkSettings
            if architecture == "table":
                uniform = options.given.get("init") == "uniform"
                networks, presets = (
                    options.take(TableSettings, UNIFORM_START if uniform else {}),
                    {},
                )
            else:
                presets = NETWORK_TRAINING | presets
                networks = options.take(NetworkSettings, presets)
            settings, devices = options.take(group, presets), options.take(DeviceSettings)
            plan = cls(*common, settings, devices, networks, checkpoint)
        else:
            plan = cls(*common, options.take(group))
        original_flags.refuse_unused_hparams(options, context)
        options.refuse_rest(f"{context} on this data")
        return plan

    def statistics(self, data: CipherData) -> Statistics:
        cipher, period = data.training.cipher, self.problem.period
        if period is None:
            period = estimate_period(data.training)
            note(f"The ciphertext shows a period of {period}; --period overrides it.")
        if period > cipher.lengths.max():
            raise UserError(f"--period={period} is longer than every line of ciphertext.")
        sizes = {side: len(getattr(data.alphabets, side)) for side in Side}
        statistics = Statistics.count(data.training, period, sizes, self.seed)
        if period * statistics.size**2 > self.problem.max_table_size:
            limit = int(np.sqrt(self.problem.max_table_size / period))
            raise UserError(
                f"{statistics.size:,} distinct symbols are too many: at period {period} the limit "
                f"is {limit:,} (--max_table_size). --vocab_size trims the plaintext's."
            )
        return statistics

    def build_networks(self, alphabets: Alphabets, period: int | None) -> NetworkArchitecture:
        assert isinstance(self.networks, NetworkSettings)
        networks = NetworkArchitecture(self.networks, alphabets, period)
        if self.checkpoint:
            self.checkpoint.load_into(networks.weights)
        return networks

    def build_architecture(self, alphabets: Alphabets, statistics: Statistics) -> Architecture:
        if isinstance(self.networks, TableSettings):
            return TableArchitecture(statistics, self.networks)
        return self.build_networks(alphabets, statistics.period)
