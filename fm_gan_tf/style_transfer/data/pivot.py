"""English in French, by a pretrained model: what --method=bst reads in place of a sentence."""

import functools
import zlib

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import Tokenizer, detokenize
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.messages import progress
from fm_gan_tf.pretrained import batches_by_length, load_pretrained
from fm_gan_tf.style_transfer.data.corpus import RESERVED

MODEL = "google-t5/t5-small"
SYMBOLS = 8192  # Words are hashed, so a run needs no second vocabulary.
_TOKENS_AT_ONCE = 2048


def width(english: int) -> int:
    """The tokens of French that are read, for so many of English."""
    return english + english // 3


class _Translator:
    def __init__(self) -> None:
        self._model, self._tokenizer, _ = load_pretrained("method=bst", MODEL, "Seq2SeqLM")
        self._french: dict[str, str] = {}

    def __call__(self, lines: list[str]) -> list[str]:
        new = set(lines) - self._french.keys()
        ids = {x: self._tokenizer.encode(f"translate English to French: {x}") for x in new}
        for batch, tensor in progress(list(batches_by_length(ids, _TOKENS_AT_ONCE)), "batches"):
            most = 3 * tensor.shape[1] // 2
            written = self._model.generate(tensor, num_beams=1, max_length=most)
            french = self._tokenizer.batch_decode(written, skip_special_tokens=True)
            self._french.update(zip(batch, french, strict=True))
        return [self._french[line] for line in lines]


translator = functools.cache(_Translator)


def _word_id(word: str) -> int:
    first = len(RESERVED)
    return first + zlib.crc32(word.encode()) % (SYMBOLS - first)


def encode(rows: Rows) -> Sentences:
    split = Tokenizer("words", lowercase=True)
    french = translator()([detokenize(row) for row in rows])
    return Sentences.of([*map(_word_id, split(line)), END] for line in french)
