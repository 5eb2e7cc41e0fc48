"""Finding a lexicon's headwords inside words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.formats.choices import ReadingChoice
from mitags.formats.files import PathLike
from mitags.teaching.clues import Clues, Texts
from mitags.teaching.dictionary import Dictionary, add_entry
from mitags.teaching.punctuation import is_punctuation

MATCHES = 3  # A word is a headword, holds a long one, or holds a short one.

_JOINERS = "-=~"
# A headword may have a star for a bound form, and the number of a homograph after it.
_HEADWORD = re.compile(rf"\*?([{_JOINERS}]?)(.+?)([{_JOINERS}]?)(?:(?<=[^\d])[_ ]?\d)?", re.DOTALL)
_MIN_LETTERS = 2  # A shorter headword is evidence only for itself, or as an affix.
_MIN_SURE_LETTERS = 3
_MAX_LETTERS = 40
_PREFERENCE = 6.0  # A stem counts this many times as much as one that is a letter shorter.


class Analysis(NamedTuple):
    """What the lexicon says of one word."""

    before: str
    stem: str  # This is the longest headword in the word, or "" if there is none.
    after: str
    categories: Counter[str]  # Each has its share among all the headwords in the word.

    @property
    def is_whole(self) -> bool:
        return bool(self.stem) and not self.before and not self.after

    @property
    def is_sure(self) -> bool:
        """Whether the stem is too long to be there by chance."""
        return self.is_whole or len(self.stem) >= _MIN_SURE_LETTERS


class Stems:
    """A lexicon's headwords. `ta-` is a prefix, `-im` is a suffix, and any other is a stem."""

    def __init__(self, lexicon: Dictionary) -> None:
        self._stems: dict[str, set[str]] = defaultdict(set)
        self._prefixes: dict[str, set[str]] = defaultdict(set)
        self._suffixes: dict[str, set[str]] = defaultdict(set)
        self._exact: dict[str, set[str]] = defaultdict(set)
        parts = {headword: _HEADWORD.fullmatch(headword) for headword in lexicon}
        free = [headword for headword, found in parts.items() if found and not found[1] + found[3]]
        # How many stems have each category. Those of affixes, such as `Tense`, are left out.
        self.counts = Counter(name for headword in free or lexicon for name in lexicon[headword])
        self.categories = Vocabulary(sorted(self.counts))
        for headword, found in parts.items():
            assert found
            left, form, right = found.groups()
            key, categories = _plain(form), set(lexicon[headword])
            if left or right:
                (self._suffixes if left else self._prefixes)[key] |= categories
            # Some lexicons write a bound stem as they do an affix.
            is_stem = not (left or right) or len(key) >= _MIN_SURE_LETTERS
            if is_stem and (categories := categories & self.counts.keys()):
                self._stems[key] |= categories
                self._exact[form.lower()] |= categories
                self._exact[headword.lower()] |= categories

    def __bool__(self) -> bool:
        return bool(self.counts)

    def analyse(self, word: str) -> Analysis:
        """Case never matters, and accents only where they tell two whole headwords apart."""
        plain = _plain(word)
        if whole := self._exact.get(word.lower()) or self._stems.get(plain):
            return Analysis("", plain, "", Counter(dict.fromkeys(whole, 1 / len(whole))))
        spans = list(self._spans(plain))
        if not spans:
            return Analysis("", "", "", Counter())
        weights = np.array([_PREFERENCE ** self._explained(plain, *span) for span in spans])
        shares: Counter[str] = Counter()
        for (start, end), weight in zip(spans, weights / weights.sum(), strict=True):
            categories = self._stems[plain[start:end]]
            shares.update(dict.fromkeys(categories, weight / len(categories)))
        start, end = spans[weights.argmax()]
        return Analysis(plain[:start], plain[start:end], plain[end:], shares)

    def _spans(self, word: str) -> Iterator[tuple[int, int]]:
        letters = min(len(word), _MAX_LETTERS)
        for start in range(letters):
            for end in range(start + _MIN_LETTERS, letters + 1):
                if word[start:end] in self._stems:
                    yield start, end

    def _explained(self, word: str, start: int, end: int) -> float:
        """Returns the stem's letters, and a part of those round it that are a listed affix."""
        prefix = start * (word[:start] in self._prefixes)
        suffix = (len(word) - end) * (word[end:] in self._suffixes)
        return end - start + (prefix + suffix) / 2

    def added_to(self, clues: Clues) -> Clues:
        """Returns the clues with those that the lexicon gives."""
        if not self:
            return clues
        words, ids = clues.corpus.vocabulary, clues.corpus.ids
        analyses = list(map(self.analyse, words))
        by_word = {
            "stem": [found.stem for found in analyses],
            "stem category": list(map(_category, analyses)),
            "stem prefix": [found.before if found.is_sure else "" for found in analyses],
            "stem suffix": [found.after if found.is_sure else "" for found in analyses],
            "stem affixes": list(map(self._affix_categories, map(_plain, words))),
        }
        texts = {name: Texts.of([[text] for text in by_word[name]], ids) for name in by_word}
        return replace(clues, texts=clues.texts | texts, stems=self._shares(analyses)[ids])

    def _affix_categories(self, word: str) -> str:
        cuts = range(1, min(len(word), _MAX_LETTERS))
        prefixes = [self._prefixes[word[:cut]] for cut in cuts if word[:cut] in self._prefixes]
        suffixes = [self._suffixes[word[-cut:]] for cut in cuts if word[-cut:] in self._suffixes]
        longest = [sorted(found[-1]) if found else [] for found in (prefixes, suffixes)]
        return str(longest) if any(longest) else ""

    def _shares(self, analyses: list[Analysis]) -> np.ndarray:
        """Returns [word, match × category]. A match is a whole word, a long stem or a short one."""
        shares = np.zeros((len(analyses), MATCHES, len(self.categories)), np.float32)
        for row, found in zip(shares, analyses, strict=True):
            columns = self.categories.find(found.categories)
            row[_match(found), columns] = list(found.categories.values())
        return shares.reshape(len(analyses), MATCHES * len(self.categories))

    def coverage(self, text: Corpus) -> dict[str, float]:
        """Returns the percentages of the words that are a headword, and that only hold one."""
        counts: Counter[str] = Counter()
        for word, count in zip(text.vocabulary, text.counts.tolist(), strict=True):
            if not is_punctuation(word):
                found = self.analyse(word)
                counts["whole" if found.is_whole else "inside" if found.is_sure else "no"] += count
        return {kind: 100 * counts[kind] / max(1, counts.total()) for kind in ("whole", "inside")}


def read_headwords(
    path: PathLike, choice: ReadingChoice | None = None, lines: Iterable[str] | None = None
) -> Dictionary:
    """Returns each headword of a lexicon with its categories."""
    from mitags.formats.field.lexicons import read_lexicon

    lexicon: Dictionary = {}
    for headword, category in read_lexicon(path, lines, choice):
        add_entry(lexicon, headword, [category])
    return lexicon


def _match(found: Analysis) -> int:
    return 0 if found.is_whole else 1 if found.is_sure else 2


def _category(found: Analysis) -> str:
    if not found.stem:
        return "none"
    best = max(found.categories.values())
    likely = sorted(name for name, share in found.categories.items() if 2 * share >= best)
    return f"{_match(found)} {likely}"


def _plain(word: str) -> str:
    """A lexicon often marks tones and stress that a text does not, so accents are taken off."""
    letters = unicodedata.normalize("NFD", word.lower())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters)) or word
