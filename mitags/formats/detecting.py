"""Which format a file has, going by its first lines."""

import logging
import re
from collections import Counter
from collections.abc import Iterable

from mitags.errors import MitagsError
from mitags.formats import brackets, conll, foreign, json_lines, plain
from mitags.formats.column_signs import verdict_on
from mitags.formats.files import content, sample_of, split_at_spaces
from mitags.formats.layouts import share
from mitags.formats.pipes import to_last_blank_line
from mitags.formats.tables import HEAD_LINES, Table
from mitags.formats.titles import WORD_COLUMNS, is_common_tag, looks_like_tag

logger = logging.getLogger(__name__)

_HEAD_CHARACTERS = 2**16
_MAX_HEAD_LINES = 50_000  # Blank lines, comments and markup count only towards this.
_MAX_LINE_CHARACTERS = 2_000
_AS_TEXT = "`format='text'` takes each whole line as a sentence."
_FIRST_UNSPACED_LETTER = "\u0e01"  # Text below Thai is spared some imports.
_ID_AND_TEXT = re.compile(r"[^\t]{0,30}\d[^\t]{0,10}\t.* ")
_STUCK_PUNCTUATION = re.compile(r"\w{3}[.,!?;:।،؟]$")


def head_of(lines: Iterable[str]) -> list[str]:
    """Returns enough lines to show a format. Long ones are cut short."""
    head, counted, characters = [], 0, 0
    for line in lines:
        if len(line) > _MAX_LINE_CHARACTERS:
            line = line[:_MAX_LINE_CHARACTERS].rsplit(" ", 1)[0]
        head.append(line)
        if content(line)[:1] not in ("", "#", "<"):
            counted += 1
            characters += len(line)
        if counted >= HEAD_LINES or characters >= _HEAD_CHARACTERS or len(head) >= _MAX_HEAD_LINES:
            break
    return head


def shows_its_format(head: list[str]) -> bool:
    """Returns whether a pipe's first lines will do, or more are needed to tell their format."""
    sample = sample_of(head)
    is_preamble = all(line[0] == "#" or line[0] + line[-1] == "<>" for line in sample)
    if is_preamble or brackets.may_become_brackets(sample):
        return False
    parts = [re.split(r"[/_|\\]", token) for token in " ".join(sample).split()]
    are_unclear = all(len(token) > 1 and not is_common_tag(token[-1]) for token in parts)
    if len(sample) == 1 and len(parts) < 4 and are_unclear:
        return False  # `AC/DC` is a line of text too.
    return to_last_blank_line(head) > 1 or verdict_on(Table(head, "", WORD_COLUMNS)) != "columns"


def guess_format(head: list[str], source: str, is_raw: bool = False) -> str:
    """Returns a file's format. One that could be two things is refused, or is text if `is_raw`."""
    sample = sample_of(head)
    if conll.looks_like_conll(sample):
        return "conllu"
    if brackets.looks_like_brackets(sample):
        return "brackets"
    if json_lines.looks_like_json_lines(sample):
        return "jsonl"
    foreign.refuse_other_text(sample, source)
    table = Table(head, source, WORD_COLUMNS)
    verdict = verdict_on(table)
    if verdict != "columns":
        foreign.refuse_markup(sample, source)
    if joined := _joined_format(sample, source, verdict == "columns", is_raw):
        return joined
    if verdict == "maybe" and not is_raw:
        remedy = f"`format='columns'` reads a word a line, and {_AS_TEXT}"
        raise table.unclear("could be columns or short sentences", remedy)
    if verdict == "sentences" and not is_raw:
        remedy = f"Name the `text_column`, or say `tokenize=True` `ids=True` for ids; {_AS_TEXT}"
        raise table.unclear("looks like a table with sentences in its cells", remedy)
    return "columns" if verdict == "columns" else "text"


def _joined_format(sample: list[str], source: str, is_table: bool, is_raw: bool) -> str | None:
    """Returns `slash` or `underscore` if words are joined to their tags, and refuses other ways."""
    every_token = split_at_spaces(" ".join(sample))
    tokens = [token for token in every_token if any(map(str.isalnum, token))]
    for format, joiner in (*plain.JOINERS.items(), (None, "|"), (None, "\\")):
        pairs = [pair for token in tokens if all(pair := plain.cut(token, joiner))]
        words, tags = [word for word, _ in pairs], [tag for _, tag in pairs]
        are_all = len(pairs) > 0.95 * len(tokens)
        are_most = len(pairs) > 0.6 * len(tokens) and not is_table
        are_marked = share(_could_be_tag if len(every_token) > 1 else is_common_tag, tags) >= 0.8
        do_repeat = 2 * len(set(tags)) <= len(tags)
        are_slashed = joiner == "/" and len(tags) > 1 and not is_raw
        if not ((are_all and (do_repeat or are_slashed)) or (are_marked and (are_all or are_most))):
            continue
        inner = Counter(mark for word in words for mark in "/_|\\" if mark in word[1:-1])
        is_another = max(inner.values(), default=0) > 0.9 * len(words)
        has_parts = len(words) > 2 and (2 * inner[joiner] > len(words) or is_another)
        if format and not has_parts:
            return format
        if not is_raw:
            shape = "words with several parts" if has_parts else f"word{joiner}TAG"
            raise MitagsError(
                f"{source} looks like {shape}, as in {joiner.join(pairs[0])}. Change it to "
                f"word/TAG. `format='slash'` cuts at the last slash, and {_AS_TEXT}"
            )
    return None


def _could_be_tag(tag: str) -> bool:
    return looks_like_tag(tag) or (len(tag) < 5 and not any(map(str.isalpha, tag)))


def warn_if_raw(sample: list[str], source: str) -> None:
    tokens = " ".join(sample).split()
    stuck = sum(bool(_STUCK_PUNCTUATION.search(token[-4:])) for token in tokens)
    if stuck > max(1, 0.03 * len(tokens)):
        problem = "looks untokenised, with punctuation stuck to its words"
    elif _is_unspaced(tokens[:200]):
        problem = "has no spaces between its words, and needs segmenting"
    else:
        return
    logger.warning("%s %s. Try `tokenize=True`.", source, problem)


def _is_unspaced(tokens: list[str]) -> bool:
    text = " ".join(tokens)
    if len(text) < 6 * len(tokens) or max(text, default="") < _FIRST_UNSPACED_LETTER:
        return False
    from mitags.formats.raw.words import needs_segmenting

    return bool(needs_segmenting(text))


def check_tabs(head: list[str], source: str, reads_ids: bool) -> None:
    """Refuses raw text whose ids or further columns would become words."""
    sample = sample_of(head)
    most = max(1, len(sample) / 2)
    if reads_ids and sum(line.count("\t") > 1 for line in sample) > most:
        raise MitagsError(f"{source} has over two columns. Name the `text_column`; {_AS_TEXT}")
    if not reads_ids and sum(bool(_ID_AND_TEXT.match(line)) for line in sample) > most:
        raise MitagsError(f"The lines of {source} start with ids. Say `ids=True`; {_AS_TEXT}")
