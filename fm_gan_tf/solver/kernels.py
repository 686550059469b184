"""The solver's inner loops, compiled by Numba.

They release the GIL, so threads run them on every core. They share one file because Numba renews
its cache only when a function's own file changes. A loop ends early once `stop[0]` is set.

The code of an n-gram is the number whose digits, in `base`, are its letters. Indices are cast to
unsigned integers, which spares Numba the test for a negative one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from fm_gan_tf.solver.counts import ORDER

COST_PER_NAT = 12  # A cost is a byte, so that the tables stay in the processor's cache.
_UNKNOWN_LETTER = 0.3  # nats for each letter of an unknown word whose end is not marked


def compiled(function: Any) -> Any:
    options: Any = {"nogil": True, "fastmath": {"arcp", "reassoc"}, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # No folder for the cache is writable.
        return numba.njit(function, **options)


class WordModel(NamedTuple):
    """A bigram model, as logarithms. The last id is the unknown word."""

    trie: np.ndarray  # [nodes, letters + 1]: each letter's child, and then the node's word + 1
    starts: np.ndarray  # where each word's successors begin, in the next two
    successors: np.ndarray
    bigram: np.ndarray
    backoff: np.ndarray
    unigram: np.ndarray


class Windows(NamedTuple):
    """For each entry of a key, the n-grams of the text that it takes part in."""

    entries: np.ndarray  # the text, as entries of the key
    starts: np.ndarray  # where each entry's n-grams begin, in the next three
    positions: np.ndarray
    weights: np.ndarray  # what the n-gram's code gains when the entry's letter rises by one
    places: np.ndarray  # the entry's place in the n-gram, or ORDER if it has several


@compiled
def build_trie(words: np.ndarray, size: int) -> np.ndarray:
    """`words` holds letters, with the id `size` after each word."""
    trie = np.zeros((len(words) + 1, size + 1), np.int32)
    node = 0
    nodes = 1
    words_seen = 0
    for letter in words:
        if letter == size:
            words_seen += 1
            trie[node, size] = words_seen
            node = 0
        else:
            if not trie[node, letter]:
                trie[node, letter] = nodes
                nodes += 1
            node = trie[node, letter]
    return trie[:nodes]


@compiled
def _code(reading: np.ndarray, start: int, base: int) -> np.uint32:
    code = 0
    for place in range(ORDER):
        code = code * base + reading[np.uint32(start + place)]
    return np.uint32(code)


@compiled
def letter_scores(readings: np.ndarray, costs: np.ndarray, base: int) -> np.ndarray:
    scores = np.empty(len(readings))
    for row, reading in enumerate(readings):
        total = 0
        for start in range(len(reading) - ORDER + 1):
            total += costs[_code(reading, start, base)]
        scores[row] = -total / COST_PER_NAT
    return scores


@compiled
def _word_after(model: WordModel, previous: int, word: int) -> float:
    """log P(word | previous), by a binary search among the words seen after `previous`."""
    low = model.starts[previous]
    high = model.starts[previous + 1]
    while low < high:
        middle = (low + high) // 2
        if model.successors[middle] == word:
            return model.bigram[middle]
        if model.successors[middle] < word:
            low = middle + 1
        else:
            high = middle
    return model.backoff[previous] + model.unigram[word]


@compiled
def score(
    reading: np.ndarray, costs: np.ndarray, base: int, spaced: bool, model: WordModel
) -> tuple[float, float]:
    """The log-probabilities under the letter model and the word model.

    The second is that of the best division into words, by a Viterbi search that keeps one path
    to each position. The letter model spells unknown words.
    """
    length = len(reading)
    space = base - 1
    unknown = len(model.unigram) - 1
    # For each position: the score of the best path whose last word ends there, and that word.
    best = np.full(length + 1, -np.inf)
    last_word = np.full(length + 1, unknown)
    best[ORDER - 1] = 0.0
    inside_unknown = -np.inf  # the best path that is partway through an unknown word
    letter_total = 0.0
    for start in range(ORDER - 1, length):
        if best[start] > -np.inf:
            opening = best[start] + model.backoff[last_word[start]] + model.unigram[unknown]
            inside_unknown = max(inside_unknown, opening)
            # Follow the trie, to find every known word that starts here.
            node = 0
            for end in range(start + 1, length + 1):
                at_break = reading[end - 1] == space
                if not at_break:
                    node = model.trie[node, reading[end - 1]]
                word = model.trie[node, space] - 1
                if word >= 0 and at_break == spaced:
                    total = best[start] + _word_after(model, last_word[start], word)
                    if total > best[end]:
                        best[end] = total
                        last_word[end] = word
                if at_break or not node:
                    break

        letter = -np.float64(costs[_code(reading, start - ORDER + 1, base)]) / COST_PER_NAT
        letter_total += letter
        inside_unknown += letter - (0.0 if spaced else _UNKNOWN_LETTER)
        # An unknown word must end at a break. In a text with no breaks, it may end anywhere.
        if not spaced or reading[start] == space:
            if inside_unknown > best[start + 1]:
                best[start + 1] = inside_unknown
                last_word[start + 1] = unknown
            if spaced:
                inside_unknown = -np.inf
    return letter_total, best[length]


@compiled
def _codes(key: np.ndarray, entries: np.ndarray, base: int) -> np.ndarray:
    """The code of every n-gram of the text, as this key reads it."""
    reading = np.empty(len(entries), np.uint8)
    for position, entry in enumerate(entries):
        reading[position] = key[entry]
    codes = np.empty(len(entries) - ORDER + 1, np.int32)
    for start in range(len(codes)):
        codes[start] = _code(reading, start, base)
    return codes


@compiled
def anneal_swaps(
    key: np.ndarray,
    windows: Windows,
    costs: np.ndarray,
    base: int,
    pairs: np.ndarray,
    temperatures: np.ndarray,
    rng: np.random.Generator,
    stop: np.ndarray,
) -> None:
    """Metropolis annealing. At each temperature, each of the `pairs` may swap its letters."""
    entries, starts, positions, weights, _ = windows
    codes = _codes(key, entries, base)
    # Each n-gram's cost, as it is and under the swap that is being tried.
    current = np.empty(len(codes), np.int32)
    proposed = np.empty(len(codes), np.int32)
    for start, code in enumerate(codes):
        current[start] = costs[code]
        proposed[start] = costs[code]
    for temperature in temperatures:
        if stop[0]:
            return
        for pair in range(len(pairs)):
            one = pairs[pair, 0]
            other = pairs[pair, 1]
            step = np.int32(key[other]) - np.int32(key[one])
            moves = ((one, step), (other, -step))
            for entry, change in moves:
                for i in range(starts[entry], starts[entry + 1]):
                    codes[positions[i]] += change * weights[i]

            # An n-gram that holds both entries is visited twice, and adds 0 the second time.
            rise = 0
            for entry, _ in moves:
                for i in range(starts[entry], starts[entry + 1]):
                    cost = np.int32(costs[np.uint32(codes[positions[i]])])
                    rise += cost - proposed[positions[i]]
                    proposed[positions[i]] = cost

            accepted = rise < temperature * COST_PER_NAT * rng.standard_exponential()
            for entry, change in moves:
                for i in range(starts[entry], starts[entry + 1]):
                    if accepted:
                        current[positions[i]] = proposed[positions[i]]
                    else:
                        proposed[positions[i]] = current[positions[i]]
                        codes[positions[i]] -= change * weights[i]
            if accepted:
                key[one], key[other] = key[other], key[one]


@compiled
def climb_rows(
    key: np.ndarray,
    tableau: np.ndarray,
    windows: Windows,
    costs: np.ndarray,
    base: int,
    stop: np.ndarray,
) -> None:
    """Gives each phase in turn its best row of the `tableau`, until none changes."""
    entries, starts, positions, weights, _ = windows
    codes = _codes(key, entries, base)
    rows, width = tableau.shape
    period = len(key) // width
    # A phase's rows are tried side by side, which the processor does with vector instructions.
    columns = np.empty((width, rows), np.int32)
    for column in range(width):
        for row in range(rows):
            columns[column, row] = tableau[row, column]
    tried = np.empty((len(codes), rows), np.int32)  # each n-gram's code under each row
    is_touched = np.zeros(len(codes), np.bool_)
    totals = np.empty(rows, np.int32)
    phase = 0
    settled_phases = 0
    while settled_phases < period and not stop[0]:
        first = phase * width
        for column in range(width):
            entry = first + column
            letter = np.int32(key[entry])
            for i in range(starts[entry], starts[entry + 1]):
                position = positions[i]
                weight = np.int32(weights[i])
                if not is_touched[position]:
                    is_touched[position] = True
                    tried[position, :] = codes[position]
                for row in range(rows):
                    tried[position, row] += (columns[column, row] - letter) * weight

        phase_positions = positions[starts[first] : starts[first + width]]
        total_before = 0
        totals[:] = 0
        for position in phase_positions:
            if is_touched[position]:
                is_touched[position] = False
                total_before += costs[np.uint32(codes[position])]
                for row in range(rows):
                    totals[row] += costs[np.uint32(tried[position, row])]

        best = 0
        for row in range(rows):
            if totals[row] < totals[best]:
                best = row
        for column in range(width):
            key[first + column] = tableau[best, column]
        for position in phase_positions:
            codes[position] = tried[position, best]
        settled_phases = 1 if totals[best] < total_before else settled_phases + 1
        phase = (phase + 1) % period


@intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Asks the processor to fetch an element, by its flat index, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [arguments[1]])
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading = number(0)
        into_every_cache = number(3)
        is_data = number(1)
        builder.call(prefetch, [address, for_reading, into_every_cache, is_data])

    return numba.void(array, numba.int64), generate


@compiled
def _draw(costs: np.ndarray, chance: float) -> int:
    """An index, with odds of about exp(-cost), for a uniform `chance`. It overwrites `costs`."""
    lowest = costs[0]
    for cost in costs:
        lowest = min(lowest, cost)
    mass = np.float32(0)
    for i in range(len(costs)):
        # (1 - x / 32) ** 32 is near enough, and far quicker than exp.
        odds = max(np.float32(1) - (costs[i] - lowest) * np.float32(1 / 32), np.float32(0.25))
        for _ in range(5):
            odds *= odds
        costs[i] = odds
        mass += odds
    left = np.float32(chance) * mass
    drawn = 0
    for i in range(len(costs) - 1):
        left -= costs[i]
        drawn += left > 0  # A branch here would be mispredicted.
    return drawn


@compiled
def anneal_gibbs(
    key: np.ndarray,
    windows: Windows,
    rows: np.ndarray,
    base: int,
    counts: np.ndarray,
    crowding: np.ndarray,
    temperatures: np.ndarray,
    rng: np.random.Generator,
    stop: np.ndarray,
) -> None:
    """Annealed Gibbs sampling: each symbol in turn is drawn afresh from all the letters.

    `rows[place, code of the other letters]` holds the costs of every letter at that place side by
    side, so one read from memory serves them all. An n-gram that holds the symbol twice has no
    such row, and gets its say in a Metropolis test. A letter used n times costs `crowding[n]`.
    """
    entries, starts, positions, weights, places = windows
    size = base - 1
    width = rows.shape[2]
    flat = rows.reshape(-1, width)

    # For each place, what each of an n-gram's letters adds to its row in `flat`, and then where
    # that place's rows begin. The last place leaves no letter out, and so gives the n-gram's code.
    digits = np.zeros((ORDER + 1, ORDER + 1), np.uint32)
    for place in range(ORDER + 1):
        digits[place, ORDER] = place % ORDER * rows.shape[1]
        power = 1
        for other in range(ORDER - 1, -1, -1):
            if other != place:
                digits[place, other] = power
                power *= base

    reading = np.empty(len(entries), np.uint8)
    for position, entry in enumerate(entries):
        reading[position] = key[entry]
    uses = np.zeros(size, np.uint32)  # of each letter
    for entry, count in enumerate(counts):
        uses[key[entry]] += count

    codes = np.empty(len(positions), np.uint32)
    costs = np.zeros(width, np.int32)
    scaled_costs = np.zeros(size, np.float32)
    for temperature in temperatures:
        if stop[0]:
            return
        for entry, count in enumerate(counts):
            old = np.int64(key[entry])
            first = np.int64(starts[entry])
            end = starts[entry + 1]

            # The rows are found first, and read in a loop of their own, so that the reads overlap.
            end_of_singles = first  # The n-grams that hold the symbol once come first.
            for i in range(first, end):
                start = positions[i]
                place = places[i]
                code = digits[place, ORDER]
                for other in range(ORDER):
                    code += reading[np.uint32(start + other)] * digits[place, other]
                codes[i] = code
                has_row = place < ORDER
                end_of_singles += has_row
                _prefetch(flat, np.uint32(code * has_row) * width)  # type: ignore[call-arg]
            costs[:] = 0
            for i in range(first, end_of_singles):
                row = flat[codes[np.uint32(i)]]
                for letter in range(width):
                    costs[letter] += row[letter]

            uses[old] -= count
            for letter in range(size):
                crowd = crowding[np.uint32(uses[letter] + count)] - crowding[uses[letter]]
                scaled_costs[letter] = (costs[letter] / COST_PER_NAT + crowd) / temperature
            new = _draw(scaled_costs, rng.random())

            if new != old:
                rise = np.int64(0)
                for i in range(end_of_singles, end):
                    before = np.int64(codes[i])
                    after = before + (new - old) * weights[i]
                    rise += np.int64(rows[-1, after // base, after % base])
                    rise -= np.int64(rows[-1, before // base, before % base])
                if rise <= temperature * COST_PER_NAT * rng.standard_exponential():
                    key[entry] = new
                    for i in range(first, end):
                        for position in range(positions[i], positions[i] + ORDER):
                            reading[position] = key[entries[position]]
            uses[key[entry]] += count
