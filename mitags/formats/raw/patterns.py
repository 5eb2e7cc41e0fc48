"""Classes of characters, all from Unicode's own data, and the stretches that are never cut."""

from functools import cache
from itertools import groupby

import regex

SENTENCE_TERMINAL = r"\p{Sentence_Terminal}"
# White space, and whatever else is invisible between words.
SPACING = r"\s\p{Cc}\p{Default_Ignorable_Code_Point}"
# The letters of Thai, Khmer, Lao, Burmese, Chinese, Japanese and the like.
UNSPACED = (
    r"[[\p{Line_Break=Complex_Context}\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]"
    r"||[\p{Line_Break=Complex_Context}&&\p{M}]]"
)

_IN_URL = rf"[^{SPACING}\p{{P}}<>]|[!#%&'*,./:;?@_-]|\([^\s()]*+\)"
_URL = (
    r"(?<![A-Za-z0-9.-])"
    r"(?:[A-Za-z]{2,9}://|www\.|(?:[A-Za-z0-9-]++\.){1,9}[a-z]{2,9}/)"
    rf"(?:{_IN_URL})*(?<=[\w/=)])"
)
_IN_NAME = rf"[[\w%+.-]--{UNSPACED}]"
_IN_HOST = rf"[[\w-]--{UNSPACED}]"
_EMAIL = rf"(?<!{_IN_NAME})(?:mailto:)?{_IN_NAME}++@{_IN_HOST}++(?:\.{_IN_HOST}++)++"
ADDRESS = f"{_URL}|{_EMAIL}"


@cache
def pattern(text: str) -> regex.Pattern[str]:
    """With operations on sets of characters, and a dot that matches line breaks."""
    return regex.compile(text, regex.VERSION1 | regex.DOTALL)


def may_hold_address(text: str) -> bool:
    return "/" in text or "@" in text or "www." in text


def mark_patterns(sentence_marks: str) -> list[str]:
    """Each character is a mark, but one that is written twice, as in `፡፡`, counts only so."""
    runs = {"".join(run) for _, run in groupby(sentence_marks)}
    marks = sorted((run for run in runs if not run.isspace()), key=lambda run: (-len(run), run))
    return [regex.escape(mark, special_only=False) for mark in marks]
