"""CoNLL-U, CoNLL-U Plus and CoNLL-X, read so that every original line can be written back."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile

from mitags.corpus.sentence import NO_VALUE, Notes, Sentence, malformed
from mitags.escaping import unescaped_tags
from mitags.formats.files import content
from mitags.formats.titles import TAG_TITLES, places_of

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
COLUMNS = 10
GOLD_COLUMNS = {"upos": UPOS, "xpos": XPOS}

RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
# The Universal Treebank has an ID `o1`, so stray characters round the number are let through.
_WORD_ID = re.compile(r"\D*0*(\d+)\D*")
# Spaces in place of tabs count too: such a file has lost its columns, and must be refused.
_WORD_LINE = re.compile(r"[\d.-]+(\t[^\t]*){9}|\d+(\s+\S+){5}\s+(\d+|_)(\s+\S+){3}")
_NEARLY_WORD_LINE = re.compile(r"[^\t]*(\t[^\t]*){7,10}")
_METADATA = re.compile(r"#\s*(sent_id|text)\s*=")
_NOTE = re.compile(
    r"#\s*(?:(?P<reference>sent_id)|(?P<speaker>speaker(?:_id)?)"
    r"|(?P<translation>translation|text_eng?|text\[\w+\]))\s*="
)
_PLUS_HEADER = re.compile(r"#\s*global\.columns\s*=(.*)")
TITLES = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]


def looks_like_conll(sample: list[str]) -> bool:
    """Returns True for ten columns, or for CoNLL-U's comments above rows with about ten."""
    if titles := plus_titles(sample):
        return "FORM" in titles
    rows = [line for line in sample if not line.startswith("#")]
    if not any(map(_METADATA.match, sample)):
        return 2 * sum(bool(_WORD_LINE.fullmatch(row)) for row in rows) >= max(1, len(rows))
    return not rows or any(_WORD_LINE.fullmatch(r) or _NEARLY_WORD_LINE.fullmatch(r) for r in rows)


def plus_titles(head: list[str]) -> list[str]:
    """Returns the names of the columns of a CoNLL-U Plus file."""
    header = next(filter(None, map(_PLUS_HEADER.match, map(content, head[:20]))), None)
    return header[1].upper().split() if header else []


def plus_header(titles: list[str]) -> str:
    return f"# global.columns = {' '.join(titles)}\n"


def read_plus(
    lines: Iterable[str], source: str, titles: list[str], gold_column: str, first_line: int = 1
) -> Iterator[Sentence]:
    """Reads CoNLL-U Plus as CoNLL-U, with the columns that only it has after the usual ten."""
    further = tuple(title for title in titles if title not in TITLES)
    ordered = [*TITLES, *further]

    def reordered() -> Iterator[str]:
        words = 0
        for number, line in enumerate(lines, first_line):
            text = content(line)
            cells = text.split("\t" if "\t" in text else None)
            if _PLUS_HEADER.match(text):
                yield plus_header(ordered)
            elif not text or (text[0] == "#" and (titles[0] != "FORM" or "\t" not in text)):
                words = 0
                yield line
            elif len(cells) == len(titles):
                words += 1
                row = {"ID": str(words)} | dict(zip(titles, cells, strict=True))
                yield "\t".join(row.get(title, NO_VALUE) for title in ordered) + "\n"
            else:
                problem = f"found {len(cells)} columns where its first line names {len(titles)}."
                raise malformed(source, number, f"{problem} Mend the line.")

    tagged = [titles[at] for at in places_of(titles, [gold_column, *TAG_TITLES])]
    gold = ordered.index(tagged[0]) if tagged else UPOS
    return read_conll(reordered(), source, gold, first_line, further)


def read_conll(
    lines: Iterable[str],
    source: str,
    gold: int = UPOS,
    first_line: int = 1,
    further_titles: tuple[str, ...] = (),
) -> Iterator[Sentence]:
    """Yields sentences, each with the comments before it and the blank lines after it."""
    opened = partial(Sentence, source=source, further_titles=further_titles)
    sentence, closed, number = opened([], line=first_line), False, 0
    for number, line in enumerate(lines, first_line):
        text = content(line)
        if closed and text:
            yield _annotated(sentence, gold)
            sentence, closed = opened([], line=number), False
        if not text:
            closed = bool(sentence.words)
        elif text[0] != "#":
            _add_row(sentence, text, number)
        sentence.lines.append(line)
    if not closed and _is_cut_off(sentence):
        raise malformed(source, number, "the file is cut off inside a sentence. Copy it again.")
    if sentence.words:
        yield _annotated(sentence, gold)


def _add_row(sentence: Sentence, text: str, number: int) -> None:
    row = text.split("\t")
    if len(row) != COLUMNS + len(sentence.further_titles):
        raise malformed(
            sentence.source,
            number,
            f"found {len(row)} tab-separated columns where CoNLL has {COLUMNS}. Mend the line, "
            "copy the file again if it is cut off, or name another format, "
            "such as `format='columns'`.",
        )
    expected = str(len(sentence.words) + 1)
    if row[ID] != expected:
        if RANGE_OR_EMPTY_NODE.fullmatch(row[ID].strip()):
            return
        found = _WORD_ID.fullmatch(row[ID])
        if not found or found[1] != expected:
            raise malformed(
                sentence.source,
                number,
                f"found the ID {row[ID]!r} where word {expected} should be. "
                "Number the words from 1, and put a blank line between sentences.",
            )
    if not row[FORM]:
        raise malformed(sentence.source, number, "the word's FORM is empty. Fill in column 2.")
    sentence.words.append(row[FORM])
    sentence.rows[len(sentence.lines)] = row


def _annotated(sentence: Sentence, gold: int) -> Sentence:
    sentence.tags = unescaped_tags([tag or NO_VALUE for tag in sentence.column(gold)])
    if "Gloss=" in "".join(sentence.lines):
        sentence.glosses = [misc_value(misc, "Gloss") for misc in sentence.column(MISC)]
        sentence.notes = _notes(sentence.lines)
    elif content(sentence.lines[0]).startswith("#"):
        notes = _notes(sentence.lines)
        # Every treebank has ids, which alone are not worth their memory.
        sentence.notes = notes if notes.speaker or notes.translation else None
    return sentence


def misc_value(misc: str, key: str) -> str:
    """Returns the value of a key in the MISC column, or `_`."""
    items = (item.partition("=") for item in misc.split("|"))
    return next((value for name, _, value in items if name == key and value), NO_VALUE)


def _notes(lines: list[str]) -> Notes:
    comments = takewhile(lambda line: line[:1] == "#", map(content, lines))
    found = filter(None, map(_NOTE.match, comments))
    return Notes(**{str(note.lastgroup): note.string[note.end() :].strip() for note in found})


def _is_cut_off(last: Sentence) -> bool:
    """A missing final blank line is harmless; metadata or heads that lead nowhere are not."""
    if not last.words:
        return any(map(content, last.lines))
    return any(head.isdecimal() and int(head) > len(last.words) for head in last.column(HEAD))
