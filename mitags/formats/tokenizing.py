"""Raw text into sentences and words, by Unicode's rules for segmentation (UAX #29)."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from mitags.corpus.sentence import Sentence
from mitags.corpus.tokenizer import Tokenizer
from mitags.formats.files import PAUSE, content, numbered

# A paragraph is cut after this many lines, at the next sentence's end, so that memory stays flat.
_MOST_LINES = 200
_SENTENCE_END = re.compile(r"[.!?।॥։۔؟።。！？။។][\"'”’»)\]]*(\s|$)")
_AFTER_FULL_STOP = re.compile(r"(?<=\. )\w")
_STUCK_PUNCTUATION = re.compile(r"\w{3}[.,!?;:।،؟]$")


def looks_untokenised(sample: list[str]) -> bool:
    tokens = " ".join(sample).split()
    stuck = sum(bool(_STUCK_PUNCTUATION.search(token[-4:])) for token in tokens)
    return stuck > max(1, 0.03 * len(tokens))


def read_raw(lines: Iterable[str], source: str, word_chars: str) -> Iterator[Sentence]:
    for first_line, paragraph in _paragraphs(lines):
        if not paragraph:
            yield Sentence([])
        text = " ".join(paragraph)
        # Line breaks are only wrapping, unless there is no punctuation to go by.
        for sentence in split_sentences(text) if _SENTENCE_END.search(text) else paragraph:
            if words := split_words(sentence, word_chars):
                yield Sentence(words, None, source, first_line, Tokenizer(word_chars=word_chars))


def split_sentences(text: str) -> Iterator[str]:
    from unicode_segmentation_rs import unicode_sentences

    # The rules take a full stop before a small letter for an abbreviation's, unless told otherwise.
    guide = _AFTER_FULL_STOP.sub("A", text) if text.islower() else text
    start = 0
    for sentence in unicode_sentences(guide):  # it skips stretches with no letter or digit
        end = guide.index(sentence, start) + len(sentence)
        yield text[start:end]
        start = end
    if text[start:]:
        yield text[start:]


def split_words(sentence: str, word_chars: str = "") -> list[str]:
    """`word_chars` count as letters. A repeated mark, as in `...`, is one word."""
    from unicode_segmentation_rs import split_word_bounds

    as_letters, words = dict.fromkeys(map(ord, word_chars), "a"), []
    for chunk in sentence.split():
        start, previous = 0, None
        for piece in split_word_bounds(chunk.translate(as_letters)):
            if piece == previous and unicodedata.category(piece[0]).startswith("P"):
                words[-1] += piece
            else:
                words.append(chunk[start : start + len(piece)])
            start, previous = start + len(piece), piece
    return words


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each paragraph's first line number and its lines, of which a `PAUSE` has none."""
    paragraph: list[str] = []
    first_line = 0
    for number, line in numbered(lines):
        if line == PAUSE:
            yield number, []
            continue
        if text := content(line):
            first_line = first_line if paragraph else number
            paragraph.append(unicodedata.normalize("NFC", text))
        is_long = len(paragraph) >= _MOST_LINES * (1 if _SENTENCE_END.search(text[-3:]) else 5)
        if paragraph and (is_long or not text):
            yield first_line, paragraph
            paragraph = []
    if paragraph:
        yield first_line, paragraph
