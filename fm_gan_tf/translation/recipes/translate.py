"""A dictionary between two languages, from the company that their words keep.

It takes no gradient steps. One round carries each word's neighbours into the other language by the
last plan, takes the cosine cost of Eq. 3 between the features that result, and solves for the next
plan by IPOT. Rounds only improve a plan that is partly right, so a run goes like this:

1. It makes several starts on the commonest words, and keeps the one with the least distance.
2. It reheats that start, since one that is partly right often rights itself.
3. It takes in a quarter more words at a time, until it has them all.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from fm_gan_tf import settings
from fm_gan_tf.data.unpaired import Unpaired
from fm_gan_tf.data.vocabulary import Vocabulary
from fm_gan_tf.messages import UserError
from fm_gan_tf.translation.alignment import (
    BOTH,
    CONTEXTS,
    LEFT,
    RIGHT,
    Alignment,
    Language,
    LanguagePair,
    View,
)


class Settings(settings.Settings):
    """Learning a dictionary"""

    # How many of each language's commonest words are matched.
    vocab_size: int = 2000

    # Whether words that look alike may be favoured.
    shared_spelling: bool = True

    def check(self) -> None:
        if not 10 <= self.vocab_size <= 10_000:
            raise UserError("--vocab_size must be from 10 to 10,000 with --method=translate.")


# The cost: which neighbours describe a word, with their weights, and then two more terms.
VIEWS = {View(20, BOTH): 1.0, View(4, BOTH): 1.0, View(2, LEFT): 0.3, View(2, RIGHT): 0.3}
FREQUENCY_WEIGHT = 0.007
SPELLING_WEIGHT = 0.3

# The plan.
EPSILON = 0.03
MASS_POWER = 0.55  # A word's mass is this power of its count, so `un` and `une` can share `a`.

# The starts: one for each of these sizes under each of these views.
STARTING_WORDS = (40, 100)
STARTING_VIEWS = (
    {View(10, BOTH): 1.0},
    {View(5, BOTH): 1.0, View(1, LEFT): 0.5, View(1, RIGHT): 0.5},
    {View(20, BOTH): 1.0},
)
FIRST_GAP_SCALE = 3  # The first cost is the gap between log frequencies, divided by this.
FIRST_EPSILON = 0.1
COOLING_ROUNDS = 20
COMPARED_WORDS = 180  # Starts grow to this size before their distances are compared.
SPELLING_SLACK = 0.01  # Spelling is used unless it raises the distance by more than this.
REHEATINGS = 2

GROWTH = 1.25


def learn(
    settings: Settings,
    text: Unpaired,
    source_words: Vocabulary,
    target_words: Vocabulary,
    show: Callable[[Alignment], None],
) -> Alignment:
    """`show` is given the result of each round of step 3."""
    views = set(VIEWS).union(*STARTING_VIEWS)
    source = Language.of(text.cipher, source_words, views)
    target = Language.of(text.plain, target_words, views)
    pair = LanguagePair(source, target, MASS_POWER)

    # 1. Start from frequencies alone. Spelling misleads between some languages, so try both ways.
    first_cost = pair.frequency_gaps / FIRST_GAP_SCALE
    best = best_start(pair, first_cost, spelled=False)
    spelled = False
    if settings.shared_spelling:
        with_spelling = best_start(pair, first_cost, spelled=True)
        if with_spelling.distance - SPELLING_SLACK < best.distance:
            best = with_spelling
            spelled = True

    # 2. Start again from the best start's cost.
    for _ in range(REHEATINGS):
        again = best_start(pair, best.cost, spelled)
        if again.distance < best.distance:
            best = again

    # 3. Grow to the whole vocabulary.
    for found in grow(pair, best, pair.most_words, spelled):
        show(found)
    return found


def best_start(pair: LanguagePair, first_cost: np.ndarray, spelled: bool) -> Alignment:
    """Each start begins with a smooth plan, so that no early mistake is final, and cools it."""
    starts = []
    for words, views in itertools.product(STARTING_WORDS, STARTING_VIEWS):
        plan = pair.transport(first_cost[:words, :words], FIRST_EPSILON)
        for epsilon in np.geomspace(FIRST_EPSILON, EPSILON, COOLING_ROUNDS):
            found = one_round(pair, plan, words, spelled, views, epsilon)
            plan = found.plan
        *_, grown = grow(pair, found, COMPARED_WORDS, spelled)
        starts.append(grown)
    return min(starts, key=lambda start: start.distance)


def grow(pair: LanguagePair, found: Alignment, most: int, spelled: bool) -> Iterator[Alignment]:
    """The result of each round, up to `most` words."""
    words = max(found.plan.shape)
    while True:
        words = min(int(words * GROWTH) + 1, most)
        # New words that are neighbours too change every feature, so they get a second round.
        rounds = 2 if words < CONTEXTS or words == most else 1
        for _ in range(rounds):
            found = one_round(pair, found.plan, words, spelled, VIEWS, EPSILON)
            yield found
        if words == most:
            return


def one_round(
    pair: LanguagePair,
    plan: np.ndarray,
    words: int,
    spelled: bool,
    views: dict[View, float],
    epsilon: float,
) -> Alignment:
    """From the last plan to the next, between so many of each language's commonest words."""
    feature_cost = pair.feature_cost(plan, words, views)
    cost = feature_cost + FREQUENCY_WEIGHT * pair.frequency_gaps[:words, :words]
    if spelled:
        cost -= SPELLING_WEIGHT * pair.spelling_likeness[:words, :words]
    return Alignment(pair.transport(cost, epsilon), feature_cost)
