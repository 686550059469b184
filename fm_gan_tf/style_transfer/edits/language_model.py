"""The stage that trains the language model by which the edit search judges whole sentences."""

from collections.abc import Iterable, Iterator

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
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle, Corpus
from fm_gan_tf.style_transfer.edits.editor import LONGEST_SENTENCE, SENTENCES_AT_ONCE
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.search import EditSearch
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.settings import STRENGTH
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights

FOLDER = "language_model"

# Its steps and its batches are this many times the network's, within these bounds.
_SCALE = 4
_MOST_STEPS = 4000
_MOST_EPOCHS = 12
_STEPS_FOR_SMALL_PILES = 200
_TIME_SHARE = 3  # To the network's 1, since the search's rewrites owe far more to this model.
_EVALUATIONS = 6
_LEAST_STEPS_BETWEEN_EVALUATIONS = 50
_DEV_SENTENCES = 200  # Of each style.
_AVERAGE_DECAY = 0.95
_FALLING_SHARE = 2 / 3  # The learning rate falls to 0 over this last part of the budget.

# The rewrites that it learns to tell from real text.
_MOST_SOURCES = 25_000  # Of each style.
_SOURCES_A_MINUTE = 1000  # Searching so many of each style takes about a tenth of that minute.
_LEAST_SOURCES = 100
_CANDIDATES = 8
_REWRITES_OF_A_SOURCE = 2
_REWRITE = len(STYLES)  # The kind of such a row. A real sentence's kind is its style.

# The softmax's normaliser is estimated from the commonest words, and others that are drawn.
_COMMON_WORDS = 256
_DRAWN_WORDS = 256
_DRAWING_POWER = 0.75
_NORMALISER_WEIGHT = 0.2
_CRITIC_WEIGHT = 4.0


class _Settings(TrainingSettings):
    hidden_size: int = 128
    learning_rate: float = 8e-3
    beta2: float = 0.98
    weight_decay: float = 0.05
    clip_norm: float = 1.0
    jit_compile: bool = False


