"""Toolbox's interlinear text: records of bundles, in which lines of labels stand under a text."""

import codecs
import logging
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from mitags.corpus.sentence import Notes, Sentence
from mitags.errors import MitagsError
from mitags.escaping import escaped_tag, unescaped_tags
from mitags.formats.choices import ReadingChoice
from mitags.formats.field import alignment
from mitags.formats.field.alignment import Cell, cells_of
from mitags.formats.field.document import Tag, Token, make_sentence, one_line, unclear
from mitags.formats.field.markers import Field, read_fields, values_by_marker
from mitags.formats.field.morphemes import Morpheme, affix_tags, word_gloss, word_tag
from mitags.formats.field.names import ADDED, Role, matching, role_of
from mitags.formats.field.utterances import labelled_cell, tag_of_cell
from mitags.formats.files import lines_of, text_name

logger = logging.getLogger(__name__)

_ROLES_AFTER_A_BUNDLE = ("translation", "note", "reference", "speaker", "time")


class _Bundle(NamedTuple):
    cells: list[Cell]  # These are the text's.
    below: dict[str, list[Cell]]  # Each further line has its cells under its marker.
    last_line: int


class _Record(NamedTuple):
    bundles: list[_Bundle]
    notes: Notes
    line: int
    document: str | None


class Toolbox:
    def __init__(self, text: str, source: str, choice: ReadingChoice) -> None:
        self._lines, self._source, self._choice = lines_of(text), source, choice
        fields = read_fields(self._lines)
        self._values = values_by_marker(fields)
        self._text = self._named("tier") or self._marker("text") or self._marker("word")
        if not self._text:
            remedy = "Name the marker of the text with `tier`."
            raise unclear(source, "has no \\tx or the like", self._values, remedy)
        self._tag = self._named("tag_tier") or self._marker("tag")
        self._gloss = self._named("gloss_tier") or self._marker("gloss")
        self._morpheme = self._marker("morpheme")
        records = list(self._records(fields))
        self._bundles = [bundle for record in records for bundle in record.bundles]
        self._known = {marker: self._whole_values(marker) for marker in (self._tag, self._gloss)}
        self._unaligned: list[int] = []
        tagged = [self._morphemes(bundle, self._tag) for bundle in self._bundles]
        self._of_affixes = affix_tags(chain.from_iterable(tagged))
        self._tokens = list(map(self._tokens_of, self._bundles, tagged))  # [bundle, cell, token]
        self.sentences = list(self._sentences(records))
        used = {"text": self._text, "tags": self._tag, "glosses": self._gloss}
        listed = ", ".join(f"{what} in \\{marker}" for what, marker in used.items() if marker)
        self.description = f"Toolbox, with {listed}"
        if self._unaligned:
            logger.warning(
                "%s has %d lines that do not line up with their text, the first above line %d. "
                "Their tags or glosses are left out.",
                *(source, len(self._unaligned), self._unaligned[0] + 1),
            )

    def _named(self, option: str) -> str:
        """Returns the marker that the user named, or ""."""
        if not (given := getattr(self._choice, option)):
            return ""
        if found := matching(given.removeprefix("\\"), self._values):
            return found[0]
        remedy = f"Name one of them with `{option}`."
        raise unclear(self._source, f"has no marker {given!r}", self._values, remedy)

    def _marker(self, role: Role) -> str:
        """Returns the fullest marker with that role, or ""."""
        markers = [marker for marker in self._values if role_of(marker) == role]
        filled = {marker: sum(map(bool, self._values[marker])) for marker in markers}
        # The first one wins over another that is about as full, as a second language's is.
        most = max(filled.values(), default=0)
        markers = [marker for marker in markers if filled[marker] > most / 2]
        usual = [marker for marker in markers if marker in ("tx", "ps", "ge", "mb")]
        return next(iter(usual + markers), "")

    def _opener(self) -> str:
        """Returns what starts a sentence: `\\ref`, another above the text, or its own."""
        if "ref" in self._values:
            return "ref"
        markers = list(self._values)
        above = markers[: markers.index(self._text)] if "lx" not in markers else []
        above.sort(key=lambda marker: role_of(marker) != "reference")
        # A marker that is rarer than the translations starts a whole text.
        least = max(2, len(self._values.get(self._marker("translation"), ())))
        return next((marker for marker in above if len(self._values[marker]) >= least), self._text)

    def _records(self, fields: list[Field]) -> Iterator[_Record]:
        opener = self._opener()
        groups: list[list[Field]] = [[]]
        for field in fields:
            if field.marker == opener or field.marker == "id":
                groups.append([])
            groups[-1].append(field)
        of_speaker, of_translation = self._marker("speaker"), self._marker("translation")
        document: str | None = text_name(self._source)
        for group in filter(None, groups):
            first, values = group[0], values_by_marker(group)
            if first.marker == "id" and opener != "id":
                document = first.text or document
            if bundles := list(self._bundles_in(group)):
                # A record that lacks the usual translation may have one in another language.
                others = [marker for marker in values if role_of(marker) == "translation"]
                texts = (one_line(" ".join(values.get(at, []))) for at in [of_translation, *others])
                has_reference = first.marker == opener and opener != self._text
                notes = Notes(
                    reference=first.text if has_reference else "",
                    speaker=values.get(of_speaker, [""])[0],
                    translation=next(filter(None, texts), ""),
                )
                yield _Record(bundles, notes, first.line, document)
                document = None

    def _bundles_in(self, record: list[Field]) -> Iterator[_Bundle]:
        starts = [at for at, field in enumerate(record) if field.marker == self._text]
        wanted = (self._tag, self._gloss, self._morpheme)
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            text, *others = record[start:end]
            # The lines under one long text may have been wrapped on their own.
            lines: dict[str, list[str]] = {marker: [] for marker in wanted}
            for field in others:
                if field.marker in wanted:
                    lines[field.marker] += field.lines
            below = {marker: cells_of(" ".join(lines[marker])) for marker in wanted}
            if cells := cells_of(" ".join(text.lines)):
                yield _Bundle(cells, below, _last_line(text, others))

    def _whole_values(self, marker: str) -> set[str]:
        """Returns the values in the lines that have one for each morpheme."""
        return {
            cell.text
            for bundle in self._bundles
            if len(bundle.below[marker]) == len(bundle.below[self._morpheme])
            for cell in bundle.below[marker]
        }

    def _morphemes(self, bundle: _Bundle, marker: str) -> list[list[Morpheme]]:
        """Returns the morphemes of each cell of the text, with that line's values for labels."""
        words, forms, labels = bundle.cells, bundle.below[self._morpheme], bundle.below[marker]
        if len(labels) < len(forms):
            labels = alignment.unfused(labels, self._known[marker])
        if (found := alignment.morphemes_under(words, forms, labels)) is None:
            self._unaligned.append(bundle.last_line)
        return found or [[] for _ in words]

    def _tokens_of(self, bundle: _Bundle, tagged: list[list[Morpheme]]) -> list[list[Token]]:
        tags = unescaped_tags([word_tag(word, self._of_affixes) for word in tagged])
        glosses = map(word_gloss, self._morphemes(bundle, self._gloss))
        return [
            labelled_cell(cell.text, tag, gloss, self._choice.tokenizer)
            for cell, tag, gloss in zip(bundle.cells, tags, glosses, strict=True)
        ]

    def _sentences(self, records: list[_Record]) -> Iterator[Sentence]:
        bundles = iter(self._tokens)
        for record in records:
            cells = chain.from_iterable(islice(bundles, len(record.bundles)))
            tokens = list(chain.from_iterable(cells))
            sentence = make_sentence(tokens, record.notes, self._source, record.line)
            sentence.document = record.document
            yield sentence

    def with_tags(self, tags: Sequence[Sequence[Tag]], encoding: str) -> bytes:
        """Each bundle gets a line of tags, and one of their origins if any is a person's."""
        names = chain([ADDED], (f"{ADDED}{number}" for number in count(2)))
        marker = next(name for name in names if name not in self._values)
        lines, measure = self._lines.copy(), self._measure(encoding)
        ending = lines[0].removeprefix(lines[0].rstrip("\r\n")) or "\n"
        rest = chain.from_iterable(tags)
        for bundle, cells in zip(self._bundles, self._tokens, strict=True):
            chosen = [tag_of_cell(tokens, rest) for tokens in cells]
            added = {marker: [escaped_tag(tag.name) for tag in chosen]}
            if not all(tag.is_guess for tag in chosen):
                added[f"{marker}_by"] = [tag.origin for tag in chosen]
            old = lines[bundle.last_line - 1]
            body = old.rstrip("\r\n")
            new = (f"\\{at} {alignment.lined_up(added[at], bundle.cells, measure)}" for at in added)
            lines[bundle.last_line - 1] = ending.join([body, *new]) + old[len(body) :]
        try:
            return "".join(lines).encode(encoding)
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            problem = f"A tag holds {letters!r}, and {self._source} is in {encoding}, which cannot."
            raise MitagsError(f"{problem} Give that tag another name.") from None

    def _measure(self, encoding: str) -> int:
        """Returns which of `MEASURES` the file lines its cells up by. Toolbox's own is bytes."""
        agreements = [0] * len(alignment.MEASURES)
        for bundle in self._bundles:
            for measure in range(len(agreements)):
                starts = {cell.starts[measure] for cell in bundle.cells}
                lower = chain.from_iterable(bundle.below.values())
                agreements[measure] += sum(cell.starts[measure] in starts for cell in lower)
        is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
        return agreements.index(max(agreements)) if is_utf8 else alignment.MEASURES.index(len)


def _last_line(text: Field, others: list[Field]) -> int:
    """Returns where a bundle ends: above a blank line, or above what is about the whole record."""
    last = text
    for field in others:
        if not last.lines[-1].strip() or role_of(field.marker) in _ROLES_AFTER_A_BUNDLE:
            break
        last = field
    return last.line + max((at for at, line in enumerate(last.lines) if line.strip()), default=0)
