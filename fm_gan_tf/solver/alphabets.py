"""Alphabets in their own order, which shifts and keywords go round."""

import collections
import re
import string
import unicodedata

LATIN = string.ascii_lowercase
_RUSSIAN = "".join(map(chr, range(0x430, 0x450)))
_ALPHABETS = (
    LATIN,
    LATIN.replace("n", "nñ"),
    *(LATIN + more for more in ("äöüß", "åäö", "æøå")),
    "aąbcćdeęfghijklłmnńoóprsśtuwyzźż",
    "abcçdefgğh\u0131ijklmnoöprsştuüvyz",
    "aábcčdďeéěfghiíjklmnňoópqrřsštťuúůvwxyýzž",
    _RUSSIAN,
    _RUSSIAN.replace("ж", "ёж"),
    re.sub("[ыэ]", "", _RUSSIAN),  # Bulgarian
    "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
)


def fold(text: str) -> str:
    """As the language's model spells it: in lower case, and without Latin or Greek accents."""
    text = unicodedata.normalize("NFD", text.casefold().replace("ё", "\u0435"))
    text = re.sub("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+|['\u2019]", "", text)
    return unicodedata.normalize("NFC", text)


def alphabets_of(text: str) -> list[str]:
    """Those that a cipher of this language may use. Russian has one of 32 letters and one of 33."""
    counts = collections.Counter(filter(str.isalpha, unicodedata.normalize("NFC", text.lower())))

    def fits(alphabet: str) -> bool:
        letters = set(fold(alphabet))
        covered = sum(n for letter, n in counts.items() if letters.issuperset(fold(letter)))
        lacking = set(alphabet) - {*counts, *LATIN, "ё", "ъ"}
        return covered > 0.9 * counts.total() and len(lacking) <= len(alphabet) // 40

    return list(filter(fits, _ALPHABETS))
