"""Loads a cipher problem, and keeps its answers apart from what a method may see."""

import dataclasses
import glob

import numpy as np
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records
from fm_gan_tf.data.plaintext import UNKNOWN
from fm_gan_tf.data.sentences import Sentences, fingerprint, split_off
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.decipher import recipes
from fm_gan_tf.tasks.decipher.data_settings import BROWN_W200, OwnFiles, Recipe, RecordFolder
from fm_gan_tf.tasks.decipher.problem import Alphabets, HeldOut, Unpaired

_FOLDER_FLAGS = (*RecordFolder.declarations(), "hparam_sets", "hparams")
_NOT_IN_VOCABULARY = -1


@dataclasses.dataclass(frozen=True)
class CipherData:
    alphabets: Alphabets
    training: Unpaired
    held_out: HeldOut

    @property
    def fingerprint(self) -> str:
        tokens = self.alphabets.plain.tokens + self.alphabets.cipher.tokens
        return fingerprint([self.training.plain, self.training.cipher], tokens)


Source = OwnFiles | RecordFolder | Recipe


def choose_source(options: Options, presets: dict[str, object]) -> Source:
    if options.any_given("plain_file", "cipher_file"):
        return options.take(OwnFiles)
    if options.any_given(*_FOLDER_FLAGS):
        return options.take(RecordFolder, presets)
    return recipes.take_recipe(options, BROWN_W200)


def load_data(source: Source, reader: TextReader, seed: int) -> CipherData:
    if isinstance(source, OwnFiles):
        return _from_files(source, reader, seed)
    if isinstance(source, RecordFolder):
        return _from_folder(source, reader)
    alphabets, (plain, cipher), (test_plain, test_cipher) = recipes.make_pairs(source, reader, seed)
    # As in CipherGAN: even sentences give plaintext, odd ones ciphertext.
    training = Unpaired(plain.take(slice(0, None, 2)), cipher.take(slice(1, None, 2)))
    return CipherData(alphabets, training, HeldOut(test_cipher, test_plain))


def folder_alphabets(folder: RecordFolder, reader: TextReader) -> Alphabets:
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


def _from_folder(folder: RecordFolder, reader: TextReader) -> CipherData:
    train_paths, test_paths = _matching(folder, "train_name"), _matching(folder, "test_name")
    if both := set(train_paths) & set(test_paths):
        raise UserError(f"--train_name and --test_name both match {min(both)}.")
    alphabets = folder_alphabets(folder, reader)
    vocabularies = (alphabets.plain, alphabets.cipher)
    training = Unpaired(*ciphergan_records.read_records(train_paths, *vocabularies, unpaired=True))
    plain, cipher = ciphergan_records.read_records(test_paths, *vocabularies, unpaired=False)
    return CipherData(alphabets, training, HeldOut(cipher, plain))


def _from_files(files: OwnFiles, reader: TextReader, seed: int) -> CipherData:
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
    if files.test_cipher_file:
        test = alphabets.cipher.encode(read("test_cipher_file"))
        if files.test_plain_file:
            truth = alphabets.plain.encode(limit(read("test_plain_file")), _NOT_IN_VOCABULARY)
            if not np.array_equal(truth.lengths, test.lengths):
                raise UserError(
                    "--test_plain_file and --test_cipher_file must match line for line and "
                    "token for token."
                )
    else:
        cipher, test = _hold_out(cipher, seed)
    training = Unpaired(alphabets.plain.encode(plain_rows), cipher)
    return CipherData(alphabets, training, HeldOut(test, truth))


def _hold_out(cipher: Sentences, seed: int) -> tuple[Sentences, Sentences]:
    count = min(len(cipher) // 50, 1000)
    if not count:
        note("Too few lines of ciphertext to hold any out; scores are on the training lines.")
        return cipher, cipher
    note(f"Holding out {count:,} of {len(cipher):,} lines of ciphertext, chosen by --seed.")
    kept, held_out = split_off(len(cipher), count, seed)
    return cipher.take(kept), cipher.take(held_out)
