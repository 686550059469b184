"""Models of a language, made from its counts: one of letters, and one of words."""

import functools
from collections.abc import Sequence

import numpy as np

from fm_gan_tf.smoothing import absolute_discounting, backoff_weight
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.alphabets import alphabets_of, fold
from fm_gan_tf.solver.counts import Counts, encode
from fm_gan_tf.solver.kernels import ORDER

_DISCOUNT = 0.9
_UNKNOWN_PER_RARE_WORD = 4
_WORD_WEIGHT = 0.6  # the word model's share in the score of a reading


def _to_costs(nats: np.ndarray) -> np.ndarray:
    return np.minimum(nats * kernels.COST_PER_NAT + 0.5, 255).astype(np.uint8)


def _lower_orders(codes: np.ndarray, base: int) -> np.ndarray:
    """P(last letter | the others) for every n-gram one letter shorter than the `codes`."""
    # Below the top order, an n-gram counts once for each letter that was seen before it.
    shorter = base ** (ORDER - 1)
    levels = [np.bincount(codes % shorter, minlength=shorter)]
    for _ in range(ORDER - 2):
        levels.append((levels[-1].reshape(base, -1) > 0).sum(0))
    chances = np.full(base, 1 / base, np.float32)
    for order, level in enumerate(reversed(levels), 1):
        counts = level.reshape([base] * order).astype(np.float32)
        totals = counts.sum(-1, keepdims=True)
        kinds = (counts > 0).sum(-1, keepdims=True, dtype=np.float32)
        chances = absolute_discounting(counts, totals, kinds, chances, _DISCOUNT)
    return chances.ravel()


def kneser_ney(ngrams: np.ndarray, base: int) -> np.ndarray:
    """-log P(last letter | the others) for every code, by interpolated Kneser-Ney smoothing."""
    codes, counts = ngrams
    lower = _lower_orders(codes, base)
    contexts = codes // base
    totals = np.bincount(contexts, counts, minlength=len(lower))
    kinds = np.bincount(contexts, minlength=len(lower))

    # The top order is too large to smooth as floats. An unseen n-gram costs its context's backoff
    # plus the shorter n-gram, and those two are added as bytes, without overflow.
    backoff_costs = _to_costs(-np.log(backoff_weight(totals, kinds, _DISCOUNT)))
    backoff_costs = backoff_costs.reshape(base, -1, 1)
    lower_costs = _to_costs(-np.log(lower)).reshape(1, -1, base)
    costs = (np.minimum(lower_costs, 255 - backoff_costs) + backoff_costs).ravel()

    seen = absolute_discounting(
        counts, totals[contexts], kinds[contexts], lower[codes % len(lower)], _DISCOUNT
    )
    costs[codes] = _to_costs(-np.log(seen))
    return costs


def _word_model(counts: Counts) -> kernels.WordModel:
    """Bigrams of words, under Kneser-Ney smoothing. The last id stands for any unknown word."""
    known = len(counts.words.split())
    codes, pairs = counts.word_pairs
    first, second = np.divmod(codes, known)

    words_before = np.bincount(second, minlength=known + 1) + 0.1
    # The words seen once show how often an unknown one comes.
    seen_once = np.sum(np.bincount(second, pairs) == 1)
    words_before[-1] = _UNKNOWN_PER_RARE_WORD * seen_once + 1
    lower = words_before / words_before.sum()

    totals = np.bincount(first, pairs, minlength=known + 1)
    kinds = np.bincount(first, minlength=known + 1)
    seen = absolute_discounting(pairs, totals[first], kinds[first], lower[second], _DISCOUNT)
    backoff = backoff_weight(totals, kinds, _DISCOUNT)
    return kernels.WordModel(
        kernels.build_trie(encode(counts.words + " ", counts.alphabet), len(counts.alphabet)),
        np.searchsorted(first, np.arange(known + 2)),
        second.astype(np.int32),
        np.log(seen).astype(np.float32),
        np.log(backoff).astype(np.float32),
        np.log(lower).astype(np.float32),
    )


