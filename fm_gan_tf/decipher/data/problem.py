"""A cipher problem: its period, its counts, and the copy of its text that a run keeps."""

import dataclasses
import math

import numpy as np

from fm_gan_tf.data.period import estimate_period
from fm_gan_tf.data.sentences import Sentences, fingerprint
from fm_gan_tf.data.unpaired import Alphabets, HeldOut, Side, Unpaired
from fm_gan_tf.decipher.config import DecipherConfig
from fm_gan_tf.decipher.data.settings import MadeCipher
from fm_gan_tf.decipher.data.sources import CipherText, load_text
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.networks.grid import WINDOW_STARTS
from fm_gan_tf.decipher.settings import NetworkChoice
from fm_gan_tf.decipher.word_fmd_blocks import needs_blocks
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

_FILE = "training_data.npz"
_LINES_READ_WELL = 0.98  # The grid learns little of positions past this share of the lines.


@dataclasses.dataclass(frozen=True, kw_only=True)
class CipherData:
    """A run keeps the counts, and the text too only if its networks read that."""

    alphabets: Alphabets
    statistics: Statistics
    training: Unpaired
    facts: dict[str, int]  # What reading a long line needs to know.
    fingerprint: str
    keeps_text: bool
    held_out: HeldOut | None = None  # A run keeps this with its `Evaluation`.

    @property
    def raw_hash(self) -> str:
        return self.fingerprint

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.alphabets.to_json())
        arrays = self.statistics.to_arrays()
        for side in Side:
            text = getattr(self.training, side)
            if not self.keeps_text:
                text = text.take(slice(0))
            arrays[f"{side}_text"] = text.ids
            arrays[f"{side}_lengths"] = text.lengths
        run.write_arrays(_FILE, arrays)

    @classmethod
    def load(cls, run: RunFolder) -> "CipherData | None":
        if not run.has(_FILE):
            return None
        alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
        arrays = run.read_arrays(_FILE)
        texts = [Sentences(arrays[f"{side}_text"], arrays[f"{side}_lengths"]) for side in Side]
        return cls(
            alphabets=alphabets,
            statistics=Statistics.from_arrays(arrays, _sizes(alphabets)),
            training=Unpaired(*texts),
            facts=run.config["facts"],
            fingerprint=run.config["data_hash"],
            keeps_text=True,
        )


def load_problem(config: DecipherConfig) -> CipherData:
    text = load_text(config.source, config.reader, config.run.seed)
    period = _period(text, config.problem.period)
    statistics = Statistics.count(text.training, period, _sizes(text.alphabets), config.run.seed)
    _check_table_size(config, text.alphabets, statistics)

    plain = text.training.plain
    cipher = text.training.cipher
    facts = {"period": period}
    if text.runs_on:
        facts["runs_on"] = text.runs_on
    if config.window_length:
        longest = min(np.quantile(side.lengths, _LINES_READ_WELL) for side in (plain, cipher))
        facts["longest_line"] = int(longest)
        facts["typical_line"] = math.ceil(np.mean(cipher.lengths))
    tokens = text.alphabets.plain.tokens + text.alphabets.cipher.tokens
    return CipherData(
        alphabets=text.alphabets,
        statistics=statistics,
        training=text.training,
        facts=facts,
        fingerprint=fingerprint([plain, cipher], tokens),
        keeps_text=config.networks not in (None, NetworkChoice("table", "windows")),
        held_out=text.held_out,
    )


def _sizes(alphabets: Alphabets) -> dict[Side, int]:
    return {side: len(getattr(alphabets, side)) for side in Side}


def _period(text: CipherText, given: int | None) -> int:
    period = given
    if period is None:
        period = text.runs_on or estimate_period(text.training)
        note(f"The ciphertext shows a period of {period}; --period overrides it.")
    if period > text.training.cipher.lengths.max():
        raise UserError(f"--period={period} is longer than every line of ciphertext.")
    return period


def _check_table_size(config: DecipherConfig, alphabets: Alphabets, statistics: Statistics) -> None:
    tables = statistics.period
    if config.window_length:  # A step on the grid holds a table for each of its positions.
        tables = max(tables, config.window_length + WINDOW_STARTS)
    limit = config.problem.max_table_size
    if tables * statistics.size**2 <= limit:
        return
    if config.method == "word_fmd" and needs_blocks(statistics):
        return
    most = math.isqrt(limit // tables)
    advice = "use --method=word_fmd"
    # --vocab_size trims only the plaintext of a user's own files.
    if len(alphabets.cipher) <= most or isinstance(config.source, MadeCipher):
        advice = f"give --vocab_size={most - 1}, or {advice}"
    raise UserError(
        f"{statistics.size:,} distinct symbols are too many: with {tables} tables the limit "
        f"is {most:,} (--max_table_size). Instead, {advice}."
    )
