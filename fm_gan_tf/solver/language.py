"""Models of a language, made from its counts: one of letters, and one of words."""

import functools
from collections.abc import Sequence

import numpy as np

from fm_gan_tf.smoothing import absolute_discounting, backoff_weight, unigram
from fm_gan_tf.solver import kernels
from fm_gan_tf.solver.alphabets import alphabets_of, fold
from fm_gan_tf.solver.counts import ORDER, Counts, encode

_DISCOUNT = 0.9
_PSEUDOCOUNT = 0.1
_UNKNOWN_PER_RARE_WORD = 4
_ROW_BYTES = 32  # A row of this length suits the processor's vector instructions.
_LEAST_SCALE = 0.1  # nats a letter, between real and shuffled text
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

    words_before = np.bincount(second, minlength=known + 1) + _PSEUDOCOUNT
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
        self.counts = counts
        self.alphabet = counts.alphabet
        self.size = len(self.alphabet)  # also the id of a word break
        self.base = self.size + 1
        self.words = _word_model(counts)

        codes, occurrences = counts.unspaced
        letters = np.bincount(codes % self.base, occurrences, minlength=self.size)
        self.log_frequencies = np.log(unigram(letters, pseudocount=1))
        word_lengths = [len(word) for word in counts.sample.split()]
        self.log_word_lengths = np.log(unigram(np.bincount(word_lengths, minlength=20)))

        # Each of these is made when it is first needed, for text with word breaks or without.
        self.costs = functools.cache(self._costs)
        self.rows = functools.cache(self._rows)
        self.gibberish_nats = functools.cache(self._between_text_and_noise)
        self._scale = functools.cache(self._ends_of_scale)

    def _ngrams(self, spaced: bool) -> np.ndarray:
        return self.counts.spaced if spaced else self.counts.unspaced

    def _costs(self, spaced: bool) -> np.ndarray:
        return kneser_ney(self._ngrams(spaced), self.base)

    def _rows(self, spaced: bool) -> np.ndarray:
        """A cost for every n-gram, once with each of its places as the last axis.

        It is the mean of the n-gram's rarity, by which annealing soon finds a rough key, and the
        letter model's cost, which tells a rough key from the right one.
        """
        codes, counts = self._ngrams(spaced)
        commonest = np.log(counts.max() + _PSEUDOCOUNT)
        unseen_rarity = commonest - np.log(_PSEUDOCOUNT)
        rarities = commonest - np.log(counts + _PSEUDOCOUNT)
        halves = self.costs(spaced) // 2
        costs = halves + _to_costs(unseen_rarity / 2)
        costs[codes] = halves[codes] + _to_costs(rarities / 2)

        costs = costs.reshape([self.base] * ORDER)
        width = max(self.base, _ROW_BYTES)
        rows = np.zeros((ORDER, *costs.shape[1:], width), np.uint8)
        for place in range(ORDER):
            rows[place, ..., : self.base] = np.moveaxis(costs, place, -1)
        return rows.reshape(ORDER, -1, width)

    def ids_of(self, characters: Sequence[str]) -> np.ndarray:
        """What is no letter of the model's counts as a word break."""
        places = {letter: place for place, letter in enumerate(self.alphabet)}
        ids = [places.get(fold(character)[:1], self.size) for character in characters]
        return np.array(ids, np.uint8)

    def nats(self, reading: np.ndarray, spaced: bool) -> np.ndarray:
        """What each id after the opening breaks costs, under the letter model."""
        ngrams = np.lib.stride_tricks.sliding_window_view(reading, ORDER)
        codes = ngrams @ self.base ** np.arange(ORDER)[::-1]
        return self.costs(spaced)[codes] / kernels.COST_PER_NAT

    def _between_text_and_noise(self, spaced: bool) -> float:
        real = self.sample(spaced)
        is_letter = real < self.size
        noise = real.copy()
        noise[is_letter] = np.random.default_rng(0).integers(self.size, size=is_letter.sum())
        return float(self.nats(real, spaced).mean() + self.nats(noise, spaced).mean()) / 2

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
        return (self._score_per_letter(reading, spaced) - low) / max(high - low, _LEAST_SCALE)

    def _score_per_letter(self, reading: np.ndarray, spaced: bool) -> float:
        return self.score(reading, spaced) / (len(reading) - ORDER + 1)

    def _ends_of_scale(self, spaced: bool) -> tuple[float, float]:
        real = self.sample(spaced)
        is_letter = real < self.size
        shuffled = real.copy()
        shuffled[is_letter] = np.random.default_rng(0).permutation(real[is_letter])
        return self._score_per_letter(shuffled, spaced), self._score_per_letter(real, spaced)


@functools.cache
def english() -> Language:
    return Language(Counts.english())


@functools.lru_cache(maxsize=1)
def language_of(text: str) -> Language:
    return Language(Counts.of(text), alphabets_of(text))