def stage(run: RunFolder, corpus: Corpus, tables: Tables) -> Stage:
    """The model is a run of its own, inside `run`. Its size and budget follow the network's."""
    batch_size = _SCALE * run.settings["batch_size"]
    sentences = sum(len(rows) for rows in corpus.train)
    enough = max(_MOST_EPOCHS * sentences // batch_size, _STEPS_FOR_SMALL_PILES)
    steps = min(_SCALE * run.settings["train_steps"], _MOST_STEPS, enough)
    settings = _Settings(
        train_steps=steps,
        eval_every=max(steps // _EVALUATIONS, _LEAST_STEPS_BETWEEN_EVALUATIONS),
        batch_size=batch_size,
        hidden_size=run.settings["hidden_size"],
    )
    sources = sources_within(run.settings["train_minutes"])
    return Stage(
        lambda: Training(corpus, tables, settings, sources, run.settings["seed"]),
        settings,
        "Training the edit search's language model",
        time_share=_TIME_SHARE,
        inner=InnerRun(FOLDER, "judge", FOLDER, Unsaved(corpus.text_hash)),
    )


def sources_within(minutes: float | None) -> int:
    """How many sentences of each style the search may rewrite before training starts."""
    if minutes is None:
        return _MOST_SOURCES
    return int(np.clip(_SOURCES_A_MINUTE * minutes, _LEAST_SOURCES, _MOST_SOURCES))


def is_trained(run: RunFolder) -> bool:
    return bool(checkpoint_steps(run.path / FOLDER))


def load(run: RunFolder, symbols: int) -> StyleLanguageModel:
    own = RunFolder.open(str(run.path / FOLDER))
    model = StyleLanguageModel(symbols, own.settings["hidden_size"])
    Checkpoint.latest(own).restore(named_weights(kept=[model]))
    return model


def _encoded(piles: ByStyle, tables: Tables) -> list[Sentences]:
    encoded = []
    for rows in piles:
        encoded.append(tables.vocabulary.encode((x[:LONGEST_SENTENCE] for x in rows), UNKNOWN))
    return encoded


def _rewrites(
    piles: list[Sentences], tables: Tables, sources: int, seed: int
) -> Iterator[list[int]]:
    """Some of the search's candidates for training sentences, good and bad alike."""
    rng = np.random.default_rng(seed)
    for style, pile in enumerate(piles):
        search = EditSearch(tables, 1 - style, STRENGTH)
        chosen = list(pile.take(rng.permutation(len(pile))[:sources]))
        for first in progress(range(0, len(chosen), SENTENCES_AT_ONCE), "batches"):
            batch = [Sentence.alone(x) for x in chosen[first : first + SENTENCES_AT_ONCE] if x]
            for _, *found in search(batch, _CANDIDATES):
                for number in rng.permutation(len(found))[:_REWRITES_OF_A_SOURCE]:
                    yield found[number].ids


class Training(Objective):
    """Sampled softmax (Jean et al. 2015) with a penalty on the log normaliser, and the losses of
    two classifiers: one of style, and one of whether a sentence was edited."""

    average: WeightAverage

    def __init__(
        self, corpus: Corpus, tables: Tables, settings: _Settings, sources: int, seed: int
    ) -> None:
        self._batch_size = settings.batch_size
        self._seed = seed
        train = _encoded(corpus.train, tables)
        self._dev = _encoded(corpus.dev, tables)
        # A row starts with its kind, plus 1 so that it is not taken for padding.
        kinds: list[Iterable[list[int]]] = [*train, _rewrites(train, tables, sources, seed)]
        self._text = Sentences.of(
            [kind + 1, *row, END] for kind, rows in enumerate(kinds) for row in rows
        )
        # The styles count equally in the classifier's loss, and rewrites do not count.
        sentences = sum(len(pile) for pile in train)
        self._style_weights = tf.constant([sentences / (2 * len(pile)) for pile in train] + [0])

        symbols = len(tables.vocabulary)
        counts = [np.bincount(pile.ending_with(END).ids, minlength=symbols) for pile in train]
        smoothed = np.stack(counts, 1) + 1
        shares = smoothed / smoothed.sum(0)
        self._others = _OtherWords(shares.sum(1))
        self.average = WeightAverage(
            lambda: [StyleLanguageModel(symbols, settings.hidden_size)],
            _AVERAGE_DECAY,
            initialise=lambda parts: parts[0].bias.kernel.assign(np.log(shares)),
        )
        self._model = self.average.live[0]

        def rate(clock: Clock) -> tf.Tensor:
            left = 1 - clock.progress
            return settings.learning_rate * tf.minimum(left * (1 / _FALLING_SHARE), 1.0)

        self.players = {"generator": Player.of(self.average.weights, settings, learning_rate=rate)}
        self.updates = [self._update]

    def batches(self, first: int) -> tf.data.Dataset:
        return batches.bucketed(self._text, self._batch_size, self._seed, first, self.static_shapes)

    def _update(self, rows: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        model = self._model
        kinds = rows[:, 0] - 1
        ids = rows[:, 1:]
        is_real = kinds < _REWRITE
        signs = tf.cast(2 * kinds - 1, tf.float32)
        styles = tf.one_hot(kinds, len(STYLES))
        states, odds = model(ids)

        # The logit of each real next word, and those of the words that stand for all the rest.
        outputs = model.outputs(states, signs[:, None, None])
        others, log_weights = self._others.draw(rng)
        own = tf.reduce_sum(outputs * model.embedding.rows(ids), -1)
        own += tf.reduce_sum(model.bias.rows(ids) * styles[:, None], -1)
        bias = tf.matmul(styles, model.bias.rows(others), transpose_b=True) + log_weights
        logits = project(outputs, model.embedding.rows(others), True) + bias[:, None]
        rest = tf.reduce_logsumexp(tf.where(ids[..., None] == others, IMPOSSIBLE, logits), -1)
        normaliser = own + tf.nn.softplus(rest - own)
        counted = (ids != PAD) & is_real[:, None]
        nats = tf.where(counted, normaliser - own + _NORMALISER_WEIGHT * normaliser**2, 0.0)

        style = tf.gather(self._style_weights, kinds) * tf.nn.softplus(-signs * odds[:, 0])
        edited = _CRITIC_WEIGHT * tf.nn.softplus(tf.where(is_real, odds[:, 1], -odds[:, 1]))
        of_sentences = tf.reduce_sum(nats, -1) + style + edited
        return {"generator": tf.reduce_mean(of_sentences) / self._text.lengths.mean()}, {}

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        """The nats of a token of dev text, under the whole softmax."""
        model = self.average.averaged[0]
        nats = []
        for style, pile in enumerate(self._dev):
            rows = pile.take(np.arange(min(len(pile), _DEV_SENTENCES))).ending_with(END)
            ids = rows.padded(rows.lengths.max())
            states, _ = model(ids)
            outputs = model.outputs(states, 2.0 * style - 1)[ids != PAD]
            logits = project(outputs, model.embedding.kernel.value, True)
            logits += model.bias.kernel[:, style]
            nats.append(tf.nn.sparse_softmax_cross_entropy_with_logits(ids[ids != PAD], logits))
        score = float(np.concatenate(nats).mean())
        log.scalars({"dev/nll": score}, step)
        self.average.keep_if_best(score, step)
        return {"nll": score}


class _OtherWords:
    """Words that stand for the whole vocabulary in the softmax's normaliser."""

    def __init__(self, frequencies: np.ndarray) -> None:
        order = np.argsort(-frequencies, kind="stable")
        is_rare = np.argsort(order) >= _COMMON_WORDS
        chances = frequencies**_DRAWING_POWER * is_rare
        self._has_rare_words = bool(is_rare.any())
        self._common = tf.constant(order[:_COMMON_WORDS], tf.int32)
        self._chances = tf.constant(chances / max(chances.sum(), 1e-9), tf.float32)
        self._totals = tf.constant(np.cumsum(self._chances), tf.float32)

    def draw(self, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """The words, and the logarithm of how many each stands for."""
        if not self._has_rare_words:
            return self._common, tf.zeros(self._common.shape)
        # One word is drawn from each of so many equal parts of the probability.
        parts = tf.range(_DRAWN_WORDS, dtype=tf.float32)
        places = (parts + rng.shared().uniform([_DRAWN_WORDS])) / _DRAWN_WORDS
        drawn = tf.searchsorted(self._totals, places * self._totals[-1] + 1e-12)
        log_weights = -tf.math.log(_DRAWN_WORDS * tf.gather(self._chances, drawn))
        return tf.concat([self._common, drawn], 0), tf.pad(log_weights, [[_COMMON_WORDS, 0]])
