"""A trained generator: draws sentences, and says how likely others are."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import detokenize as join_words
from fm_gan_tf.data.vocabulary import END, FIRST_WORD, UNKNOWN, Vocabulary
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.language_model import LanguageModel, predicted, surprisal
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.corpus import VOCABULARY_FILE, Rows
from fm_gan_tf.tasks.generate.evaluation_settings import Sampling
from fm_gan_tf.tasks.generate.settings import ModelSettings
from fm_gan_tf.training.checkpoints import named_weights, restore_weights
from fm_gan_tf.training.run_folder import RunFolder

_LOGITS_AT_ONCE = 4_000_000


def build_model(settings: ModelSettings, symbols: int, ends: bool) -> LanguageModel:
    sizes = (symbols, settings.hidden_size, settings.num_layers)
    return LanguageModel(*sizes, tied=settings.tie_weights, ends=ends)


@dataclasses.dataclass(frozen=True)
class Likelihood:
    """For each sentence: its nats at each temperature, and its known and unknown tokens."""

    nats: np.ndarray  # [temperatures, sentences]
    known: np.ndarray
    unknown: np.ndarray

    def per_token(self) -> list[float]:
        return (self.nats.sum(axis=1) / max(self.known.sum(), 1)).tolist()


class Generator:
    def __init__(self, model: LanguageModel, vocabulary: Vocabulary, length: int) -> None:
        self.model, self.vocabulary, self.length = model, vocabulary, length
        self._draw = tf.function(self._draw_batch, autograph=False)
        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])]
        self._nats = tf.function(self._batch_nats, signature, autograph=False)

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        vocabulary, facts = (
            Vocabulary.from_json(run.read_json(VOCABULARY_FILE)),
            run.config["facts"],
        )
        model = build_model(ModelSettings.pick(run.settings), len(vocabulary), facts["ends"])
        restore_weights(run, named_weights(kept=[model]))
        return cls(model, vocabulary, facts["sample_length"])

    def _draw_batch(self, uniform: tf.Tensor, temperature: Any, top_k: int, top_p: float) -> Any:
        decoding = sampler.Decoding(temperature, top_k, top_p)
        memory = self.model.begin(uniform.shape[0])
        return sampler.sample(self.model.step, memory, uniform, decoding, drop_finished=True)

    def sample(self, sampling: Sampling) -> Rows:
        """Asking for more sentences leaves the first ones as they were."""
        size = int(np.clip(_LOGITS_AT_ONCE // len(self.vocabulary), 32, 500))
        temperature = tf.constant(float(sampling.temperature)) if sampling.temperature else 0.0
        rows: Rows = []
        for number in range(-(-sampling.num_samples // size)):
            uniform = (
                Noise(sampling.sample_seed, number).named("samples").uniform([size, self.length])
            )
            ids = self._draw(uniform, temperature, sampling.top_k, sampling.top_p).numpy()
            rows += self.vocabulary.decode(row[row >= FIRST_WORD].tolist() for row in ids)
        return rows[: sampling.num_samples]

    def predict(
        self, num_samples: int = 10, temperature: float = 1.0, detokenize: bool = False, **more: Any
    ) -> list[str]:
        """New sentences. `more` may set `top_k`, `top_p` and `sample_seed`."""
        rows = self.sample(Sampling(num_samples, temperature=temperature, **more))
        return list(map(join_words if detokenize else " ".join, rows))

    def _batch_nats(self, ids: tf.Tensor, temperatures: tf.Tensor) -> tf.Tensor:
        logits = self.model.logits(self.model(ids))
        return tf.map_fn(lambda t: tf.reduce_sum(surprisal(logits / t, ids), -1), temperatures)

    def likelihood(self, rows: Rows, temperatures: Sequence[float] = (1.0,)) -> Likelihood:
        text = self.vocabulary.encode(rows, UNKNOWN)
        text = text.ending_with(END) if self.model.ends else text
        nats = np.zeros((len(temperatures), len(text)))
        for chosen in _like_lengths(text, _LOGITS_AT_ONCE // len(self.vocabulary)):
            ids = text.take(chosen).padded(max(text.lengths[chosen].max(), 1))
            nats[:, chosen] = self._nats(ids, np.array(temperatures, np.float32))
        known = np.bincount(text.owners, predicted(text.ids), len(text))
        return Likelihood(nats, known, text.lengths - known)


def _like_lengths(text: Sentences, tokens: int) -> list[np.ndarray]:
    """Groups of sentences, each of about `tokens` tokens."""
    order = np.argsort(text.lengths, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(text.lengths[order]) // tokens)) + 1)
