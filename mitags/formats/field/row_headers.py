"""The header and the rows of a table of sentences, and whether a file is one."""

import re
from collections import Counter

from mitags.corpus.sentence import malformed
from mitags.errors import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.conll import looks_like_conll
from mitags.formats.field.names import matching, role_of
from mitags.formats.tables import HEAD_LINES, MAX_TITLE_ROWS, TAB, Row, Table
from mitags.formats.titles import WORD_TITLES, bare_title

_MAX_CELLS = 50_000_000
_TIME = re.compile(r"\d{1,12}(:\d\d){0,3}([.,]\d{1,6})?")
_TEXT_TITLES = ("primary text", "text", "transcription", "utterance", "sentence", "tx", "orth")


def is_text_title(title: str) -> bool:
    return bare_title(title.partition("@")[0]) in _TEXT_TITLES


def speaker_of(title: str) -> str:
    return title.partition("@")[2]


def has_sentences_in_rows(head: list[str], source: str, choice: ReadingChoice) -> bool:
    """Returns whether a file's first lines are such a table, or the user has said that they are."""
    lines = [line.strip() for line in head[choice.skip_rows :] if line.strip()]
    # Prose has a space after its commas, and a header has none.
    is_divided = any(re.search(r"\t|[,;]\S", line) for line in lines[:MAX_TITLE_ROWS])
    if not (is_divided or choice.text_column) or looks_like_conll(lines):
        return False
    rows = _read(head, source, choice.skip_rows)
    if _is_elan_export(rows):
        return True
    top = _header_at(rows, choice)
    header = rows[top].cells if rows else []
    below = [row.cells for row in rows[top + 1 :]]
    divided = [row for row in below if len(row) > 1]
    if choice.text_column:
        has_phrases = 5 * sum(" " in "".join(row) for row in divided) > len(below)
        is_table = has_phrases and 2 * len(divided) > len(below)
        return is_table or bool(matching(choice.text_column, header))
    titled = [at for at, title in enumerate(header) if is_text_title(title)]
    if not titled or any(bare_title(title) in WORD_TITLES for title in header):
        return False
    texts = [row[at] for row in below for at in titled if row[at:] and row[at]]
    is_even = sum(len(row) <= len(header) for row in divided) > 0.8 * len(below)
    is_prose = bool(re.search(r"[,;] ", head[rows[top].line - 1]))
    return is_even and not is_prose and 4 * sum(" " in text for text in texts) > len(texts)


def titled_rows(
    lines: list[str], source: str, choice: ReadingChoice
) -> tuple[list[str], list[Row]]:
    """Returns the header, and the rows under it with a cell for each of its titles."""
    rows = _read(lines, source, choice.skip_rows)
    if not rows:
        raise MitagsError(f"{source} has no rows. Give a table with a sentence in each.")
    if _is_elan_export(rows[:HEAD_LINES]):
        return _by_tier(rows, source)
    top = _header_at(rows, choice)
    header, below = rows[top].cells, rows[top + 1 :]
    if (choice.text_column or "").isdecimal() and not _is_surely_header(header):
        width = max(len(row.cells) for row in rows)
        header, below = [str(number + 1) for number in range(width)], rows
    _check_size(len(header), len(below), source)
    for line, cells, _ in below:
        if any(cells[len(header) :]):
            problem = "this row has more cells than the header. Quote one that holds the separator."
            raise malformed(source, line, problem)
        cells += [""] * (len(header) - len(cells))
    return header, below


def _read(lines: list[str], source: str, skip_rows: int | None) -> list[Row]:
    """The separator is the one that the most lines have equally often, outside quotes."""
    head = [re.sub(r'"[^"]*"', "", line) for line in lines[skip_rows:][:HEAD_LINES]]
    counts = {mark: Counter(line.count(mark) for line in head if mark in line) for mark in "\t;,"}
    separator = max(counts, key=lambda mark: max(counts[mark].values(), default=0))
    first = next((line for line in head if any(mark in line for mark in counts)), "")
    if TAB in first or not re.search(rf"{separator}(\S|$)", "".join(head)):
        separator = TAB
    table = Table(
        lines[:HEAD_LINES], source, {}, skip_rows or 0, separator=separator, has_sentences=True
    )
    return [row for row in table.read(lines) if row.kind == "data"]


def _header_at(rows: list[Row], choice: ReadingChoice) -> int:
    """Returns the first row that has several cells, or that is only the text's title."""
    given = choice.text_column or choice.tier
    for at, (_, cells, _) in enumerate(rows[:MAX_TITLE_ROWS]):
        if sum(map(bool, cells)) > 1 or (given and matching(given, cells)):
            return at
    return 0


def _is_surely_header(cells: list[str]) -> bool:
    is_titled = any(" " not in cell and role_of(cell) != "unknown" for cell in cells)
    return is_titled and not re.search(r"\d$", cells[0])


def _check_size(columns: int, rows: int, source: str) -> None:
    if columns > 1000 or columns * rows > _MAX_CELLS:
        raise MitagsError(
            f"{source} is over the limit of 1,000 columns or {_MAX_CELLS:,} cells. Split it."
        )


def _is_elan_export(rows: list[Row]) -> bool:
    """Each row is a tier, perhaps a speaker, two or more times and an annotation."""
    for _, cells, _ in rows:
        times = cells[2:4] if len(cells) > 4 else cells[1:3]
        if len(cells) < 4 or _TIME.fullmatch(cells[0]) or not all(map(_TIME.fullmatch, times)):
            return False
    phrases = Counter(cells[0] for _, cells, _ in rows if " " in cells[-1])
    annotations = Counter(cells[0] for _, cells, _ in rows)
    are_tiers = len(annotations) < len(rows) or all(map(speaker_of, annotations))
    return are_tiers and any(2 * phrases[tier] > annotations[tier] for tier in phrases)


def _by_tier(rows: list[Row], source: str) -> tuple[list[str], list[Row]]:
    """Returns ELAN's export with a column for each tier, and a row for each stretch of time."""
    stretches: dict[tuple[tuple[float, ...], str], tuple[int, dict[str, str]]] = {}
    for line, (tier, *middle), _ in rows:
        value = middle.pop() if middle else ""
        speaker = next((cell for cell in middle[:1] if not _TIME.fullmatch(cell)), "")
        speaker = speaker or speaker_of(tier)
        times = tuple(map(_seconds, filter(_TIME.fullmatch, middle)))
        if not times:
            raise malformed(source, line, "this row has no times. Export the file again.")
        _, cells = stretches.setdefault((times, speaker), (line, {"speaker": speaker}))
        cells[tier] = value
    header = [*dict.fromkeys(row.cells[0] for row in rows), "speaker"]
    _check_size(len(header), len(stretches), source)
    in_order = (stretches[key] for key in sorted(stretches))
    return header, [
        Row(line, [cells.get(title, "") for title in header], "data") for line, cells in in_order
    ]


def _seconds(time: str) -> float:
    parts = time.replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))
