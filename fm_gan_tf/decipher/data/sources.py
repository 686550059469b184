"""Loads a cipher problem, and keeps its answers apart from what a method may see."""

import dataclasses
import glob
import math

import numpy as np
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records
from fm_gan_tf.data.period import estimate_period, realigned, running_period
from fm_gan_tf.data.plaintext import UNKNOWN
from fm_gan_tf.data.sentences import Sentences, fingerprint, split_off
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.unpaired import Alphabets, HeldOut, Side, Unpaired
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.decipher.config import DecipherConfig
from fm_gan_tf.decipher.data import recipes
from fm_gan_tf.decipher.data.settings import OwnFiles, Recipe, RecordFolder
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.networks.settings import NetworkChoice
from fm_gan_tf.decipher.settings import needs_blocks
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

_FILE = "training_data.npz"
_NOT_IN_VOCABULARY = -1


@dataclasses.dataclass(frozen=True)
class CipherText:
    alphabets: Alphabets
    training: Unpaired
    held_out: HeldOut
    runs_on: int | None = None  # the period of a key that does not restart on each line


@dataclasses.dataclass(frozen=True)
class CipherData:
    """A run keeps the counts, and the text too only if its networks read that."""

    alphabets: Alphabets
    statistics: Statistics
    training: Unpaired
    facts: dict[str, int]  # what reading a long line needs to know
    fingerprint: str
    keeps_text: bool
    held_out: HeldOut | None = None  # a run keeps this with its `Evaluation`

    @property
    def raw_hash(self) -> str:
        return self.fingerprint

    def save(self, run: RunFolder) -> None:
        run.write_json(VOCABULARY_FILE, self.alphabets.to_json())
        arrays = self.statistics.to_arrays()
        for side in Side:
            text = getattr(self.training, side).take(slice(None if self.keeps_text else 0))
            arrays |= {f"{side}_text": text.ids, f"{side}_lengths": text.lengths}
        run.write_arrays(_FILE, arrays)

    @classmethod
    def load(cls, run: RunFolder) -> "CipherData | None":
        if not run.has(_FILE):
            return None
        alphabets, arrays = (
            Alphabets.from_json(run.read_json(VOCABULARY_FILE)),
            run.read_arrays(_FILE),
        )
        statistics = Statistics.from_arrays(arrays, _sizes(alphabets))
        text = Unpaired(*(Sentences(arrays[f"{s}_text"], arrays[f"{s}_lengths"]) for s in Side))
        return cls(alphabets, statistics, text, run.config["facts"], run.config["data_hash"], True)


def _sizes(alphabets: Alphabets) -> dict[Side, int]:
    return {side: len(getattr(alphabets, side)) for side in Side}


def load_problem(config: DecipherConfig) -> CipherData:
    text, seed = load_text(config.source, config.reader, config.run.seed), config.run.seed
    period, limit = config.problem.period, config.problem.max_table_size
    if period is None:
        period = text.runs_on or estimate_period(text.training)
        note(f"The ciphertext shows a period of {period}; --period overrides it.")
    if period > text.training.cipher.lengths.max():
        raise UserError(f"--period={period} is longer than every line of ciphertext.")
    statistics = Statistics.count(text.training, period, _sizes(text.alphabets), seed)
    facts, (plain, cipher) = {"period": period}, (text.training.plain, text.training.cipher)
    facts |= {"runs_on": text.runs_on} if text.runs_on else {}
    if config.grid:  # a step holds a table for each of its positions
        longest = min(np.quantile(side.lengths, 0.98) for side in (cipher, plain))
        facts |= {"longest_line": int(longest), "typical_line": math.ceil(np.mean(cipher.lengths))}
        period = max(period, config.grid.window_length + 4)
    in_blocks = config.method == "word_fmd" and needs_blocks(period, statistics.size)
    if period * statistics.size**2 > limit and not in_blocks:
        most = int(np.sqrt(limit / period))
        trim = f"give --vocab_size={most - 1}, or " * (
            len(text.alphabets.cipher) <= most or isinstance(config.source, Recipe)
        )
        raise UserError(
            f"{statistics.size:,} distinct symbols are too many: with {period} tables the limit "
            f"is {most:,} (--max_table_size). Instead, {trim}use --method=word_fmd."
        )
    digest = fingerprint(
        [plain, cipher], text.alphabets.plain.tokens + text.alphabets.cipher.tokens
    )
    reads_text = bool(config.networks) and config.networks != NetworkChoice("table", "windows")
    return CipherData(
        text.alphabets, statistics, text.training, facts, digest, reads_text, text.held_out
    )


def load_alphabets(config: DecipherConfig) -> Alphabets:
    if isinstance(config.source, RecordFolder):
        return _folder_alphabets(config.source, config.reader)
    return load_text(config.source, config.reader, config.run.seed).alphabets


