"""A trained generator: draws sentences, and says how likely others are."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.tokenizer import LINE_BREAK, SPACE, Tokenizer, chunks_of, spaced
from fm_gan_tf.data.vocabulary import END, FIRST_WORD, UNKNOWN, Vocabulary
from fm_gan_tf.language_modeling.settings import GeneratorShape, LengthLimits, Sampling
from fm_gan_tf.messages import UserError, note, progress
from fm_gan_tf.models.hierarchical_model import HierarchicalModel
from fm_gan_tf.models.language_model import LanguageModel, LstmModel
from fm_gan_tf.models.leaked_model import LeakedModel
from fm_gan_tf.nn import reinforce, sampler
from fm_gan_tf.nn.layers import with_start
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.training.weights import named_weights

_LOGITS_AT_ONCE = 4_000_000
_SAMPLES_AT_ONCE = (32, 500)  # The fewest and the most.
_MOST_DRAWS_FOR_A_SAMPLE = 100  # In search of one that ends within the limits on length.
_SENTENCES_FOR_ENTROPY = 100
# An unknown word is charged as a guess among a million spellings. Were it free, nonsense and small
# vocabularies would score best.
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
    rule = "words"
    if max(map(len, words), default=0) == 1 and run.config["facts"]["ends"]:
        rule = "characters"
    lowercase = all(word == word.lower() for word in words)
    rule = run.settings.get("tokenizer", rule)
    return Tokenizer(rule, lowercase, spaces=SPACE in words, breaks=LINE_BREAK in words)


class Noise(NamedTuple):
    uniform: tf.Tensor  # [samples, length]: it picks the words.
    latent: tf.Tensor | None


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
        self.model = model
        self.vocabulary = vocabulary
        self.length = length
        self.own_temperature = temperature
        self.tokenizer = tokenizer or Tokenizer()
        self._seeds = itertools.count()
        self._draw = tf.function(self._draw_batch, autograph=False)
        self._entropy = tf.function(self._mean_entropy, autograph=False)
        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])]
        self._nats = {}
        for floor in (False, True):
            batch_nats = functools.partial(self._batch_nats, floor=floor)
            self._nats[floor] = tf.function(batch_nats, signature, autograph=False)

    @classmethod
    def of_run(cls, run: RunFolder) -> Self:
        vocabulary = Vocabulary.from_json(run.read_json(VOCABULARY_FILE))
        shape = GeneratorShape.pick(run.settings)
        facts = run.config["facts"]
        model = build_model(shape, len(vocabulary), facts["ends"])
        Checkpoint.latest(run).restore(named_weights(kept=[model]))
        tokenizer = _tokenizer_of(run, vocabulary)
        return cls(model, vocabulary, facts["sample_length"], shape.own_temperature, tokenizer)

    def temperature(self, sampling: Sampling) -> float:
        return self.own_temperature if sampling.temperature is None else sampling.temperature

    def sample(
        self,
        sampling: Sampling,
        prompt: Sequence[str] = (),
        interpolate: bool = False,
        limits: LengthLimits | None = None,
    ) -> Rows:
        """What follows the `prompt`. Asking for more leaves the first ones as they were."""
        limits = limits or LengthLimits()
        self._check(sampling, prompt, interpolate, limits)
        size = int(np.clip(_LOGITS_AT_ONCE // len(self.vocabulary), *_SAMPLES_AT_ONCE))
        length = max(self.length + len(prompt), limits.min_length)
        is_greedy = self.temperature(sampling) == 0 or sampling.top_k == 1
        can_choose = not interpolate and (not is_greedy or self.model.latent_size > 0)

        def batches() -> Iterator[Rows]:
            for number in itertools.count():
                if interpolate:
                    noise = self._along_an_arc(sampling, size, length, first=number * size)
                else:
                    rng = Rng(sampling.sample_seed, number)
                    noise = self._noise(rng, size, length, sampling.latent_scale)
                if limits.are_set and can_choose:
                    yield self._chosen_to_fit(noise, sampling, prompt, limits)
                else:
                    yield self._forced_to_fit(noise, sampling, prompt, limits)

        rows = itertools.chain.from_iterable(batches())
        return [next(rows) for _ in progress(range(sampling.num_samples), "samples")]

    def _check(
        self, sampling: Sampling, prompt: Sequence[str], interpolate: bool, limits: LengthLimits
    ) -> None:
        if interpolate and not self.model.latent_size:
            raise UserError("--interpolate has no effect on a generator with no z.")
        if sampling.latent_scale != 1 and not self.model.latent_size:
            raise UserError("--latent_scale has no effect on a generator with no z.")
        if limits.max_length is not None and len(prompt) > limits.max_length:
            raise UserError(
                f"--max_length counts the prompt too, which has {len(prompt)} tokens. "
                f"It cannot be {limits.max_length}."
            )

    def _noise(self, rng: Rng, size: int, length: int, latent_scale: float) -> Noise:
        latent = None
        if self.model.latent_size:
            latent = latent_scale * rng.named("prior").normal([size, self.model.latent_size])
        return Noise(rng.named("samples").uniform([size, length]), latent)

    def _along_an_arc(self, sampling: Sampling, size: int, length: int, first: int) -> Noise:
        """Noise for samples from number `first` on, as z turns from one draw into another.

        On a quarter circle, unlike a straight line, every z is as likely as a fresh draw.
        """
        uniform, latent = self._noise(
            Rng(sampling.sample_seed), size, length, sampling.latent_scale
        )
        assert latent is not None
        angles = np.arange(first, first + size) * np.pi / 2 / max(sampling.num_samples - 1, 1)
        shares = np.stack([np.cos(angles), np.sin(angles)], -1).astype(np.float32)
        return Noise(tf.repeat(uniform[:1], size, 0), shares @ latent[:2])

    def _chosen_to_fit(
        self, noise: Noise, sampling: Sampling, prompt: Sequence[str], limits: LengthLimits
    ) -> Rows:
        """The samples that end within the limits by themselves, and so are whole sentences.

        Where there are too few of those, forced ones make up the number: those that the model
        is readiest to end where they do.
        """
        # One token past the limit shows whether a sample would have gone on.
        longest = None if limits.max_length is None else limits.max_length + 1
        free = self._forced_to_fit(noise, sampling, prompt, LengthLimits(max_length=longest))
        rows = [row for row in free if limits.allow(len(prompt) + len(row))]
        missing = math.ceil(len(free) / _MOST_DRAWS_FOR_A_SAMPLE) - len(rows)
        if missing > 0:
            forced = self._forced_to_fit(noise, sampling, prompt, limits)
            chances = self._chances_of_ending([[*prompt, *row] for row in forced], noise.latent)
            ranking = np.argsort(-chances, kind="stable")
            rows += [forced[index] for index in ranking[:missing]]
        return rows

    def _chances_of_ending(self, rows: Rows, latent: tf.Tensor | None) -> np.ndarray:
        text = self.vocabulary.encode(rows, UNKNOWN)
        ids = with_start(text.padded(max(text.lengths.max(), 1)))
        memory = self.model.begin(len(rows), latent)
        chances = np.zeros(len(rows))
        for length in range(ids.shape[1]):
            logits, memory = self.model.step(ids[:, length], memory)
            ends_here = text.lengths == length
            if ends_here.any():
                chances[ends_here] = tf.nn.softmax(logits)[:, END].numpy()[ends_here]
        return chances

    def _forced_to_fit(
        self, noise: Noise, sampling: Sampling, prompt: Sequence[str], limits: LengthLimits
    ) -> Rows:
        """One sample for each row of noise. None may end too soon, and long ones are cut off."""
        uniform = noise.uniform[:, : limits.max_length]
        size, length = uniform.shape
        prefixes = None
        if prompt:
            given = self.vocabulary.encode([prompt], UNKNOWN).padded(length)
            prefixes = tf.constant(np.repeat(given, size, 0))
        temperature = float(self.temperature(sampling))
        ids = self._draw(
            Noise(uniform, noise.latent),
            tf.constant(temperature) if temperature else 0.0,  # As a tensor, it needs no new trace.
            sampling.top_k,
            sampling.top_p,
            prefixes,
            tf.constant(limits.min_length) if limits.min_length else None,
        )
        written = ids.numpy()[:, len(prompt) :]
        return self.vocabulary.decode(row[row >= FIRST_WORD].tolist() for row in written)

    def _draw_batch(
        self,
        noise: Noise,
        temperature: Any = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        prefixes: tf.Tensor | None = None,
        min_length: tf.Tensor | None = None,
    ) -> tf.Tensor:
        return sampler.sample(
            self.model.step,
            self.model.begin(noise.uniform.shape[0], noise.latent),
            noise.uniform,
            sampler.Decoding(temperature, top_k, top_p),
            drop_finished=True,
            prefixes=prefixes,
            min_length=min_length,
        )

    def predict(
        self,
        num_samples: int = 10,
        temperature: float | None = None,
        detokenize: bool = False,
        prompt: str | None = None,
        interpolate: bool = False,
        min_length: int = 0,
        max_length: int | None = None,
        **more: Any,
    ) -> list[str]:
        """New sentences. `more` may set `top_k`, `top_p`, `latent_scale` and `sample_seed`.

        Calls with no seed take the seeds 0, 1, 2 and so on.
        """
        limits = LengthLimits(min_length, max_length)
        if more.get("sample_seed") is None:
            more["sample_seed"] = next(self._seeds)
        sampling = Sampling(num_samples, temperature=temperature, **more)
        (given,) = self._tokenise([prompt or ""])
        rows = self.sample(sampling, given, interpolate, limits)
        typed = given if self.tokenizer.rule == "characters" else chunks_of(prompt or "")
        join = self.tokenizer.join if detokenize else spaced
        return [join([*typed, *row]) for row in rows]

    def _tokenise(self, lines: Iterable[str]) -> Rows:
        rows = [self.tokenizer.spelled(line, self.vocabulary.index) for line in lines]
        unknown = sum(word not in self.vocabulary.index for row in rows for word in row)
        if unknown:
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
        noise = self._noise(Rng(0), _SENTENCES_FOR_ENTROPY, self.length, latent_scale=1.0)
        ids = self._draw_batch(noise)
        longest = tf.reduce_max(tf.math.count_nonzero(ids, 1))
        ids = ids[:, :longest]
        entropies = reinforce.entropy(self.model.teacher_forced(ids, noise.latent))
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
    group_of = np.cumsum(text.lengths[order]) // tokens
    return np.split(order, np.flatnonzero(np.diff(group_of)) + 1)
