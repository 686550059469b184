"""--split_sentences: running text, such as a book, as sentences."""

import itertools
import re
import statistics
from collections.abc import Iterable, Sequence

_END_OF_SPEECH = re.compile(r"""[.!?]["'”\u2019]\s*$""")


def paragraphs_of(lines: Sequence[str]) -> list[str]:
    """Joins wrapped lines.

    A paragraph ends at a gap that is wider than the text's usual line spacing, after a short line
    such as a heading, or with a closing quote. It never ends before a small letter.
    """
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    neighbours = list(itertools.pairwise(numbers))
    usual_gap = statistics.mode([after - before for before, after in neighbours] or [1])
    usual_width = statistics.median(len(lines[number].strip()) for number in numbers)

    paragraphs = [[lines[numbers[0]]]]
    for before, after in neighbours:
        follows_gap = after - before > usual_gap
        follows_short_line = len(lines[before].strip()) < usual_width / 2
        follows_speech = _END_OF_SPEECH.search(lines[before])
        goes_on = lines[after].lstrip()[0].islower()
        if (follows_gap or follows_short_line or follows_speech) and not goes_on:
            paragraphs.append([])
        paragraphs[-1].append(lines[after])
    return [" ".join(paragraph) for paragraph in paragraphs]


def sentences_of(paragraphs: Iterable[str]) -> list[str]:
    import yasbd  # Only this flag needs it.

    # A speech may fill a page, so the sentences inside quotes are parted too.
    detector = yasbd.BoundaryDetector(lang="en", preserve_quote_and_paren=False)
    sentences: list[str] = []
    for paragraph in filter(str.strip, paragraphs):
        paragraph = " ".join(paragraph.split())
        ends = detector.detect(_with_capitals(paragraph))
        for start, end in itertools.pairwise([0, *ends, len(paragraph)]):
            sentences.append(paragraph[start:end].strip())
    return list(filter(None, sentences))


def _with_capitals(paragraph: str) -> str:
    """The library looks for capitals, so text that has none is given them. Its length stays."""
    if not paragraph.islower():
        return paragraph
    return " ".join(word[0].upper()[0] + word[1:] for word in paragraph.split(" "))