def load_text(
    source: OwnFiles | RecordFolder | Recipe, reader: TextReader, seed: int
) -> CipherText:
    if isinstance(source, OwnFiles):
        return _from_files(source, reader)
    if isinstance(source, RecordFolder):
        return _from_folder(source, reader)
    alphabets, (plain, cipher), (test_plain, test_cipher) = recipes.make_pairs(source, reader, seed)
    # As in CipherGAN: even sentences give plaintext, odd ones ciphertext.
    training = Unpaired(plain.take(slice(0, None, 2)), cipher.take(slice(1, None, 2)))
    return CipherText(alphabets, training, HeldOut(test_cipher, test_plain))


def _folder_alphabets(folder: RecordFolder, reader: TextReader) -> Alphabets:
    path = epath.Path(folder.data_dir).expanduser() / folder.vocab_filename
    return Alphabets(*ciphergan_records.read_vocabularies(path, reader))


def _matching(folder: RecordFolder, flag: str) -> list[epath.Path]:
    root, pattern = epath.Path(folder.data_dir).expanduser(), getattr(folder, flag)
    if not root.is_dir():
        raise UserError(f"--data_dir: {root} is not a folder. --mode=prepare_data writes one.")
    if not pattern or pattern.startswith("/") or "**" in pattern:
        raise UserError(f"--{flag} must be a name or a simple glob inside --data_dir.")
    shards = pattern if glob.has_magic(pattern) else f"{pattern}-*of*"
    paths = sorted(
        {root / name for each in (pattern, shards) for name in storage.matching(root, each)}
    )
    if not paths:
        present = ", ".join(storage.names_in(root)[:6]) or "nothing"
        raise UserError(f"--{flag}: no file matches {root / pattern}. The folder holds {present}.")
    return paths


def _from_folder(folder: RecordFolder, reader: TextReader) -> CipherText:
    train_paths, test_paths = _matching(folder, "train_name"), _matching(folder, "test_name")
    if both := set(train_paths) & set(test_paths):
        raise UserError(f"--train_name and --test_name both match {min(both)}.")
    alphabets = _folder_alphabets(folder, reader)
    vocabularies = (alphabets.plain, alphabets.cipher)
    training = Unpaired(*ciphergan_records.read_records(train_paths, *vocabularies, unpaired=True))
    plain, cipher = ciphergan_records.read_records(test_paths, *vocabularies, unpaired=False)
    return CipherText(alphabets, training, HeldOut(cipher, plain))


def _from_files(files: OwnFiles, reader: TextReader) -> CipherText:
    if not (files.plain_file and files.cipher_file):
        raise UserError("--plain_file and --cipher_file are needed together.")
    if files.test_plain_file and not files.test_cipher_file:
        raise UserError("--test_plain_file needs --test_cipher_file.")
    tokenizer = Tokenizer("characters" if files.char_level else "whitespace", files.lowercase)

    def read(flag: str) -> list[list[str]]:
        return [
            row for line in reader.lines(getattr(files, flag), flag) if (row := tokenizer(line))
        ]

    def limit(rows: list[list[str]]) -> list[list[str]]:
        if files.vocab_size is None:
            return rows
        return [[token if token in kept else UNKNOWN for token in row] for row in rows]

    plain_rows, cipher_rows = read("plain_file"), read("cipher_file")
    kept = Vocabulary.from_text(plain_rows, size=files.vocab_size).index
    plain_rows = limit(plain_rows)
    alphabets = Alphabets(
        Vocabulary.from_text(plain_rows), Vocabulary.from_text(cipher_rows), tokenizer
    )
    cipher, truth = alphabets.cipher.encode(cipher_rows), None
    if runs_on := running_period(cipher):
        note("The key runs on from one line to the next.")
    cipher = realigned(cipher, runs_on)
    if files.test_cipher_file:
        test = alphabets.cipher.encode(read("test_cipher_file"))
        if files.test_plain_file:
            truth = alphabets.plain.encode(limit(read("test_plain_file")), _NOT_IN_VOCABULARY)
            if not np.array_equal(truth.lengths, test.lengths):
                raise UserError(
                    "--test_plain_file and --test_cipher_file must match line for line and "
                    "token for token."
                )
        test, truth = realigned(test, runs_on), truth and realigned(truth, runs_on)
    else:
        cipher, test = _hold_out(cipher)
    training = Unpaired(alphabets.plain.encode(plain_rows), cipher)
    return CipherText(alphabets, training, HeldOut(test, truth), runs_on)


def _hold_out(cipher: Sentences) -> tuple[Sentences, Sentences]:
    count = min(len(cipher) // 50, 1000)
    kept, held_out = split_off([str(row).encode() for row in cipher], count)
    if not (count and len(held_out)):
        note("Too few lines of ciphertext to hold any out; scores are on the training lines.")
        return cipher, cipher
    note(f"Holding out {len(held_out):,} of {len(cipher):,} lines of ciphertext.")
    return cipher.take(kept), cipher.take(held_out)