class Language:
    """A reading is an array of letter ids that opens with ORDER - 1 word breaks."""

    def __init__(self, counts: Counts, rings: Sequence[str] = ()) -> None:
        self.rings = list(rings) or [counts.alphabet]  # the alphabets that a key may go round
        self.counts, self.alphabet = counts, counts.alphabet
        self.size = len(self.alphabet)  # also the id of a word break
        self.base = self.size + 1
        self.words = _word_model(counts)
        codes, numbers = counts.unspaced
        letters = np.bincount(codes % self.base, numbers, self.size) + 1
        self.log_frequencies = np.log(letters / letters.sum())
        lengths = np.bincount(list(map(len, counts.sample.split())), minlength=20) + 0.5
        self.log_word_lengths = np.log(lengths / lengths.sum())
        self.costs, self.rows = functools.cache(self._costs), functools.cache(self._rows)
        self._scale = functools.cache(self._ends_of_scale)
        self.gibberish_nats = functools.cache(self._between_text_and_noise)

    def _costs(self, spaced: bool) -> np.ndarray:
        return kneser_ney(self.counts.spaced if spaced else self.counts.unspaced, self.base)

    def _rows(self, spaced: bool) -> np.ndarray:
        """A cost for every n-gram, once with each of its places as the last axis.

        It is the mean of -log(count + 0.1), by which annealing soon finds a rough key, and the
        letter model's cost, which tells a rough key from the right one.
        """
        codes, counts = self.counts.spaced if spaced else self.counts.unspaced
        floor, top, conditional = 0.1, np.log(counts.max() + 0.1), self.costs(spaced)
        costs = conditional // 2 + _to_costs((top - np.log(floor)) / 2)
        costs[codes] = conditional[codes] // 2 + _to_costs((top - np.log(counts + floor)) / 2)
        width, grams = max(self.base, 32), [self.base] * ORDER  # 32 bytes suit the processor
        rows = np.zeros((ORDER, *grams[1:], width), np.uint8)
        for place in range(ORDER):
            rows[place, ..., : self.base] = np.moveaxis(costs.reshape(grams), place, -1)
        return rows.reshape(ORDER, -1, width)

    def ids_of(self, characters: Sequence[str]) -> np.ndarray:
        """What is no letter of the model's counts as a word break."""
        places = {letter: place for place, letter in enumerate(self.alphabet)}
        return np.array([places.get(fold(x)[:1], self.size) for x in characters], np.uint8)

    def nats(self, reading: np.ndarray, spaced: bool) -> np.ndarray:
        """Of each id after the opening breaks, under the letter model."""
        grams = np.lib.stride_tricks.sliding_window_view(reading, ORDER)
        return (
            self.costs(spaced)[grams @ self.base ** np.arange(ORDER)[::-1]] / kernels.COST_PER_NAT
        )

    def _between_text_and_noise(self, spaced: bool) -> float:
        real, noise = self.sample(spaced), self.sample(spaced)
        letters = real < self.size
        noise[letters] = np.random.default_rng(0).integers(self.size, size=letters.sum())
        return float(np.mean([self.nats(text, spaced).mean() for text in (real, noise)]))

    def sample(self, spaced: bool) -> np.ndarray:
        """Real text that the counts never saw, as a reading."""
        text = self.counts.sample + " " if spaced else self.counts.sample.replace(" ", "")
        return encode(" " * (ORDER - 1) + text, self.alphabet)

    def letter_scores(self, readings: np.ndarray, spaced: bool) -> np.ndarray:
        """The log-probability of each row under the letter model, which is the quick one."""
        return kernels.letter_scores(readings, self.costs(spaced), self.base)

    def score(self, reading: np.ndarray, spaced: bool) -> float:
        """The log-probability of a reading: a weighted mean of the two models'."""
        letters, words = kernels.score(reading, self.costs(spaced), self.base, spaced, self.words)
        return (1 - _WORD_WEIGHT) * letters + _WORD_WEIGHT * words

    def fluency(self, reading: np.ndarray, spaced: bool) -> float:
        """The score for each letter, on a scale from shuffled letters (0) to real text (1)."""
        low, high = self._scale(spaced)
        return (self._score_per_letter(reading, spaced) - low) / max(high - low, 0.1)

    def _score_per_letter(self, reading: np.ndarray, spaced: bool) -> float:
        return self.score(reading, spaced) / (len(reading) - ORDER + 1)

    def _ends_of_scale(self, spaced: bool) -> tuple[float, float]:
        real, shuffled = self.sample(spaced), self.sample(spaced)
        letters = real < self.size
        shuffled[letters] = np.random.default_rng(0).permutation(real[letters])
        return self._score_per_letter(shuffled, spaced), self._score_per_letter(real, spaced)


@functools.cache
def english() -> Language:
    return Language(Counts.english())


@functools.lru_cache(maxsize=1)
def language_of(text: str) -> Language:
    return Language(Counts.of(text), alphabets_of(text))
