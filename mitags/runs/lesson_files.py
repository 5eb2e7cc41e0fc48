"""Reading the files that `teach` is given. Their tags come back as they are written."""

import logging
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import or_
from pathlib import Path
from typing import TypeVar

from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.errors import MitagsError
from mitags.formats.conll import XPOS
from mitags.formats.files import PathLike, read_lines, source_name
from mitags.formats.foreign import is_sheet
from mitags.formats.reading import Reader, sample_lines
from mitags.formats.tag_maps import read_tag_map
from mitags.models.tagger import Tagger
from mitags.runs.drafts import Marks, without_guesses
from mitags.teaching.answers import read_answers
from mitags.teaching.declared import read_tags
from mitags.teaching.dictionary import merged, read_dictionary
from mitags.teaching.lessons import Lessons
from mitags.teaching.stems import read_headwords
from mitags.teaching.taught import background_of, lessons_of

logger = logging.getLogger(__name__)

_ENCODING = "`encoding`"
Words = TypeVar("Words")


@dataclass(frozen=True)
class LessonReader:
    """Args:
    reader: How to read tagged corpora.
    taggers: The run that is being taught, and any earlier one. They may have written a file.
    is_checked: The user has checked every tag, even in a tagger's output.
    """

    reader: Reader
    taggers: Sequence[Tagger]
    is_checked: bool = False

    @cached_property
    def tag_map(self) -> dict[str, str]:
        return read_tag_map(self.reader.tag_map) if self.reader.tag_map else {}

    @cached_property
    def _known(self) -> Lessons:
        return reduce(or_, map(lessons_of, self.taggers), Lessons())

    def read(
        self,
        tagged: Sequence[PathLike],
        dictionaries: Sequence[PathLike],
        lexicons: Sequence[PathLike],
        tags: PathLike | None,
    ) -> Lessons:
        """Each of `tagged` is a tagged corpus or a sheet. `tags` declares the tag set."""
        files = self.reader.files(tagged, with_sheets=True)
        lessons = reduce(or_, map(self._tagged, files), Lessons())
        if tags:
            lessons |= Lessons(declared=read_tags(tags, self._lines(tags)))
        known_tags = {*self._known.tag_names, *lessons.tag_names, *self.tag_map}
        read_entries = partial(read_dictionary, known_tags=known_tags)
        listed = [self._word_list(read_entries, path, bool(files)) for path in dictionaries]
        return lessons | Lessons(
            dictionary=merged(entries for entries, _ in listed),
            lexicon=merged(self._word_list(read_headwords, path, bool(files)) for path in lexicons),
            places=dict(ChainMap(*(places for _, places in listed))),
        )

    def _lines(self, path: PathLike) -> list[str]:
        return list(read_lines(path, self.reader.encoding, _ENCODING))

    def _tagged(self, path: PathLike) -> Lessons:
        sample, rest = sample_lines(path, self.reader.encoding, _ENCODING)
        lines = list(rest)
        if is_sheet(sample):
            answers = read_answers(path, lines, background_of(self.taggers[0]).tagger)
            if not (answers.tags or answers.lexicon):
                logger.warning("%s has no answers. Fill in its last column.", source_name(path))
            return answers
        sentences = self._sentences(path, lines)
        lessons = Lessons.of(sentences)
        if not lessons.sentences:
            raise MitagsError(
                f"{source_name(path)} has no tags. Give tagged text, try `gold_column`, "
                "or give raw text as `text`. With no tags yet, start with `mitags ask`."
            )
        if not self.is_checked:
            marks = Marks.of(sentences, lines)
            if (self.reader.tag_tier or "").startswith("mitags"):  # `tag` put its guesses there.
                marks = Marks(is_guess=[True for sentence in sentences for _ in sentence.words])
            lessons = without_guesses(sentences, marks, self.taggers, self._known)
        self._check_mapped(lessons)
        return lessons

    def _sentences(self, path: PathLike, lines: list[str]) -> list[Sentence]:
        """A tagger with tags of its own writes them to XPOS, so that is where they are read."""

        def read(reader: Reader) -> Iterator[Sentence]:
            # A pipe cannot be opened again.
            is_file = Path(path).is_file()
            return reader.sentences([path]) if is_file else reader.parse(lines, source_name(path))

        reader = replace(self.reader, tag_map=None)
        sentences = list(read(reader))
        tags = [tag for sentence in sentences for tag in sentence.tags or () if tag != NO_VALUE]
        xpos = [tag for sentence in sentences for tag in sentence.column(XPOS) if tag != NO_VALUE]
        known_tags = sum(tag in self._known.tags for tag in tags)
        known_xpos = sum(tag in self._known.tags for tag in xpos)
        if (xpos and not tags) or known_xpos > known_tags:
            logger.info("The tags of %s are taken from XPOS.", source_name(path))
            return list(read(replace(reader, gold_column="xpos")))
        return sentences

    def _check_mapped(self, lessons: Lessons) -> None:
        """A tag that a corpus has and its map lacks was probably forgotten."""
        expected = {*self.tag_map, *self.tag_map.values(), *self._known.tags}
        for tag in lessons.tags:
            if self.tag_map and tag not in expected:
                raise MitagsError(
                    f"{lessons.place_of(tag)}: the tag {tag!r} is not in {self.reader.tag_map}. "
                    "Add a line for it there."
                )

    def _word_list(self, read: Callable[..., Words], path: PathLike, is_beside_text: bool) -> Words:
        """Options for columns are left to the tagged text, if this file is clear without them."""
        lines = self._lines(path)
        if is_beside_text:
            with suppress(MitagsError):
                return read(path, lines=lines)
        return read(path, choice=self.reader, lines=lines)
