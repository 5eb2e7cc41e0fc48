"""JSON Lines: a sentence on each line, as an object with its `tokens` and perhaps their tags."""

import json
import re
from collections.abc import Iterable, Iterator

from mitags.corpus.given import WORD_KEYS, sentence_of_row
from mitags.corpus.sentence import Sentence, malformed
from mitags.errors import MitagsError
from mitags.formats.files import content

_LIST_OF_WORDS = re.compile(rf'"({"|".join(WORD_KEYS)})"\s*:\s*\[')
_HALF_A_CHARACTER = re.compile("[\0\ud800-\udfff]")


def looks_like_json_lines(sample: list[str]) -> bool:
    return any(line[0] == "{" and _LIST_OF_WORDS.search(line) for line in sample[:20])


def read_rows(lines: Iterable[str], source: str, first_line: int = 1) -> Iterator[tuple[int, dict]]:
    """Yields each object after the number of its line."""
    for number, line in enumerate(lines, first_line):
        if text := content(line):
            try:
                row = json.loads(text)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                problem = 'this is not one whole object, such as {"tokens": ["a", "b"]}. Mend it.'
                raise malformed(source, number, problem)
            yield number, row


def read_json_lines(
    lines: Iterable[str],
    source: str,
    tag_key: str = "",
    keeps_empty: bool = False,
    first_line: int = 1,
) -> Iterator[Sentence]:
    """Yields the sentences. Without a `tag_key`, the tags are under the first usual key."""
    for number, row in read_rows(lines, source, first_line):
        try:
            sentence = sentence_of_row(row, tag_key=tag_key)
        except MitagsError as error:
            raise malformed(source, number, str(error)) from None
        sentence.source, sentence.line = source, number
        name = row.get("id", row.get("sent_id"))
        sentence.name = None if name is None else str(name)
        texts = [*sentence.words, *(sentence.tags or ()), sentence.name or ""]
        texts += [*(sentence.glosses or ()), *(sentence.notes or ())]
        if _HALF_A_CHARACTER.search("".join(texts)):
            raise malformed(source, number, "an escape such as \\ud800 is no character. Mend it.")
        if sentence.words or keeps_empty:
            yield sentence
