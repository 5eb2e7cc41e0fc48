"""Tagged sentences as text, in formats that mitags reads back."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import TypeAlias

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.sentence import GUESS, NO_VALUE, Notes, Sentence
from mitags.errors import MitagsError
from mitags.escaping import escaped_tag, from_spreadsheet, spreadsheet
from mitags.formats.conll import COLUMNS, FORM, ID, MISC, TITLES, misc_value, plus_header
from mitags.formats.files import NO_BREAK_SPACES, content, split_at_spaces

# The second key is for a word to which its treebank has given a `Code` already, as in `Code=spa`.
CODE_KEY, SPARE_CODE_KEY = "Code", "MitagsCode"
ORIGIN_KEY = "TagBy"

# An edit gives some columns, by their index, a new value for each word.
Edit: TypeAlias = Mapping[int, Sequence[str]]

_NUMBERS = [str(number) for number in range(1, 1000)]
_BLANKS = [repeat(NO_VALUE)] * COLUMNS
_ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n"}
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\xad]")
_BREAKS_A_ROW = re.compile(r"[\t\n\r]|^\s*$")


def code_line(codes: Iterable[object]) -> str:
    return " ".join(map(str, codes)) + "\n"


def code_lines(corpus: Corpus, codes: np.ndarray) -> Iterator[str]:
    """Yields `code_line` for every sentence, a chunk at a time and at the speed of arrays."""
    k = int(codes.max(initial=0)) + 1
    spelled = np.array([f"{code}{gap}" for gap in (" ", "") for code in range(k)] + ["\n"], bytes)
    for span, chunk in corpus.spans():
        pieces, ends = codes[span].copy(), chunk.offsets[1:]
        pieces[ends[chunk.lengths > 0] - 1] += k
        padded = spelled[np.insert(pieces, ends, 2 * k)]
        yield padded.tobytes().translate(None, b"\0").decode()


def tag_line(tags: Iterable[str]) -> str:
    return " ".join(map(escaped_tag, tags)) + "\n"


def without_spaces(word: str) -> str:
    """Returns a word for formats in which spaces separate tokens. A no-break space stays."""
    return "_".join(split_at_spaces(word)) or NO_VALUE


def _one_line_each(words: list[str]) -> list[str]:
    """Only JSON and Python can give a word that is blank, or that holds a tab or a line break."""
    if " " not in (joined := "".join(words)) and joined.isprintable():
        return words
    return [without_spaces(word) if _BREAKS_A_ROW.search(word) else word for word in words]


def slash_line(sentence: Sentence, tags: Sequence[str]) -> str:
    words = sentence.words
    if " " in (joined := "".join(words)) or not joined.isprintable():
        words = list(map(without_spaces, words))
    escaped = map(escaped_tag, tags, repeat(r"\s/"))
    return " ".join(map("/".join, zip(words, escaped, strict=True))) + "\n"


def column_lines(
    sentence: Sentence,
    tags: Sequence[str],
    confidences: Sequence[str],
    delimiter: str = "",
    with_glosses: bool = False,
) -> str:
    """Returns a row for each word. With a `delimiter`, they are fit to open in a spreadsheet."""
    escaped = map(escaped_tag, tags, repeat(r"\t\n\r"))
    words = map(str.strip, _one_line_each(sentence.words))
    columns: list[Iterable[str]] = [words, escaped, confidences]
    if with_glosses:
        columns.insert(2, _one_line_each(sentence.glosses or [NO_VALUE] * len(tags)))
    rows = list(zip(*columns, strict=True))
    if delimiter:
        return spreadsheet(rows, delimiter) + "\n"
    return "".join(map(_bare_row, rows)) + "\n"


def _bare_row(row: tuple[str, ...]) -> str:
    """A row is quoted only if it would otherwise be mistaken for a spreadsheet's."""
    text = "\t".join(row)
    if "'" in text or '"' in text:
        is_quoted = any(cell.startswith('"') and len(cell) > 1 for cell in row)
        if is_quoted or tuple(map(from_spreadsheet, row)) != row:
            return spreadsheet([row], "\t")
    return text + "\n"


