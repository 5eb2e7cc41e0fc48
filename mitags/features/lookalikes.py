"""Characters that keyboards put in each other's place, such as ' for ʼ."""

import logging
from collections import Counter
from dataclasses import replace

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

LOOKALIKES = (
    "'’ʼ‘ʻ`´ꞌ′",
    "-\u2010\u2011",
    *("şș", "ŞȘ", "ţț", "ŢȚ"),  # Romanian, with a cedilla or a comma
    *("\u064a\u06cc", "\u0643\u06a9"),  # yeh and kaf, from Arabic and Persian keyboards
)
_RARE = 0.05  # of the known words that have the commonest of a group
_NOTABLE = 0.005  # of a text's tokens


class Respelling:
    """Writes unseen words with the characters that a model's own text had."""

    def __init__(self, known: Vocabulary, is_raw: bool = False) -> None:
        self._known, self._is_raw = known, is_raw
        self._usual: dict[str, list[str]] = {}  # for each odd character, the commonest first
        self._warned: set[str] = set()
        text = "".join(known.words)
        for group in LOOKALIKES:
            counts = Counter({mark: self._words_with(mark) for mark in group if mark in text})
            least = max(1, _RARE * max(counts.values(), default=0))
            if usual := [mark for mark, count in counts.most_common() if count >= least]:
                self._usual |= {mark: usual for mark in group if mark not in usual}

    def _words_with(self, mark: str) -> int:
        return sum(_has_letters(word) for word in self._known.words if mark in word)

    def apply(self, corpus: Corpus) -> Corpus:
        words, text = corpus.vocabulary, "".join(corpus.vocabulary)
        for odd in filter(text.__contains__, self._usual):
            unseen = [at for at, word in enumerate(words) if odd in word and not self._knows(word)]
            if not unseen:
                continue
            words = words.copy()
            for at in unseen:
                words[at] = self._respelled(words[at], odd)
            if odd not in self._warned and corpus.counts[unseen].sum() > _NOTABLE * len(corpus.ids):
                self._warn(odd)
        return corpus if words is corpus.vocabulary else replace(corpus, vocabulary=words)

    def _knows(self, word: str) -> bool:
        return word in self._known or word.lower() in self._known

    def _respelled(self, word: str, odd: str) -> str:
        """A mark with no letters beside it may be a quote, and changes only to a known word."""
        spellings = [word.replace(odd, usual) for usual in self._usual[odd]]
        return next(filter(self._knows, spellings), spellings[0] if _has_letters(word) else word)

    def _warn(self, odd: str) -> None:
        self._warned.add(odd)
        usual = self._usual[odd][0]
        is_split_off = self._is_raw and usual.isalpha() and not odd.isalpha()
        logger.warning(
            "This text has %s where the model's own has %s. Its words are read as the model's.%s",
            *(f"{mark} (U+{ord(mark):04X})" for mark in (odd, usual)),
            " If it also begins or ends words, name it in `word_chars`." * is_split_off,
        )


def _has_letters(word: str) -> bool:
    return any(map(str.isalpha, word))
