"""A trained generator: draws sentences, and says how likely others are."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import SPACE, Tokenizer
from fm_gan_tf.data.vocabulary import END, FIRST_WORD, UNKNOWN, Vocabulary
from fm_gan_tf.language_modeling.settings import GeneratorShape, Sampling
from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.models.hierarchical_model import HierarchicalModel
from fm_gan_tf.models.language_model import LanguageModel, LstmModel
from fm_gan_tf.models.leaked_model import LeakedModel
from fm_gan_tf.nn import reinforce, sampler
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.training.weights import named_weights

_LOGITS_AT_ONCE = 4_000_000
_SENTENCES_FOR_ENTROPY = 100
# A guess among a million spellings. Were it free, nonsense and small vocabularies would score best.
UNKNOWN_NATS = math.log(1e6)


def build_model(shape: GeneratorShape, symbols: int, ends: bool) -> LanguageModel:
    kind: Any = LeakedModel if shape.leak else LstmModel
    if shape.generator != "lstm":
        kind = LanguageModel.named(shape.generator, "generator")
    if not isinstance(kind, type):
        raise UserError("Give `generator` your class itself, since the vocabulary sets its size.")
    if shape.goal_size:
        kind = functools.partial(HierarchicalModel, goal_size=shape.goal_size)
    sizes = (symbols, shape.hidden_size, shape.num_layers)
    return kind(*sizes, tied=shape.tie_weights, ends=ends, latent_size=shape.latent_size)


def _tokenizer_of(run: RunFolder, vocabulary: Vocabulary) -> Tokenizer:
    """A run on a named data set, and a GAN's start, store no rule: their words show it."""
    words = vocabulary.index
    rule = (
        "characters"
        if max(map(len, words), default=0) == 1 and run.config["facts"]["ends"]
        else "words"
    )
    lowercase = all(word == word.lower() for word in words)
    return Tokenizer(run.settings.get("tokenizer", rule), lowercase, SPACE in words)


@dataclasses.dataclass(frozen=True)
class Likelihood:
    """For each sentence: its nats at each temperature, and its known and unknown tokens."""

    nats: np.ndarray  # [temperatures, sentences]
    known: np.ndarray
    unknown: np.ndarray

    def by_sentence(self) -> np.ndarray:
        """Like `nats`, with a mean that is the nats per token. Unknown words are charged."""
        return (self.nats + self.unknown * UNKNOWN_NATS) / (self.known + self.unknown).mean()

    def per_token(self) -> list[float]:
        return self.by_sentence().mean(1).tolist()

    def per_known_token(self) -> float:
        """What training can lower."""
        return float(self.nats[0].sum() / max(self.known.sum(), 1))


