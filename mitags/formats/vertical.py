"""The vertical files of concordancers, such as CWB and NoSketch Engine: a word on each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.sax.saxutils import escape

from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.escaping import escaped_tag
from mitags.formats.files import text_name

_SENTENCE_ID = re.compile(r"(?m)^\ufeff?#\s*sent_id\s*=(.*)")
_NEW_TEXT = re.compile(r"(?m)^\ufeff?#\s*newdoc\b(?:\s+id\s*=(.*))?")
_BREAK = re.compile(r"[\t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


class VerticalWriter:
    """Rows of word, tag, gloss and origin, inside `<s>` and `<text>`. Text ids never repeat."""

    def __init__(self) -> None:
        self._source: str | None = None
        self._sentences = 0
        self._text_ids: dict[str, int] = {}

    def write(self, sentence: Sentence, tags: Sequence[str], origins: Sequence[str]) -> str:
        self._sentences += 1
        comments = "".join(sentence.lines)
        named = _SENTENCE_ID.search(comments)
        name = sentence.name or (named and named[1].strip()) or str(self._sentences)
        notes = sentence.notes._asdict() if sentence.notes else {}
        notes.pop("reference", None)
        glosses = sentence.glosses or [NO_VALUE] * len(tags)
        escaped = (escaped_tag(tag, r"\t\n\r") for tag in tags)
        rows = zip(sentence.words, escaped, glosses, origins, strict=True)
        return "".join(
            [
                *self._text_opening(sentence, comments),
                _element("s", {"id": name, **notes}.items()),
                *("\t".join(map(_cell, row)) + "\n" for row in rows),
                "</s>\n",
            ]
        )

    def close(self) -> str:
        return "" if self._source is None else "</text>\n"

    def _text_opening(self, sentence: Sentence, comments: str) -> Iterator[str]:
        declared = _NEW_TEXT.search(comments)
        if declared or sentence.document is not None or sentence.source != self._source:
            yield self.close()
            self._source = sentence.source
            name = sentence.document or (declared and (declared[1] or "").strip())
            name = name or text_name(sentence.source) or "text"
            self._text_ids[name] = times = self._text_ids.get(name, 0) + 1
            yield _element("text", [("id", name if times == 1 else f"{name}~{times}")])


def _cell(text: str) -> str:
    return escape(_BREAK.sub(" ", text).strip() or NO_VALUE)


def _element(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    quoted = ((key, _cell(text).replace('"', "&quot;")) for key, text in attributes if text)
    return "<" + " ".join([name, *(f'{key}="{text}"' for key, text in quoted)]) + ">\n"
