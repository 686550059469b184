"""Alphabets in their own order, which shifts and keywords go round."""

import collections
import re
import string
import unicodedata

LATIN = string.ascii_lowercase
_RUSSIAN = "".join(map(chr, range(0x430, 0x450)))
_ALPHABETS = {
    "English": LATIN,
    "Spanish": LATIN.replace("n", "nñ"),
    "German": LATIN + "äöüß",
    "Swedish": LATIN + "åäö",
    "Danish": LATIN + "æøå",
    "Polish": "aąbcćdeęfghijklłmnńoóprsśtuwyzźż",
    "Turkish": "abcçdefgğh\u0131ijklmnoöprsştuüvyz",
    "Czech": "aábcčdďeéěfghiíjklmnňoópqrřsštťuúůvwxyýzž",
    "Russian of 32 letters": _RUSSIAN,
    "Russian of 33 letters": _RUSSIAN.replace("ж", "ёж"),
    "Bulgarian": re.sub("[ыэ]", "", _RUSSIAN),
    "Ukrainian": "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя",
    "Greek": "αβγδεζηθικλμνξοπρστυφχψω",
}
_OPTIONAL = LATIN + "ёъ"  # A whole book may lack one of these, and still use its alphabet.
_LEAST_COVERED = 0.9  # the share of a text's letters that its alphabet holds
_LETTERS_PER_LACKING = 40  # A text may lack one letter of an alphabet as long as this.


def fold(text: str) -> str:
    """As the language's model spells it: in lower case, and without Latin or Greek accents."""
    text = unicodedata.normalize("NFD", text.casefold().replace("ё", "\u0435"))
    text = re.sub("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+|['\u2019]", "", text)
    return unicodedata.normalize("NFC", text)


def alphabets_of(text: str) -> list[str]:
    """Those that a cipher of this language may use. Russian has one of 32 letters and one of 33."""
    text = unicodedata.normalize("NFC", text.lower())
    counts = collections.Counter(filter(str.isalpha, text))
    return [alphabet for alphabet in _ALPHABETS.values() if _fits(alphabet, counts)]


def _fits(alphabet: str, counts: collections.Counter[str]) -> bool:
    letters = set(fold(alphabet))
    covered = sum(count for letter, count in counts.items() if letters.issuperset(fold(letter)))
    lacking = set(alphabet) - set(counts) - set(_OPTIONAL)
    most_lacking = len(alphabet) // _LETTERS_PER_LACKING
    return covered > _LEAST_COVERED * counts.total() and len(lacking) <= most_lacking
