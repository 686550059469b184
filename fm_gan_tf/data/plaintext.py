"""Plaintext for the cipher task, token for token as CipherGAN prepares it."""

import collections
import importlib.resources
import io
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError, note

UNKNOWN = "<unk>"
_UNKNOWN_ID = 1


def index_corpus(
    sentences: Iterable[Sequence[str]], size: int, char_level: bool = False, insert_unk: bool = True
) -> tuple[Sentences, Vocabulary]:
    """Lower-cases, and keeps the `size` most frequent tokens, numbered by first occurrence."""
    rows = [[word.lower() for word in sentence] for sentence in sentences]
    if char_level:
        rows = [list("".join(row)) for row in rows]
    counts = collections.Counter(itertools.chain.from_iterable(rows))
    counts.pop(UNKNOWN, None)
    kept = {token for token, _ in counts.most_common(size)}
    by_first_occurrence = [token for token in counts if token in kept]
    vocabulary = Vocabulary(("<pad>", UNKNOWN, *by_first_occurrence))
    if not insert_unk:
        rows = [[token for token in row if token in kept] for row in rows]
    return vocabulary.encode(filter(None, rows), unknown=_UNKNOWN_ID), vocabulary


def nltk_sentences(name: str) -> Iterable[Sequence[str]]:
    """The sentences of an NLTK corpus, which is downloaded if NLTK does not have it."""
    import nltk  # It takes a second, which the embedded data need not wait.

    reader: Any = getattr(nltk.corpus, name, None)
    if not issubclass(type(reader), nltk.corpus.LazyCorpusLoader | nltk.corpus.CorpusReader):
        raise UserError(f"--corpus: NLTK has no corpus named {name!r}.")
    try:
        try:
            return reader.sents()
        except LookupError:
            note(f"Downloading NLTK's {name} corpus.")
            nltk.download(name, quiet=True)
            return reader.sents()
    except LookupError:
        raise UserError(
            f"--corpus: NLTK cannot find or download {name!r} or a tokeniser that it needs. Set "
            "NLTK_DATA to a folder that holds it. Brown-W200 and --corpus=custom need no download."
        ) from None
    except AttributeError:
        raise UserError(f"--corpus: NLTK's {name!r} is not divided into sentences.") from None


def random_symbols(
    count: int, length: int, probabilities: np.ndarray, rng: np.random.Generator
) -> Sentences:
    """CipherGAN's custom corpus: independent draws of the ids 1, 2, ..."""
    ids = 1 + rng.choice(len(probabilities), count * length, p=probabilities)
    return Sentences(ids, np.full(count, length))


def pack_brown_w200() -> bytes:
    """Makes the file that `embedded_brown_w200` reads."""
    text, vocabulary = index_corpus(nltk_sentences("brown"), 200)
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        ids=text.ids.astype(np.uint8),
        lengths=text.lengths.astype(np.uint8),
        tokens=np.array(vocabulary.tokens),
    )
    return packed.getvalue()


def embedded_brown_w200() -> tuple[Sentences, Vocabulary]:
    file = importlib.resources.files("fm_gan_tf.data") / "brown_w200" / "plaintext.npz"
    with np.load(io.BytesIO(file.read_bytes())) as stored:
        text = Sentences(stored["ids"].astype(np.int64), stored["lengths"].astype(np.int64))
        return text, Vocabulary(tuple(stored["tokens"].tolist()))
