"""Which format a file has, going by its first lines."""

import logging
import re
from collections.abc import Iterable
from typing import NamedTuple

from mitags.errors import MitagsError
from mitags.formats import brackets, conll, foreign, plain
from mitags.formats.columns import is_tag_like
from mitags.formats.files import content, split_at_spaces
from mitags.formats.layouts import Table
from mitags.formats.pipes import to_last_blank_line

logger = logging.getLogger(__name__)

_HEAD_LINES, _HEAD_CHARACTERS = 200, 2**16
_JUDGED_CHARACTERS = 2_000  # of each line
_OTHER_JOINERS = "|\\"
_FIRST_UNSPACED_LETTER = "\u0e01"  # Thai's; text below it is spared some imports
_ID_AND_TEXT = re.compile(r"[^\t]{0,30}\d[^\t]{0,10}\t.* ")
_STUCK_PUNCTUATION = re.compile(r"\w{3}[.,!?;:।،؟]$")


class Guess(NamedTuple):
    format: str
    is_sure: bool = True


def head_of(lines: Iterable[str]) -> list[str]:
    """Enough lines to show a format, not counting comments and markup. Long ones are cut short."""
    head, counted, characters = [], 0, 0
    for line in lines:
        if len(line) > _JUDGED_CHARACTERS:
            line = line[:_JUDGED_CHARACTERS].rsplit(" ", 1)[0]
        head.append(line)
        if content(line)[:1] not in ("", "#", "<"):
            counted += 1
            characters += len(line)
        if counted >= _HEAD_LINES or characters >= _HEAD_CHARACTERS or len(head) >= 50_000:
            break
    return head


def sample_of(head: list[str]) -> list[str]:
    return list(filter(None, map(content, head)))


def shows_its_format(head: list[str]) -> bool:
    """Whether a pipe's first lines will do, or may be only the start of a sentence."""
    sample = sample_of(head)
    if all(line[0] == "#" or line[0] + line[-1] == "<>" for line in sample):
        return False
    if brackets.may_become_brackets(sample):
        return False
    return to_last_blank_line(head) > 1 or Table(head).verdict() != "columns"


def guess_format(head: list[str], source: str, is_raw: bool = False) -> Guess:
    """A file of some other kind is refused. So is one that could be two things, unless `is_raw`."""
    sample = sample_of(head)
    if conll.looks_like_conll(sample):
        return Guess("conllu")
    if brackets.looks_like_brackets(sample):
        return Guess("brackets")
    foreign.refuse_other_text(sample, source)
    verdict = Table(head).verdict()
    if verdict != "columns":
        foreign.refuse_markup(sample, source)
    tokens = split_at_spaces(" ".join(sample))
    joined = {name: _joined(tokens, joiner) for name, joiner in plain.JOINERS.items()}
    format = max(joined, key=joined.__getitem__)
    is_sure, share = joined[format]
    if is_sure or (verdict != "columns" and share > (0.6 if format == "slash" else 0.95)):
        return Guess(format, is_sure)
    if verdict == "columns":
        return Guess("columns")
    if not is_raw:
        _refuse_the_unclear(verdict, tokens, source)
    return Guess("text")


def _joined(tokens: list[str], joiner: str) -> tuple[bool, float]:
    """Whether the tokens are surely words joined to tags, and the share that could be."""
    tags = [tag for word, tag in (plain.cut(token, joiner) for token in tokens) if word and tag]
    share = len(tags) / max(1, len(tokens))
    marked = sum(
        is_tag_like(tag) or (len(tag) < 4 and not any(map(str.isalpha, tag))) for tag in tags
    )
    do_repeat = share > 0.95 and 2 * len(set(tags)) <= len(tags)
    return share > 0.6 and (marked >= 0.8 * len(tags) or do_repeat), share


def _refuse_the_unclear(verdict: str, tokens: list[str], source: str) -> None:
    as_text = "`format='text'` takes each whole line as a sentence."
    if verdict == "maybe":
        raise MitagsError(
            f"{source} could be columns, with one word a line, or short sentences. "
            f"`format='columns'` reads the first, and {as_text}"
        )
    if verdict == "sentences":
        raise MitagsError(
            f"{source} looks like a table with sentences in its cells. If each line is an id, a "
            "tab and a sentence, read it with `tokenize=True` `lines=True` `ids=True`. "
            f"Otherwise cut out the column of text; {as_text}"
        )
    for joiner in _OTHER_JOINERS:
        if len(tokens) > 2 and _joined(tokens, joiner)[0]:
            raise MitagsError(
                f"{source} looks like word{joiner}TAG, which mitags does not read. "
                f"Change it to word/TAG; {as_text}"
            )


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


def warn_of_tabs(head: list[str], source: str, reads_ids: bool) -> None:
    """For raw text, in which a tab is only spacing, except after an id."""
    sample = sample_of(head)
    most = max(1, len(sample) / 2)
    if reads_ids and sum(line.count("\t") > 1 for line in sample) > most:
        logger.warning("%s has over two columns, and all but the first are read as text.", source)
    if not reads_ids and sum(bool(_ID_AND_TEXT.match(line)) for line in sample) > most:
        logger.warning("The lines of %s seem to start with ids. Try `ids=True`.", source)
