"""Ways of writing letters that have no key, and which signs of a text are its symbols."""

import re
import statistics
from collections.abc import Callable
from typing import NamedTuple

from fm_gan_tf.solver.layout import NUMBERS

_MORSE_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- "
    "-..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. .-.-.- --..-- "
    "..--.. .----. -.-.-- ---... -....- -..-. -.--. -.--.- .-..-. .--.-. -...-"
)
_MORSE_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789.,?'!:-/()\"@="
_MORSE = dict(zip(_MORSE_CODES.split(), _MORSE_LETTERS, strict=True))
_DOTS_AND_DASHES = str.maketrans("·•∙_\u2013—\u2212", "...----")
_LEAST_MORSE_SHARE = 0.9  # of the signs

# It turns the 94 printable ASCII characters, from 33 on, half way round.
_ROT47 = {33 + place: 33 + (place + 47) % 94 for place in range(94)}
_LEAST_ROT47_SHARE = 0.6  # of the letters, that must be in known words

_FEWEST_TO_TELL = 30  # signs or chunks; fewer say too little about a text
_DIGIT_IN_WORD = r"\d[^\W\d]|[^\W\d]\d"
_UNUSUAL_MARK = r"""[^\w.,'"!?\u2018-\u201d-]"""


class Decoded(NamedTuple):
    notation: str
    text: str
    signs: dict[str, str]  # how each letter was written


def _spelled_out(notation: str, text: str, pattern: str, letters: dict[str, str]) -> Decoded:
    """The commonest gap between two signs parts letters, and any other parts words."""
    signs = re.findall(pattern, text)
    gaps_after = re.split(pattern, text)[1:]
    within_lines = [gap for gap in gaps_after[:-1] if "\n" not in gap]
    usual_gap = min(statistics.multimode(within_lines or [""]), key=len)
    parts = []
    for sign, gap in zip(signs, gaps_after, strict=True):
        parts.append(letters.get(sign, "?"))
        if gap != usual_gap:
            parts.append(re.sub(r"[ /|]+", " ", gap).replace(" \n", "\n"))
    written_as = {letter: sign for sign, letter in letters.items()}
    return Decoded(notation, "".join(parts).strip(), written_as)


def _morse(text: str) -> Decoded | None:
    text = text.translate(_DOTS_AND_DASHES)
    if not re.fullmatch(r"[-./|\s]+", text):
        return None
    signs = re.findall(r"[-.]+", text)
    known = sum(sign in _MORSE for sign in signs)
    if not signs or known < _LEAST_MORSE_SHARE * len(signs):
        return None
    return _spelled_out("morse", text, r"[-.]+", _MORSE)


def _a1z26(text: str, alphabet: str) -> Decoded | None:
    """Each letter's place in the alphabet, counted from 1, or from 0 if there is one."""
    if not re.fullmatch(r"""[0-9\s,;./|!?'":_-]+""", text):
        return None
    # Nine digits are enough to show that a number is too large, and Python refuses thousands.
    numbers = {sign: int(sign[:9]) for sign in re.findall(r"[0-9]+", text)}
    first = 0 if 0 in numbers.values() else 1
    if not numbers or max(numbers.values()) >= first + len(alphabet):
        return None
    letters = {sign: alphabet[number - first] for sign, number in numbers.items()}
    return _spelled_out("a1z26", text, r"[0-9]+", letters)


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _rot47(text: str, known_share: Callable[[str], float]) -> Decoded | None:
    turned = text.translate(_ROT47)
    if known_share(turned) > _LEAST_ROT47_SHARE and _count_letters(turned) > _count_letters(text):
        return Decoded("rot47", turned, {})
    return None


def decode(text: str, alphabet: str, known_share: Callable[[str], float]) -> Decoded | None:
    """`known_share` says how much of a text is words of the language."""
    return _morse(text) or _a1z26(text, alphabet) or _rot47(text, known_share)


def symbols_of(text: str) -> str:
    """The value of --symbols that suits a text."""
    chunks = text.split()
    signs = len("".join(chunks))

    # Numbers of a few digits each.
    if re.fullmatch(NUMBERS, text) and len(re.findall(r"\d+", text)) > signs / 6:
        return "tokens"

    # Many short chunks, which repeat as letters do.
    are_short = len(chunks) < signs <= 3 * len(chunks)
    if len(chunks) > _FEWEST_TO_TELL and are_short and len(chunks) >= 2 * len(set(chunks)):
        return "tokens"

    # Capitals and marks are symbols of their own if they stand inside words all over the text.
    if len(re.findall(r"[a-z](?=[A-Z])", text)) > 0.08 * signs:
        return "characters"
    marks = len(re.findall(_UNUSUAL_MARK, "".join(chunks)))
    if signs > _FEWEST_TO_TELL and marks > 0.1 * signs:
        return "characters"

    # So are digits.
    letters = _count_letters(text)
    in_words_with_digits = sum(len(chunk) for chunk in chunks if re.search(_DIGIT_IN_WORD, chunk))
    if letters and in_words_with_digits > 0.4 * signs:
        return "alphanumeric"
    return "letters" if letters > 0.4 * signs else "characters"
