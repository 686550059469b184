"""Trains the language model by which the edit search judges whole sentences."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.messages import progress
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.nn.layers import IMPOSSIBLE, project
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.stages import InnerRun, Stage
from fm_gan_tf.runs.starting import Unsaved
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data.corpus import ByStyle, Corpus
from fm_gan_tf.style_transfer.editing.search import EditSearch, Sentence
from fm_gan_tf.style_transfer.editing.tables import Tables
from fm_gan_tf.style_transfer.settings import STRENGTH
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.settings import (
    TrainingSettings,
)
from fm_gan_tf.training.weights import named_weights

_COMMON, _DRAWN = 256, 256  # words that are always in the normaliser's estimate, and others
_NORMALISING, _CRITIC_WEIGHT = 0.2, 4.0
_SOURCES, _CANDIDATES, _OF_A_SOURCE = 25_000, 8, 2  # of a style; for each source; of those
_MOST_STEPS, _LEAST_STEPS, _MOST_EPOCHS = 4000, 200, 12
FOLDER = "language_model"


class _Settings(TrainingSettings):
    hidden_size: int = constant(128)

    @classmethod
    def of(cls, run: RunFolder, corpus: Corpus) -> Self:
        """Its size and its budget follow the network's."""
        values, batch = run.settings, 4 * run.settings["batch_size"]
        enough = max(_MOST_EPOCHS * sum(map(len, corpus.train)) // batch, _LEAST_STEPS)
        steps = min(4 * values["train_steps"], _MOST_STEPS, enough)
        return cls(
            train_steps=steps,
            jit_compile=False,
            eval_every=max(steps // 6, 50),
            batch_size=batch,
            learning_rate=8e-3,
            beta2=0.98,
            weight_decay=0.05,
            clip_norm=1.0,
            hidden_size=values["hidden_size"],
        )


def _rewrites(piles: list[Sentences], tables: Tables, seed: int) -> Iterator[list[int]]:
    """Some of the search's candidates for training sentences, good and bad alike."""
    rng = np.random.default_rng(seed)
    for style, pile in enumerate(piles):
        search = EditSearch(tables, 1 - style, STRENGTH)
        chosen = list(pile.take(rng.permutation(len(pile))[:_SOURCES]))
        for first in progress(range(0, len(chosen), 256), "batches"):
            batch = [Sentence(x, [False] * len(x), x) for x in chosen[first : first + 256] if x]
            for _, *found in search(batch, _CANDIDATES):
                yield from (found[n].ids for n in rng.permutation(len(found))[:_OF_A_SOURCE])


class Training(Objective):
    """Sampled softmax (Jean et al. 2015) with a penalty on the log normaliser, and two
    classifiers' losses."""

    average: WeightAverage

    def __init__(self, corpus: Corpus, tables: Tables, settings: _Settings, seed: int) -> None:
        vocabulary = tables.vocabulary

        def encode(piles: ByStyle) -> list[Sentences]:
            return [vocabulary.encode((x[:40] for x in rows), UNKNOWN) for rows in piles]

        train, self._dev = encode(corpus.train), encode(corpus.dev)
        # A row starts with its kind: 1 and 2 are the styles, and 3 a rewrite.
        kinds = enumerate([*map(iter, train), _rewrites(train, tables, seed)], 1)
        self._text = Sentences.of([kind, *row, END] for kind, rows in kinds for row in rows)
        self._shares = tf.constant([sum(map(len, train)) / (2 * len(x)) for x in train] + [0])
        symbols = len(vocabulary)
        counts = np.stack(
            [np.bincount(x.ending_with(END).ids, minlength=symbols) for x in train], 1
        )
        shares = (counts + 1) / (counts + 1).sum(0)
        order = np.argsort(-shares.sum(1), kind="stable")
        chances = shares.sum(1) ** 0.75 * (np.argsort(order) >= _COMMON)
        self._common = tf.constant(order[:_COMMON], tf.int32)
        self._chances = tf.constant(chances / max(chances.sum(), 1e-9), tf.float32)
        self._totals = tf.constant(np.cumsum(self._chances), tf.float32)
        self.average = WeightAverage(
            lambda: [StyleLanguageModel(symbols, settings.hidden_size)],
            0.95,
            lambda parts: parts[0].bias.kernel.assign(np.log(shares)),
        )
        (self._model,), self._seed, adam = self.average.live, seed, settings
        self._batch = adam.batch_size

        def rate(clock: Clock) -> tf.Tensor:
            return adam.learning_rate * tf.minimum(1.5 * (1 - clock.progress), 1.0)

        self.players = {"generator": Player.of(self.average.weights, adam, learning_rate=rate)}
        self.updates = [self._update]

    def batches(self, first: int) -> tf.data.Dataset:
        return batches.bucketed(self._text, self._batch, self._seed, first, self.static_shapes)

    def _others(self, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """Words that stand for the whole vocabulary, and the log of how many each stands for."""
        if self._model.symbols <= _COMMON:
            return self._common, tf.zeros(self._common.shape)
        places = (tf.range(_DRAWN, dtype=tf.float32) + rng.shared().uniform([_DRAWN])) / _DRAWN
        drawn = tf.searchsorted(self._totals, places * self._totals[-1] + 1e-12)
        weights = -tf.math.log(_DRAWN * tf.gather(self._chances, drawn))
        return tf.concat([self._common, drawn], 0), tf.pad(weights, [[_COMMON, 0]])

    def _update(self, rows: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        model, styles, ids = self._model, rows[:, 0] - 1, rows[:, 1:]
        signs, chosen = tf.cast(2 * styles - 1, tf.float32), tf.one_hot(styles, 2)
        (states, odds), real = model(ids), styles < 2
        outputs, (others, weights) = model.outputs(states, signs[:, None, None]), self._others(rng)
        own = tf.reduce_sum(outputs * model.embedding.rows(ids), -1)
        own += tf.reduce_sum(model.bias.rows(ids) * chosen[:, None], -1)
        bias = tf.matmul(chosen, model.bias.rows(others), transpose_b=True) + weights
        logits = project(outputs, model.embedding.rows(others), True) + bias[:, None]
        rest = tf.reduce_logsumexp(tf.where(ids[..., None] == others, IMPOSSIBLE, logits), -1)
        normaliser = own + tf.nn.softplus(rest - own)
        counted = (ids != PAD) & real[:, None]
        nats = tf.where(counted, normaliser - own + _NORMALISING * normaliser**2, 0.0)
        style = tf.gather(self._shares, styles) * tf.nn.softplus(-signs * odds[:, 0])
        edited = _CRITIC_WEIGHT * tf.nn.softplus(tf.where(real, odds[:, 1], -odds[:, 1]))
        loss = tf.reduce_mean(tf.reduce_sum(nats, -1) + style + edited) / self._text.lengths.mean()
        return {"generator": loss}, {}

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        model, nats = self.average.averaged[0], []
        for style, pile in enumerate(self._dev):
            rows = pile.take(np.arange(min(len(pile), 200))).ending_with(END)
            ids = rows.padded(rows.lengths.max())
            outputs = model.outputs(model(ids)[0], 2.0 * style - 1)[ids != PAD]
            logits = (
                project(outputs, model.embedding.kernel.value, True) + model.bias.kernel[:, style]
            )
            nats.append(tf.nn.sparse_softmax_cross_entropy_with_logits(ids[ids != PAD], logits))
        score = float(np.concatenate(nats).mean())
        summaries.scalars({"dev/nll": score}, step)
        self.average.keep_if_best(score, step)
        return {"nll": score}


def stage(run: RunFolder, corpus: Corpus, tables: Tables) -> Stage:
    """The model of `run` is a run of its own, inside it."""
    settings = _Settings.of(run, corpus)
    return Stage(
        lambda: Training(corpus, tables, settings, run.settings["seed"]),
        settings,
        "Training the edit search's language model",
        inner=InnerRun(FOLDER, "judge", FOLDER, Unsaved(corpus.text_hash)),
    )


def load(run: RunFolder, symbols: int) -> StyleLanguageModel | None:
    if not checkpoint_steps(folder := run.path / FOLDER):
        return None
    own = RunFolder.open(str(folder))
    model = StyleLanguageModel(symbols, own.settings["hidden_size"])
    Checkpoint.latest(own).restore(named_weights(kept=[model]))
    return model
