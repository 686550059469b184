"""The synthetic task of Yu et al. (2017): text drawn from a random LSTM, whose truth is known."""

import dataclasses
import io
from collections.abc import Mapping

import numpy as np

from fm_gan_tf.data.corpora import find_files
from fm_gan_tf.data.text_files import read_bytes
from fm_gan_tf.data.vocabulary import END, FIRST_WORD, SPECIAL, Vocabulary
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator
from fm_gan_tf.language_modeling.settings import Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.models.language_model import LstmModel
from fm_gan_tf.runs.run_folder import RunFolder

Weights = Mapping[str, np.ndarray]
FILE = "oracle.npz"
_PUBLISHED = "seqgan_oracle.npz"
_WORDS = 5000
_SIZE = 32
_LENGTH = 20
_GATES = ("i", "f", "c", "og")
_SHAPES = {
    "embedding": (_WORDS, _SIZE),
    "wo": (_SIZE, _WORDS),
    "bo": (_WORDS,),
    **{kind + gate: (_SIZE, _SIZE) for gate in _GATES for kind in "wu"},
    **{f"b{gate}": (_SIZE,) for gate in _GATES},
}
_TRAIN = 10_000
_VALIDATION = 1000
_TEST = 5000


def find_weights(data_dir: str | None) -> Weights:
    """The published weights from `data_dir`, or else seeded standard normal ones."""
    if data_dir is None:
        rng = np.random.RandomState(0)  # NumPy keeps this stream the same in every version.
        return {name: rng.normal(size=shape).astype(np.float32) for name, shape in _SHAPES.items()}
    path = find_files(data_dir, "oracle", [_PUBLISHED]) / _PUBLISHED
    content = io.BytesIO(read_bytes(str(path), "data_dir"))
    try:
        stored = np.load(content, allow_pickle=False)
        return {name: stored[name].reshape(shape) for name, shape in _SHAPES.items()}
    except Exception as error:  # NumPy and zipfile have many kinds of error for a bad file.
        raise UserError(f"{path} does not hold the oracle's weights: {error}") from None


def make_generator(weights: Weights) -> Generator:
    model = LstmModel(FIRST_WORD + _WORDS, _SIZE, tied=False, ends=False)
    special = [(FIRST_WORD, 0), (0, 0)]  # Rows of zeros for the special tokens.
    embedding = np.pad(weights["embedding"], special)
    embedding[END] = embedding[FIRST_WORD]  # Its sentences start from its word 0.
    model.words.embedding.assign(embedding)
    assert model.words.decoder is not None
    model.words.decoder.assign(np.pad(weights["wo"].T, special))
    model.words.bias.assign(np.pad(weights["bo"], special[0]))
    lstm = model.lstms[0]
    for kind, weight in (("w", lstm.kernel), ("u", lstm.recurrent), ("b", lstm.bias)):
        weight.assign(np.concatenate([weights[kind + gate] for gate in _GATES], -1))
    vocabulary = Vocabulary((*SPECIAL, *map(str, range(_WORDS))), len(SPECIAL))
    return Generator(model, vocabulary, _LENGTH)


@dataclasses.dataclass(frozen=True)
class OracleCorpus(Corpus):
    weights: Weights = dataclasses.field(default_factory=dict)

    def save(self, run: RunFolder) -> None:
        super().save(run)
        run.write_arrays(FILE, self.weights)


def make_corpus(weights: Weights) -> Corpus:
    oracle = make_generator(weights)
    # Users are unlikely to draw with this seed. Their samples would share its noise if they did.
    rows = oracle.sample(Sampling(_TRAIN + _VALIDATION + _TEST, sample_seed=2**31 - 1))
    splits = (rows[:_TRAIN], rows[_TRAIN:-_TEST], rows[-_TEST:])
    return OracleCorpus(*splits, oracle.vocabulary, ends=False, weights=weights)
