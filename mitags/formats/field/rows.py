"""Tables with a sentence in each row, such as CLDF's examples and what ELAN exports as text."""

from collections.abc import Iterator
from itertools import chain
from operator import itemgetter

from mitags.corpus.sentence import Notes, Sentence
from mitags.errors import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.field.document import make_sentence, one_line, unclear
from mitags.formats.field.names import Role, matching, role_of
from mitags.formats.field.row_headers import is_text_title, speaker_of, titled_rows
from mitags.formats.field.utterances import labels_of, words_of
from mitags.formats.files import lines_of, text_name

_ROLES: tuple[Role, ...] = ("tag", "gloss", "reference", "speaker", "translation", "time")


class Rows:
    """The header's titles are taken as the names of tiers are."""

    def __init__(self, text: str, source: str, choice: ReadingChoice) -> None:
        self._source, self._choice = source, choice
        self._header, self._rows = titled_rows(lines_of(text), source, choice)
        texts = self._named("text_column") or self._named("tier") or self._usual_text()
        numbered = sorted(chain(*map(self._sentences, texts)), key=itemgetter(0))
        self.sentences = [sentence for _, sentence in numbered]
        if self.sentences:
            self.sentences[0].document = text_name(source)
        titles = " and ".join(self._header[at] for at in texts)
        self.description = f"a table with a sentence in each row, under {titles}"

    def _named(self, option: str) -> list[int]:
        if not (given := getattr(self._choice, option)):
            return []
        titles = matching(given, self._header)
        if places := [at for at, title in enumerate(self._header) if title in titles]:
            return places
        if given in map(str, range(1, len(self._header) + 1)):
            return [int(given) - 1]
        raise self._unclear(f"has no column {given!r}", option)

    def _with_role(self, role: Role) -> list[int]:
        found = (at for at, title in enumerate(self._header) if role_of(title) == role)
        return [at for at in found if any(cells[at] for _, cells, _ in self._rows)]

    def _usual_text(self) -> list[int]:
        found = self._with_role("text")
        found = [at for at in found if is_text_title(self._header[at])] or found
        if not found or len({speaker_of(self._header[at]) for at in found}) < len(found):
            raise self._unclear("does not show which column holds its text", "text_column")
        return found

    def _unclear(self, problem: str, option: str) -> MitagsError:
        rows = self._rows[:100]
        values = {title: [row.cells[at] for row in rows] for at, title in enumerate(self._header)}
        remedy = f"Name one with `{option}`, by its title or its number."
        return unclear(self._source, problem, values, remedy)

    def _companions(self, text: int) -> dict[Role, list[int]]:
        """Returns the columns of each role that go with a column of text, by their speaker."""
        places = {role: self._with_role(role) for role in _ROLES}
        places["tag"] = self._named("tag_tier") or places["tag"]
        places["gloss"] = self._named("gloss_tier") or places["gloss"]
        # CLDF's Language_ID and its like name other things than the row.
        places["reference"] = [at for at in places["reference"] if "_ID" not in self._header[at]]
        speakers = ("", speaker_of(self._header[text]))
        return {
            role: [at for at in found if at != text and speaker_of(self._header[at]) in speakers]
            for role, found in places.items()
        }

    def _sentences(self, text: int) -> Iterator[tuple[int, Sentence]]:
        """Yields the sentences of one column, each after the number of its row."""
        companions, last = self._companions(text), list[str]()
        for number, (line, cells, _) in enumerate(self._rows):
            words = words_of(one_line(cells[text]), self._choice.tokenizer)
            # ELAN repeats an utterance, with its times, in the row of each of its words.
            timed = [cells[at] for at in companions["time"]]
            if not words or (any(timed) and last == [*timed, *words]):
                continue
            last = [*timed, *words]
            values = {
                role: next((cells[at] for at in places if cells[at]), "")
                for role, places in companions.items()
            }
            # Some CLDF data sets spell out the tab between two glosses.
            tags = labels_of(values["tag"].replace("\\t", "\t"), words)
            glosses = labels_of(values["gloss"].replace("\\t", "\t"), words)
            notes = Notes(
                reference=one_line(values["reference"]),
                speaker=one_line(values["speaker"] or speaker_of(self._header[text])),
                translation=one_line(values["translation"]),
            )
            tokens = list(zip(words, tags, glosses, strict=True))
            yield number, make_sentence(tokens, notes, self._source, line)
