"""Splits running text, such as a book, into sentences."""

import re
import statistics

_TRAINING_CHARACTERS = 300_000
_BREAK = re.compile(r"""[^\s.]{3}[.!?]["'”\u2019)]* +["'“\u2018(]?[^\W\da-z]""")
_ENDS = re.compile(r"""[.!?]["'”\u2019)]*$""")


def sentences_of(lines: list[str]) -> list[str] | None:
    """None if the lines are sentences already. Otherwise they are paragraphs, or are wrapped."""
    sample = [x.strip() for x in lines[:: len(lines) // 2000 + 1] if x.strip()]
    breaks = statistics.mean(len(_BREAK.findall(line)) for line in sample or [""])
    if breaks < 0.15:
        return None
    widths = sorted(map(len, sample))
    full = sum(len(x) > 0.7 * widths[-len(widths) // 20] and not _ENDS.search(x) for x in sample)
    is_wrapped = len(sample) > 4 and full > 0.4 * len(sample)
    if not is_wrapped and (breaks < 0.6 or widths[-1] < 300):
        return None
    from nltk.tokenize.punkt import PunktSentenceTokenizer  # takes a second

    parts = re.split(r"\n\s*\n", "\n".join(lines)) if is_wrapped else lines
    paragraphs = [" ".join(part.split()) for part in parts]
    # Punkt learns the abbreviations from the text itself, so it needs no download.
    punkt = PunktSentenceTokenizer(" ".join(filter(None, paragraphs))[:_TRAINING_CHARACTERS])
    return [sentence for paragraph in paragraphs for sentence in punkt.tokenize(paragraph)]
