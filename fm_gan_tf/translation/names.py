"""Finds a line's sentences and names. `Pierre` is carried over, where `pierre` means a stone.

Within a sentence, a capital marks a name. At a sentence's start it says nothing, so there a word
is a name unless the training text opens sentences with it too.
"""

import collections
from collections.abc import Callable, Container, Sequence

import regex

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import Vocabulary

_CAPITALISED = regex.compile(r"\p{Lu}(?:'?\p{L})")  # so not I, L' or T-shirt
_CLITIC = regex.compile(r"\p{L}{1,2}'\p{Ll}*")  # as in Qu' and I'm
_TITLE = regex.compile(r"\p{Lu}|Mme|Mlle|Mrs?|Ms|Dr|Pr|Prof|Ste?|Sra?|Hr|Fr")
_STOP = regex.compile(r"[.!?。\uff01\uff1f]")
_BEFORE_A_SENTENCE = regex.compile(r"[.!?:…。\uff01\uff1f\"«»„“\u2013—]+")
_COMMONEST = 50  # So many words may open a sentence, even if none of the training text's does.
_FEWEST_IN_A_HEADLINE = 3  # words

_GERMAN_WORDS = ("der", "und")
_GERMAN_TITLES = ("Herr", "Herrn", "Dr.", "Prof.")
_GERMAN_ENDINGS = ("e", "er", "en")  # of the articles and adjectives that go before `Frau`


def _ends_a_title(tokens: Sequence[str], place: int) -> bool:
    """Whether that token is the full stop of `M. Petit`. One that ends the line is not."""
    is_inner_stop = tokens[place] == "." and 0 < place < len(tokens) - 1
    return is_inner_stop and bool(_TITLE.fullmatch(tokens[place - 1]))


def _opens_sentence(tokens: Sequence[str]) -> list[bool]:
    """For each token, whether no word of its sentence stands before it."""
    opens = []
    at_start = True
    for place, token in enumerate(tokens):
        opens.append(at_start)
        if any(map(str.isalnum, token)):
            at_start = False
        elif _BEFORE_A_SENTENCE.fullmatch(token):
            at_start = not _ends_a_title(tokens, place)
    return opens


def sentence_starts(tokens: Sequence[str]) -> list[int]:
    """The places at which a line's sentences begin."""
    starts = [0]
    for place in range(1, len(tokens)):
        follows_a_stop = _STOP.fullmatch(tokens[place - 1]) and not _ends_a_title(tokens, place - 1)
        if follows_a_stop and tokens[place][0].isalnum():
            starts.append(place)
    return starts


def _has_capital(token: str) -> bool:
    return bool(_CAPITALISED.match(token)) and not _CLITIC.fullmatch(token)


def find_openers(rows: Rows, fold: Callable[[str], str], vocabulary: Vocabulary) -> frozenset[str]:
    """The words that are no names when they open a sentence. `rows` is the text as typed."""
    openers = set()
    with_capital = collections.Counter[str]()
    without = collections.Counter[str]()
    for row in rows:
        for token, opens in zip(row, _opens_sentence(row), strict=True):
            if opens:
                openers.add(fold(token))
            elif _has_capital(token):
                with_capital[token.lower()] += 1
            else:
                without[token.lower()] += 1
    openers.update(list(vocabulary.index)[:_COMMONEST])
    # A novel opens sentences with its hero's name, but gives that a capital everywhere else too.
    return frozenset(
        word
        for word in openers
        if word in vocabulary.index and with_capital[word.lower()] <= without[word.lower()]
    )


def is_german(vocabulary: Vocabulary) -> bool:
    """German gives every noun a capital."""
    commonest = list(vocabulary.index)[:_COMMONEST]
    return all(word in commonest for word in _GERMAN_WORDS)


def find_names(
    tokens: Sequence[str], fold: Callable[[str], str], openers: Container[str]
) -> list[bool]:
    """For each token of a line, whether it is a name."""
    words = [token for token in tokens if token[0].isalpha()]
    is_shouted = "".join(words).isupper()
    is_headline = (
        len(words) >= _FEWEST_IN_A_HEADLINE
        and fold(words[0]) in openers
        and not any(word[0].islower() for word in words)
    )
    if is_shouted or is_headline:
        return [False] * len(tokens)

    names: list[bool] = []
    for place, opens in enumerate(_opens_sentence(tokens)):
        token = tokens[place]
        if _ends_a_title(tokens, place):
            names[-1] = True
            names.append(True)
        elif opens and fold(token) in openers:
            names.append(False)
        else:
            names.append(_has_capital(token))
    return names


def find_german_names(tokens: Sequence[str]) -> list[bool]:
    """Only a title shows that a known word is a name, as in `Herr Koch`."""
    names = [False] * len(tokens)
    for place in range(1, len(tokens)):
        title = tokens[place - 1]
        has_article = place > 1 and tokens[place - 2].endswith(_GERMAN_ENDINGS)
        is_title = title in _GERMAN_TITLES or (title == "Frau" and not has_article)
        if is_title and _has_capital(tokens[place]):
            names[place - 1] = True
            names[place] = True
    return names
