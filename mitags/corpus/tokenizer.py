"""How raw text is split into sentences and words. A corpus keeps it, and hands it to its model."""

from dataclasses import dataclass

# Version 1 has Unicode's default rules alone, and cuts unspaced text into characters.
TOKENIZER_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Tokenizer:
    """The user's settings, and what was learned from the text. `formats.raw` applies them."""

    version: int = TOKENIZER_VERSION
    word_chars: str = ""
    sentence_marks: str = ""
    lines: bool = False
    ids: bool = False
    abbreviations: frozenset[str] = frozenset()  # in lower case, without their last full stop
    starters: frozenset[str] = frozenset()  # words that open a sentence even after an abbreviation
    small_starts: bool = False  # whether sentences open with small letters