class Generator:
    def __init__(
        self,
        model: LanguageModel,
        vocabulary: Vocabulary,
        length: int,
        temperature: float = 1.0,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.own_temperature, self.tokenizer = temperature, tokenizer or Tokenizer()
        self._entropy = tf.function(self._mean_entropy, autograph=False)
        self.model, self.vocabulary, self.length = model, vocabulary, length
        self._draw = tf.function(self._draw_batch, autograph=False)
        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])]
        self._nats = {
            floor: tf.function(functools.partial(self._batch_nats, floor=floor), signature, False)
            for floor in (False, True)
        }
        self._seeds = itertools.count()

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        vocabulary = Vocabulary.from_json(run.read_json(VOCABULARY_FILE))
        shape, facts = GeneratorShape.pick(run.settings), run.config["facts"]
        model = build_model(shape, len(vocabulary), facts["ends"])
        Checkpoint.latest(run).restore(named_weights(kept=[model]))
        tokenizer = _tokenizer_of(run, vocabulary)
        return cls(model, vocabulary, facts["sample_length"], shape.own_temperature, tokenizer)

    def _noise(
        self, rng: Rng, size: int, scale: float, more: int = 0
    ) -> tuple[tf.Tensor, tf.Tensor | None]:
        width = self.model.latent_size
        latent = scale * rng.named("prior").normal([size, width]) if width else None
        return rng.named("samples").uniform([size, self.length + more]), latent

    def _draw_batch(
        self, uniform: tf.Tensor, latent: Any, prefixes: Any, *decoding: Any
    ) -> tf.Tensor:
        step, memory = self.model.step, self.model.begin(uniform.shape[0], latent)
        return sampler.sample(
            step,
            memory,
            uniform,
            sampler.Decoding(*decoding),
            drop_finished=True,
            prefixes=prefixes,
        )

    def temperature(self, sampling: Sampling) -> float:
        return self.own_temperature if sampling.temperature is None else sampling.temperature

    def _along_an_arc(self, sampling: Sampling, size: int, first: int, more: int) -> Any:
        """Noise for samples from number `first` on, as z turns from one draw into another.

        On a quarter circle, unlike a straight line, every z is as likely as a fresh draw.
        """
        uniform, latent = self._noise(Rng(sampling.sample_seed), size, sampling.latent_scale, more)
        assert latent is not None
        angles = np.arange(first, first + size) * np.pi / 2 / max(sampling.num_samples - 1, 1)
        shares = np.stack([np.cos(angles), np.sin(angles)], -1).astype(np.float32)
        return tf.repeat(uniform[:1], size, 0), shares @ latent[:2]

    def sample(
        self, sampling: Sampling, prompt: Sequence[str] = (), interpolate: bool = False
    ) -> Rows:
        """What follows the `prompt`. Asking for more leaves the first ones as they were."""
        if (interpolate or sampling.latent_scale != 1) and not self.model.latent_size:
            flag = "interpolate" if interpolate else "latent_scale"
            raise UserError(f"--{flag} has no effect on a generator with no z.")
        size = int(np.clip(_LOGITS_AT_ONCE // len(self.vocabulary), 32, 500))
        value = float(self.temperature(sampling))
        decoding = (value and tf.constant(value), sampling.top_k, sampling.top_p)
        rows: Rows = []
        given = self.vocabulary.encode([prompt], UNKNOWN).padded(self.length + len(prompt))
        prefixes = tf.constant(np.repeat(given, size, 0)) if prompt else None
        for number in progress(range(-(-sampling.num_samples // size)), "batches"):
            if interpolate:
                noise = self._along_an_arc(sampling, size, number * size, len(prompt))
            else:
                rng = Rng(sampling.sample_seed, number)
                noise = self._noise(rng, size, sampling.latent_scale, len(prompt))
            ids = self._draw(*noise, prefixes, *decoding).numpy()[:, len(prompt) :]
            rows += self.vocabulary.decode(row[row >= FIRST_WORD].tolist() for row in ids)
        return rows[: sampling.num_samples]

    def predict(
        self,
        num_samples: int = 10,
        temperature: float | None = None,
        detokenize: bool = False,
        prompt: str | None = None,
        interpolate: bool = False,
        **more: Any,
    ) -> list[str]:
        """New sentences. `more` may set `top_k`, `top_p`, `latent_scale` and `sample_seed`.

        Calls with no seed take the seeds 0, 1, 2 and so on.
        """
        if more.get("sample_seed") is None:
            more["sample_seed"] = next(self._seeds)
        sampling = Sampling(num_samples, temperature=temperature, **more)
        (given,) = self._tokenise([prompt or ""])
        rows = self.sample(sampling, given, interpolate)
        typed = given if self.tokenizer.rule == "characters" else (prompt or "").split()
        return [(self.tokenizer.join if detokenize else " ".join)([*typed, *row]) for row in rows]

    def _tokenise(self, lines: Iterable[str]) -> Rows:
        rows = [self.tokenizer.spelled(line, self.vocabulary.index) for line in lines]
        if unknown := sum(word not in self.vocabulary.index for row in rows for word in row):
            note(f"Words that the generator does not know: {unknown:,}.")
        return rows

    def score(self, lines: Iterable[str]) -> list[float]:
        """Each line's negative log likelihood in nats, its end included.

        An unknown word costs what the least likely word would in its place, and `UNKNOWN_NATS`.
        """
        if isinstance(lines, str):
            raise TypeError("score takes a list of lines, not one string.")
        if self.model.latent_size:
            raise UserError("A generator with z has no exact likelihood, so it cannot score text.")
        rows = self._tokenise(lines)
        found = self.likelihood(rows, floor=True)
        return (found.nats[0] + found.unknown * UNKNOWN_NATS).tolist()

    def _mean_entropy(self) -> tf.Tensor:
        uniform, latent = self._noise(Rng(0), _SENTENCES_FOR_ENTROPY, 1.0)
        ids = self._draw_batch(uniform, latent, None, 1.0)
        ids = ids[:, : tf.reduce_max(tf.math.count_nonzero(ids, 1))]
        entropies = reinforce.entropy(self.model.teacher_forced(ids, latent))
        return tf.reduce_sum(entropies * predicted(ids)) / tf.reduce_sum(predicted(ids))

    def entropy(self) -> float:
        """Nats per token of its own samples at temperature 1, given z if it has one."""
        return float(self._entropy())

    def _batch_nats(
        self, ids: tf.Tensor, temperatures: tf.Tensor, floor: bool = False
    ) -> tf.Tensor:
        logits = self.model.teacher_forced(ids)
        if floor:
            rarest = FIRST_WORD + tf.argmin(logits[..., FIRST_WORD:], -1, tf.int32)
            ids = tf.where(ids == UNKNOWN, rarest, ids)
        return tf.map_fn(lambda t: tf.reduce_sum(surprisal(logits / t, ids), -1), temperatures)

    def likelihood(
        self, rows: Rows, temperatures: Sequence[float] = (1.0,), floor: bool = False
    ) -> Likelihood:
        text = self.vocabulary.encode(rows, UNKNOWN)
        text = text.ending_with(END) if self.model.ends else text
        nats = np.zeros((len(temperatures), len(text)))
        groups = _like_lengths(text, _LOGITS_AT_ONCE // len(self.vocabulary)) if rows else []
        for chosen in progress(groups, "batches"):
            ids = text.take(chosen).padded(max(text.lengths[chosen].max(), 1))
            nats[:, chosen] = self._nats[floor](ids, np.array(temperatures, np.float32))
        known = np.bincount(text.owners, predicted(text.ids), len(text))
        return Likelihood(nats, known, text.lengths - known)


def _like_lengths(text: Sentences, tokens: int) -> list[np.ndarray]:
    """Groups of sentences, each of about `tokens` tokens."""
    order = np.argsort(text.lengths, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(text.lengths[order]) // tokens)) + 1)
