"""Sheets of questions. Each row holds its own sentence, so the answers need no other file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from mitags.corpus.sentence import NO_VALUE
from mitags.escaping import spreadsheet
from mitags.teaching.questions import Question

Row: TypeAlias = dict[str, str | int]

# These are a sheet's columns, in order. Those that no row fills are left out, but for `_ALWAYS`.
_COLUMNS = (
    *("lesson", "sentence", "position", "reference", "before", "word", "after"),
    *("gloss", "glosses", "translation", "your tag", "suggestion", "answer"),
)
_ALWAYS = ("before", "word", "after", "answer")
_ASKED = ("sentence", "position", "suggestion")
_REACH = 60  # A question shows this many words each way.
# Spaces part the words in a cell, so one inside a word is written as a no-break space. A word's own
# no-break space is told from that by an invisible word joiner.
_INNER_SPACE, _OWN_NO_BREAK_SPACE = "\u00a0", "\u00a0\u2060"
_SPACING = re.compile(r"[^\S\u2007\u202f]")  # The other two no-break spaces can stay as they are.
# What a spreadsheet would turn into a number, a date or a truth value, and save in another form.
# An apostrophe keeps it text. Text that only looks guarded gets one too.
_CONVERTED = re.compile(
    r"'*(?![1-9][0-9]{0,10}$|0$)"
    r"([-+($€£]*[.,]?\d[\d\s.,:/%()$€£e+-]*([ap]m)?|true|false|#n/a"
    r"|(\d+[ /-])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?(3)|[ /-]?\d)[\d ,/-]*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[list[str | int]]

    @classmethod
    def of(cls, rows: Sequence[Row], needed: Iterable[str] = ()) -> Self:
        filled = {title for row in rows for title, cell in row.items() if cell != ""}
        header = [title for title in _COLUMNS if title in {*filled, *_ALWAYS, *needed}]
        return cls(header, [[row.get(title, "") for title in header] for row in rows])

    @classmethod
    def asking(cls, questions: Sequence[Question], answers: Sequence[str] = ()) -> Self:
        rows = list(map(_question_row, questions))
        for row, answer in zip(rows, answers, strict=False):
            row["answer"] = answer
        return cls.of(rows, _ASKED)

    def text(self, separator: str = "\t") -> str:
        rows = (
            [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows
        )
        return spreadsheet([self.header, *rows], separator)


def _question_row(question: Question) -> Row:
    position, glosses = question.position, question.glosses
    # A taught sentence stays whole, so that the answer corrects that very sentence.
    reach = len(question.words) if question.your_tag else _REACH
    start, end = max(0, position - reach), position + 1 + reach
    return token_cells(question.words[start:end], position - start, glosses[start:end]) | {
        "sentence": "" if question.sentence is None else question.sentence + 1,
        "position": position + 1,
        "reference": question.reference,
        "gloss": glosses[position] if glosses and glosses[position] != NO_VALUE else "",
        "translation": " ".join(question.translation.split()),
        "your tag": question.your_tag,
        "suggestion": question.suggestion,
    }


def token_cells(words: Sequence[str], position: int, glosses: Sequence[str]) -> Row:
    return {
        "before": _joined(words[:position]),
        "word": words[position].replace(_INNER_SPACE, _OWN_NO_BREAK_SPACE),
        "after": _joined(words[position + 1 :]),
        "glosses": _joined(glosses) if set(glosses) - {NO_VALUE} else "",
    }


def _joined(words: Iterable[str]) -> str:
    marked = (word.replace(_INNER_SPACE, _OWN_NO_BREAK_SPACE) for word in words)
    return " ".join(_SPACING.sub(_INNER_SPACE, word) for word in marked)


def words_in(cell: str) -> list[str]:
    spaced = (word.replace(_INNER_SPACE, " ") for word in cell.split(" ") if word)
    return [word.replace(" \u2060", _INNER_SPACE) for word in spaced]


def guarded(text: str) -> str:
    return f"'{text}" if _CONVERTED.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _CONVERTED.fullmatch(cell, 1) else cell
