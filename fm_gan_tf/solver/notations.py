"""Ways of writing letters that have no key, and which signs of a text are its symbols."""

import re
import statistics
from collections.abc import Callable
from typing import NamedTuple

from fm_gan_tf.solver.ciphertext import NUMBERS

_MORSE_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- "
    "-..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. .-.-.- --..-- "
    "..--.. .----. -.-.-- ---... -....- -..-. -.--. -.--.- .-..-. .--.-. -...-"
)
_MORSE = dict(
    zip(_MORSE_CODES.split(), "abcdefghijklmnopqrstuvwxyz0123456789.,?'!:-/()\"@=", strict=True)
)
_DOTS_AND_DASHES = str.maketrans("·•∙_\u2013—\u2212", "...----")
_ROT47 = {code: 33 + (code + 14) % 94 for code in range(33, 127)}


class Decoded(NamedTuple):
    notation: str
    text: str
    signs: dict[str, str]  # how each letter was written


def _spelled_out(text: str, pattern: str, letters: dict[str, str]) -> str:
    """The commonest gap between two signs parts letters, and any other parts words."""
    signs, gaps = re.findall(pattern, text), re.split(pattern, text)[1:]
    inner = [gap for gap in gaps[:-1] if "\n" not in gap]
    usual = min(statistics.multimode(inner or [""]), key=len)

    def written(gap: str) -> str:
        return "" if gap == usual else re.sub(r"[ /|]+", " ", gap).replace(" \n", "\n")

    pairs = zip(signs, gaps, strict=True)
    return "".join(letters.get(sign, "?") + written(gap) for sign, gap in pairs).strip()


def decode(text: str, alphabet: str, known_share: Callable[[str], float]) -> Decoded | None:
    """`known_share` says how much of a text is words of the language."""
    if re.fullmatch(r"[-./|\s]+", dots := text.translate(_DOTS_AND_DASHES)):
        signs = re.findall(r"[-.]+", dots)
        if signs and sum(sign in _MORSE for sign in signs) >= 0.9 * len(signs):
            inverse = {letter: sign for sign, letter in _MORSE.items()}
            return Decoded("morse", _spelled_out(dots, r"[-.]+", _MORSE), inverse)
    if re.fullmatch(r"""[0-9\s,;./|!?'":_-]+""", text) and (signs := re.findall(r"[0-9]+", text)):
        numbers = {sign: int(sign[:9]) for sign in signs}
        first = int(0 not in numbers.values())
        if max(numbers.values()) < len(alphabet) + first:
            letters = {sign: alphabet[number - first] for sign, number in numbers.items()}
            inverse = {letter: sign for sign, letter in letters.items()}
            return Decoded("a1z26", _spelled_out(text, r"[0-9]+", letters), inverse)
    turned = text.translate(_ROT47)
    if sum(map(str.isalpha, turned)) > sum(map(str.isalpha, text)) and known_share(turned) > 0.6:
        return Decoded("rot47", turned, {})
    return None


def symbols_of(text: str) -> str:
    """The value of --symbols that suits a text."""
    chunks = text.split()
    signs = "".join(chunks)
    if re.fullmatch(NUMBERS, text) and len(re.findall(r"\d+", text)) > len(signs) / 6:
        return "tokens"
    if len(chunks) > 30 and len(chunks) < len(signs) <= 3 * len(chunks) >= 6 * len(set(chunks)):
        return "tokens"
    letters, mixed_case = sum(map(str.isalpha, signs)), re.findall(r"[a-z](?=[A-Z])", text)
    # Digits and other signs are symbols if they stand inside words all over the text.
    with_digits = sum(len(x) for x in chunks if re.search(r"\d[^\W\d]|[^\W\d]\d", x))
    others = len(re.findall(r"""[^\w.,'"!?\u2018-\u201d-]""", signs))
    if len(mixed_case) > 0.08 * len(signs) or (others > 0.1 * len(signs) and len(signs) > 30):
        return "characters"
    if letters and with_digits > 0.4 * len(signs):
        return "alphanumeric"
    return "letters" if letters > 0.4 * len(signs) else "characters"
