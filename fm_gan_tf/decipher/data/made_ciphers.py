"""Makes ciphers with known answers, as CipherGAN's data generator does."""

from typing import NamedTuple

import numpy as np

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records, ciphers, plaintext
from fm_gan_tf.data.rows import check_is_spaced
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.data.text_files import TextReader, show_first
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.decipher.data.settings import BROWN_W200, MadeCipher, RecordNames
from fm_gan_tf.messages import Report, UserError


class Pairs(NamedTuple):
    """The same sentences on both sides."""

    plain: Sentences
    cipher: Sentences


def _custom_corpus(made: MadeCipher, rng: np.random.Generator) -> tuple[Sentences, Vocabulary]:
    symbols = [symbol.strip() for symbol in made.plain_vocab.split(",")]
    if len(set(symbols)) < len(symbols) or any(len(symbol.split()) != 1 for symbol in symbols):
        raise UserError("--plain_vocab must list distinct symbols, with commas between them.")
    probabilities = np.full(len(symbols), 1 / len(symbols))
    if made.distribution:
        problem = UserError(f"--distribution needs {len(symbols)} probabilities that sum to 1.")
        try:
            probabilities = np.array(made.distribution.split(","), float).reshape(len(symbols))
        except ValueError:
            raise problem from None
        if probabilities.min() < 0 or not np.isclose(probabilities.sum(), 1):
            raise problem
    probabilities /= probabilities.sum()
    count = made.num_train + made.num_test
    text = plaintext.random_symbols(count, made.sample_length, probabilities, rng)
    return text, Vocabulary(("<pad>", *symbols))


def _text_corpus(made: MadeCipher, reader: TextReader) -> tuple[Sentences, Vocabulary]:
    choices = (made.vocab_size, made.char_level, made.insert_unk)
    if made.corpus_file:
        lines = reader.lines(made.corpus_file, "corpus_file")
        show_first(lines, made.corpus_file, "corpus_file")
        if made.char_level:
            return plaintext.index_corpus((normalise(line).split() for line in lines), *choices)
        check_is_spaced(lines, "--char_level")
        return plaintext.index_corpus(map(Tokenizer(), lines), *choices)
    if made.is_embedded:
        text, vocabulary = plaintext.embedded_brown_w200()
        if choices == (BROWN_W200.vocab_size, BROWN_W200.char_level, BROWN_W200.insert_unk):
            return text, vocabulary
        return plaintext.index_corpus(vocabulary.decode(text), *choices)
    return plaintext.index_corpus(plaintext.nltk_sentences(made.corpus), *choices)


def _key(made: MadeCipher, size: int, rng: np.random.Generator) -> np.ndarray:
    if made.cipher == "substitution":
        return ciphers.random_key(made.key_period, size, rng)
    if made.cipher == "vigenere":
        return ciphers.shift_key(ciphers.parse_shifts(made.vigenere_key), size)
    shift = made.shift_amount
    if shift == -1:  # CipherGAN's way to ask for a random one.
        shift = int(rng.integers(size - 1))
    return ciphers.shift_key([shift], size)


def make_pairs(made: MadeCipher, reader: TextReader, seed: int) -> tuple[Alphabets, Pairs, Pairs]:
    """Training and held-out sentences, each as plaintext and ciphertext."""
    rng = np.random.default_rng([seed, 1])  # No method draws from this stream.
    if made.is_custom:
        text, vocabulary = _custom_corpus(made, rng)
        split = made.num_train
    else:
        text, vocabulary = _text_corpus(made, reader)
        split = int(made.percentage_training * len(text))
    if split < 2:
        raise UserError(f"{split} of {len(text)} sentences would train; at least 2 are needed.")
    text = text.cut(made.sample_length)
    key = _key(made, len(vocabulary), rng)
    alphabets = Alphabets(vocabulary, vocabulary)
    if made.separate_domains:
        alphabets = Alphabets(vocabulary, ciphergan_records.separate_vocabulary(vocabulary))
        key[:, 1:] += len(vocabulary) - 1

    def enciphered(plain: Sentences) -> Pairs:
        return Pairs(plain, ciphers.substitute(plain, key))

    return alphabets, enciphered(text.take(slice(split))), enciphered(text.take(slice(split, None)))


def write_records(made: MadeCipher, names: RecordNames, reader: TextReader) -> Report:
    folder = storage.path_of(names.output_dir)
    count = names.num_shards
    shards = []
    for split in (names.train_name, names.test_name):
        shards += [f"{split}-{number}of{count}" for number in range(1, count + 1)]
    if len({*shards, names.vocab_filename}) <= len(shards):
        raise UserError("--train_name, --test_name and --vocab_filename must differ.")
    for pattern in ("*-[0-9]*of[0-9]*", "checkpoint*", "config.json"):
        for existing in storage.matching(folder, pattern):
            raise UserError(f"{folder} already holds {existing}. Choose a new folder.")
    alphabets, train, test = make_pairs(made, reader, names.seed)
    contents = [
        *ciphergan_records.format_records(*train, count, with_set=True, seed=names.seed),
        *ciphergan_records.format_records(*test, count, with_set=False, seed=names.seed),
    ]
    vocabulary = ciphergan_records.format_vocabulary(alphabets.plain, made.separate_domains)
    files = dict(zip(shards, contents, strict=True))
    files[names.vocab_filename] = vocabulary.encode()
    return storage.write_new(names.output_dir, files)