def json_line(
    sentence: Sentence,
    tags: Sequence[str | int],
    confidences: Sequence[str],
    origins: Sequence[str] | None = None,
) -> str:
    row = {
        "id": sentence.name,
        "text": sentence.text.strip() or None,
        "tokens": sentence.words,
        "tags": tags,
        "confidence": list(map(float, confidences)),
        "tag_by": origins,
        "glosses": sentence.glosses,
        **{key: text or None for key, text in (sentence.notes or Notes())._asdict().items()},
    }
    given = {key: value for key, value in row.items() if value is not None}
    return json.dumps(given, ensure_ascii=False) + "\n"


def with_codes(sentence: Sentence, codes: Sequence[object]) -> Edit:
    """Returns an edit that puts each word's `Code=N` into MISC, in place of any earlier one."""
    if not sentence.rows:
        return {MISC: [f"{CODE_KEY}={code}" for code in codes]}
    return {MISC: list(map(_with_code, sentence.column(MISC), codes))}


def code_key(misc: str) -> str:
    """Returns the key under which a word with this MISC has its code."""
    value = misc_value(misc, CODE_KEY)
    return CODE_KEY if value == NO_VALUE or value.isdecimal() else SPARE_CODE_KEY


def _with_code(misc: str, code: object) -> str:
    return f"{CODE_KEY}={code}" if misc == NO_VALUE else _with_item(misc, code_key(misc), code)


def _with_item(misc: str, key: str, value: object) -> str:
    items = [] if misc == NO_VALUE else misc.split("|")
    others = [item for item in items if not item.startswith(f"{key}=")]
    return "|".join([*others, f"{key}={value}"])


def with_origins(sentence: Sentence, origins: Sequence[str]) -> Edit:
    """Returns an edit that says in MISC who gave each tag. An empty origin changes nothing."""
    column = sentence.column(MISC) or [NO_VALUE] * len(origins)
    pairs = zip(column, origins, strict=True)
    return {MISC: [_with_item(misc, ORIGIN_KEY, by) if by else misc for misc, by in pairs]}


def marked_guesses(sentence: Sentence) -> list[bool]:
    """Returns which of a sentence's tags an earlier `with_origins` marked as guesses."""
    column = sentence.column(MISC) or [NO_VALUE] * len(sentence.words)
    return [misc != NO_VALUE and misc_value(misc, ORIGIN_KEY) == GUESS for misc in column]


class ConlluWriter:
    """CoNLL-U with some columns replaced. Sentences read from CoNLL keep every other byte."""

    def __init__(self) -> None:
        self._sentences, self._separator = 0, ""
        self._further_titles: Sequence[str] = ()

    def write(self, sentence: Sentence, edit: Edit) -> str:
        separator, self._separator = self._separator + self._header(sentence), ""
        self._sentences += 1
        if not sentence.lines:
            return separator + _new_lines(sentence, self._sentences, edit)
        lines = list(sentence.lines)
        if self._sentences > 1:  # A byte-order mark may only open a file.
            lines[0] = lines[0].removeprefix("\ufeff")
        for (index, row), *values in zip(sentence.rows.items(), *edit.values(), strict=True):
            before, _, after = lines[index].partition("\t".join(row))
            cells = row.copy()
            for column, value in zip(edit, values, strict=True):
                cells[column] = value
            lines[index] = before + "\t".join(cells) + after
        # A file may end without its blank line, which the next file's first sentence needs.
        self._separator = "\n" * (bool(content(lines[-1])) + (lines[-1][-1] not in "\r\n"))
        return separator + "".join(lines)

    def _header(self, sentence: Sentence) -> str:
        """Returns the first line of CoNLL-U Plus, if it is due and the sentence lacks it."""
        titles = sentence.further_titles
        if self._sentences and titles != self._further_titles:
            raise MitagsError(
                f"{sentence.source} has other columns than the file before it, so one output "
                "cannot hold both. Give the files one at a time."
            )
        self._further_titles = titles
        header = plus_header([*TITLES, *titles]) if titles and not self._sentences else ""
        return "" if header in sentence.lines else header


