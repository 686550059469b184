"""Reads a cipher's text from its source, and keeps its answers apart from what a method may see."""

import dataclasses
import glob

import numpy as np
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records
from fm_gan_tf.data.period import realigned, running_period
from fm_gan_tf.data.plaintext import UNKNOWN
from fm_gan_tf.data.rows import check_is_spaced, tokenised
from fm_gan_tf.data.sentences import Sentences, split_off
from fm_gan_tf.data.text_files import TextReader, show_first
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.unpaired import Alphabets, HeldOut, Unpaired
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.decipher.data import made_ciphers
from fm_gan_tf.decipher.data.settings import OwnFiles, RecordFolder, Source
from fm_gan_tf.messages import UserError, note

_LINES_FOR_ONE_HELD_OUT = 50
_MOST_HELD_OUT = 1000
_NOT_IN_VOCABULARY = -1


@dataclasses.dataclass(frozen=True)
class CipherText:
    alphabets: Alphabets
    training: Unpaired
    held_out: HeldOut
    runs_on: int | None = None  # The period of a key that does not restart on each line.


def load_alphabets(source: Source, reader: TextReader, seed: int) -> Alphabets:
    if isinstance(source, RecordFolder):
        return _folder_alphabets(source, reader)
    return load_text(source, reader, seed).alphabets


def load_text(source: Source, reader: TextReader, seed: int) -> CipherText:
    if isinstance(source, OwnFiles):
        return _from_files(source, reader)
    if isinstance(source, RecordFolder):
        return _from_folder(source, reader)
    alphabets, train, test = made_ciphers.make_pairs(source, reader, seed)
    # As in CipherGAN, even sentences give plaintext and odd ones ciphertext.
    training = Unpaired(train.plain.take(slice(0, None, 2)), train.cipher.take(slice(1, None, 2)))
    return CipherText(alphabets, training, HeldOut(test.cipher, test.plain))


def _folder_alphabets(folder: RecordFolder, reader: TextReader) -> Alphabets:
    path = epath.Path(folder.data_dir).expanduser() / folder.vocab_filename
    return Alphabets(*ciphergan_records.read_vocabularies(path, reader))


def _matching(folder: RecordFolder, flag: str) -> list[epath.Path]:
    root = epath.Path(folder.data_dir).expanduser()
    pattern = getattr(folder, flag)
    if not root.is_dir():
        raise UserError(f"--data_dir: {root} is not a folder. --mode=prepare_data writes one.")
    if not pattern or pattern.startswith("/") or "**" in pattern:
        raise UserError(f"--{flag} must be a name or a simple glob inside --data_dir.")
    shards = pattern if glob.has_magic(pattern) else f"{pattern}-*of*"
    names = {*storage.matching(root, pattern), *storage.matching(root, shards)}
    paths = [root / name for name in sorted(names)]
    if not paths:
        present = ", ".join(storage.names_in(root)[:6]) or "nothing"
        raise UserError(f"--{flag}: no file matches {root / pattern}. The folder holds {present}.")
    return paths


def _from_folder(folder: RecordFolder, reader: TextReader) -> CipherText:
    train_paths = _matching(folder, "train_name")
    test_paths = _matching(folder, "test_name")
    both = set(train_paths) & set(test_paths)
    if both:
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
        path = getattr(files, flag)
        if flag == "plain_file":
            lines = reader.lines(path, flag)
        else:  # A key may restart on each line, so these lines are never joined or split.
            lines = reader.but(split_sentences=False).lines(path, flag)
        if flag in ("plain_file", "cipher_file"):
            show_first(lines, path, flag)
        if not files.char_level:
            check_is_spaced(lines, "--char_level")
        return tokenised(lines, tokenizer)

    def limit(rows: list[list[str]]) -> list[list[str]]:
        if files.vocab_size is None:
            return rows
        return [[token if token in kept else UNKNOWN for token in row] for row in rows]

    plain_rows = read("plain_file")
    cipher_rows = read("cipher_file")
    kept = Vocabulary.from_text(plain_rows, size=files.vocab_size).index
    plain_rows = limit(plain_rows)
    alphabets = Alphabets(
        Vocabulary.from_text(plain_rows), Vocabulary.from_text(cipher_rows), tokenizer
    )
    cipher = alphabets.cipher.encode(cipher_rows)
    runs_on = running_period(cipher)
    if runs_on:
        note("The key runs on from one line to the next.")
    cipher = realigned(cipher, runs_on)
    truth = None
    if files.test_cipher_file:
        test = alphabets.cipher.encode(read("test_cipher_file"))
        if files.test_plain_file:
            truth = alphabets.plain.encode(limit(read("test_plain_file")), _NOT_IN_VOCABULARY)
            if not np.array_equal(truth.lengths, test.lengths):
                raise UserError(
                    "--test_plain_file and --test_cipher_file must match line for line and "
                    "token for token."
                )
            truth = realigned(truth, runs_on)
        test = realigned(test, runs_on)
    else:
        cipher, test = _hold_out(cipher)
    training = Unpaired(alphabets.plain.encode(plain_rows), cipher)
    return CipherText(alphabets, training, HeldOut(test, truth), runs_on)


def _hold_out(cipher: Sentences) -> tuple[Sentences, Sentences]:
    count = min(len(cipher) // _LINES_FOR_ONE_HELD_OUT, _MOST_HELD_OUT)
    kept, held_out = split_off([str(row).encode() for row in cipher], count)
    if not (count and len(held_out)):
        note("Too few lines of ciphertext to hold any out; scores are on the training lines.")
        return cipher, cipher
    note(f"Holding out {len(held_out):,} of {len(cipher):,} lines of ciphertext.")
    return cipher.take(kept), cipher.take(held_out)
