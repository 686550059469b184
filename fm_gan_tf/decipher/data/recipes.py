"""Makes ciphers with known answers, as CipherGAN's data generator does."""

import numpy as np

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records, ciphers, plaintext
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.text_files import TextReader, normalise
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.decipher.data.settings import Recipe, RecordNames
from fm_gan_tf.messages import Report, UserError

Pairs = tuple[Sentences, Sentences]


def _custom_corpus(recipe: Recipe, rng: np.random.Generator) -> tuple[Sentences, Vocabulary]:
    symbols = [symbol.strip() for symbol in recipe.plain_vocab.split(",")]
    if len(set(symbols)) < len(symbols) or any(len(symbol.split()) != 1 for symbol in symbols):
        raise UserError("--plain_vocab must list distinct symbols, with commas between them.")
    probabilities = np.full(len(symbols), 1 / len(symbols))
    if recipe.distribution:
        problem = UserError(f"--distribution needs {len(symbols)} probabilities that sum to 1.")
        try:
            probabilities = np.array(recipe.distribution.split(","), float).reshape(len(symbols))
        except ValueError:
            raise problem from None
        if probabilities.min() < 0 or not np.isclose(probabilities.sum(), 1):
            raise problem
    count, probabilities = recipe.num_train + recipe.num_test, probabilities / probabilities.sum()
    text = plaintext.random_symbols(count, recipe.sample_length, probabilities, rng)
    return text, Vocabulary(("<pad>", *symbols))


def _text_corpus(recipe: Recipe, reader: TextReader) -> tuple[Sentences, Vocabulary]:
    choices = (recipe.vocab_size, recipe.char_level, recipe.insert_unk)
    if recipe.corpus_file:
        lines = reader.sentences(recipe.corpus_file, "corpus_file")
        if recipe.char_level:  # text without spaces then needs no warning
            return plaintext.index_corpus((normalise(line).split() for line in lines), *choices)
        return plaintext.index_corpus(map(Tokenizer(), lines), *choices)
    if recipe.is_embedded:
        text, vocabulary = plaintext.embedded_brown_w200()
        if choices == (200, False, True):
            return text, vocabulary
        return plaintext.index_corpus(vocabulary.decode(text), *choices)
    return plaintext.index_corpus(plaintext.nltk_sentences(recipe.corpus), *choices)


def _key(recipe: Recipe, size: int, rng: np.random.Generator) -> np.ndarray:
    if recipe.cipher == "substitution":
        return ciphers.random_key(recipe.key_period, size, rng)
    if recipe.cipher == "vigenere":
        return ciphers.shift_key(ciphers.parse_shifts(recipe.vigenere_key), size)
    drawn = recipe.shift_amount == -1
    return ciphers.shift_key([int(rng.integers(size - 1)) if drawn else recipe.shift_amount], size)


def make_pairs(recipe: Recipe, reader: TextReader, seed: int) -> tuple[Alphabets, Pairs, Pairs]:
    """Training and held-out sentences, each as plaintext and ciphertext."""
    rng = np.random.default_rng([seed, 1])  # a stream that no method draws from
    if recipe.is_custom:
        (text, vocabulary), split = _custom_corpus(recipe, rng), recipe.num_train
    else:
        text, vocabulary = _text_corpus(recipe, reader)
        split = int(recipe.percentage_training * len(text))
    if split < 2:
        raise UserError(f"{split} of {len(text)} sentences would train; at least 2 are needed.")
    text, key = text.cut(recipe.sample_length), _key(recipe, len(vocabulary), rng)
    alphabets = Alphabets(vocabulary, vocabulary)
    if recipe.separate_domains:
        alphabets = Alphabets(vocabulary, ciphergan_records.separate_vocabulary(vocabulary))
        key[:, 1:] += len(vocabulary) - 1
    train, test = text.take(slice(split)), text.take(slice(split, None))
    return alphabets, (train, ciphers.substitute(train, key)), (test, ciphers.substitute(test, key))


def write_records(recipe: Recipe, names: RecordNames, reader: TextReader) -> Report:
    folder, count = storage.path_of(names.output_dir), names.num_shards
    splits = (names.train_name, names.test_name)
    shards = [f"{name}-{shard + 1}of{count}" for name in splits for shard in range(count)]
    if len({*shards, names.vocab_filename}) <= len(shards):
        raise UserError("--train_name, --test_name and --vocab_filename must differ.")
    for pattern in ("*-[0-9]*of[0-9]*", "checkpoint*", "config.json"):
        for existing in storage.matching(folder, pattern):
            raise UserError(f"{folder} already holds {existing}. Choose a new folder.")
    alphabets, train, test = make_pairs(recipe, reader, names.seed)
    contents = [
        *ciphergan_records.format_records(*train, count, with_set=True, seed=names.seed),
        *ciphergan_records.format_records(*test, count, with_set=False, seed=names.seed),
    ]
    vocabulary = ciphergan_records.format_vocabulary(alphabets.plain, recipe.separate_domains)
    files = dict(zip(shards, contents, strict=True)) | {names.vocab_filename: vocabulary.encode()}
    return storage.write_new(names.output_dir, files)