def edit_conllu(edits: Iterable[tuple[Sentence, Edit]]) -> Iterator[str]:
    writer = ConlluWriter()
    return (writer.write(sentence, edit) for sentence, edit in edits)


def _new_lines(sentence: Sentence, number: int, edit: Edit) -> str:
    words, columns = _one_line_each(sentence.words), list[Iterable[str]](_BLANKS)
    columns[ID] = _NUMBERS if len(words) < len(_NUMBERS) else map(str, range(1, len(words) + 1))
    columns[FORM] = words
    for column, values in edit.items():
        columns[column] = values
    if sentence.text:
        text, columns[MISC] = _as_written(sentence, edit.get(MISC))
    else:
        text = " ".join(words)
    if sentence.glosses:
        columns[MISC] = map(_with_gloss, columns[MISC], sentence.glosses)
    notes = sentence.notes or Notes()
    labelled = {"speaker": notes.speaker, "translation": notes.translation}
    comments = "".join(f"# {key} = {' '.join(at.split())}\n" for key, at in labelled.items() if at)
    opening = ""
    if sentence.document is not None:
        name = "_".join(sentence.document.split())
        opening = f"# newdoc id = {name}\n" if name else "# newdoc\n"
    rows = "\n".join(map("\t".join, zip(*columns, strict=False)))
    (name,) = _one_line_each([sentence.name or str(number)])
    lines = f"{opening}# sent_id = {name}\n# text = {text}\n{comments}{rows}\n\n"
    return unicodedata.normalize("NFC", lines)


def _with_gloss(misc: str, gloss: str) -> str:
    """MISC has no way to escape its `|`."""
    value = " ".join(gloss.replace("|", "/").split())
    return misc if value in ("", NO_VALUE) else _with_item(misc, "Gloss", value)


def _as_written(sentence: Sentence, others: Sequence[str] | None) -> tuple[str, list[str]]:
    """Returns a raw sentence on one line, and each word's MISC: its spacing and `others`."""
    raw, words = sentence.text, sentence.words
    gaps, end = [], 0
    for word in sentence.written or words:
        start = raw.index(word, end)
        gaps.append(raw[end:start])
        end = start + len(word)
    before, *after = *gaps, raw[end:]
    misc = list(map(_spacing_after, after))
    for place, written in enumerate(sentence.written or ()):
        if written != words[place]:
            misc[place] = "|".join(filter(None, [misc[place], f"Written={_escaped(written)}"]))
    if before:
        misc[0] = "|".join(filter(None, [misc[0], f"SpacesBefore={_escaped(before)}"]))
    text = raw[len(before) : end]
    if not text.isprintable() or not text.isascii():
        text = "".join(map("".join, zip(words, [*map(_shown, after[:-1]), ""], strict=True)))
    if others is None:
        return text, [spacing or NO_VALUE for spacing in misc]
    return text, ["|".join(filter(None, items)) for items in zip(misc, others, strict=True)]


@lru_cache(maxsize=256)
def _spacing_after(gap: str) -> str:
    return {" ": "", "": "SpaceAfter=No"}.get(gap, f"SpacesAfter={_escaped(gap)}")


def _escaped(gap: str) -> str:
    return _UNPRINTABLE.sub(lambda at: _ESCAPES.get(at[0]) or f"\\u{ord(at[0]):04X}", gap)


@lru_cache(maxsize=256)
def _shown(gap: str) -> str:
    """In `# text`, a line break or anything invisible between two words is one space."""
    return " " if gap.strip(f" \t{NO_BREAK_SPACES}\u3000") else gap
