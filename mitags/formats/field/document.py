"""What the formats of field linguists have in common. Each file is read whole."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

from mitags.corpus.sentence import GUESS, NO_VALUE, Notes, Sentence
from mitags.errors import MitagsError
from mitags.escaping import for_terminal
from mitags.formats.files import split_at_spaces

MAX_CHARACTERS = 2**28
MAX_PARTS = 8_000_000  # Each line or XML tag becomes an object, so these bound the memory.

# Toolbox writes stars where it found no analysis.
_BLANKS = ("", NO_VALUE, "*", "**", "***", "?", "??", "???", "<Not Sure>")
_NAMES_SHOWN, _CHARACTERS_SHOWN = 60, 50

Token: TypeAlias = tuple[str, str, str]  # These are a word, its tag and its gloss.


class Tag(NamedTuple):
    """A tag on its way into a file."""

    name: str
    origin: str = GUESS

    @property
    def is_guess(self) -> bool:
        return self.origin == GUESS


class Document(Protocol):
    """One file, made from its text, its name and a `ReadingChoice`."""

    description: str  # This tells the user what was read.
    sentences: list[Sentence]


@runtime_checkable
class Writable(Document, Protocol):
    def with_tags(self, tags: Sequence[Sequence[Tag]], encoding: str) -> bytes:
        """Returns the file with a tag for each word of `sentences`. It was read in `encoding`."""


def whole_text(lines: Iterable[str], source: str) -> str:
    """Returns the lines as one text, and stops early at a file that is too large for that."""
    text, parts = io.StringIO(newline=""), 0
    for line in lines:
        parts += line.count("<") or 1
        if text.tell() + len(line) > MAX_CHARACTERS or parts > MAX_PARTS:
            raise MitagsError(
                f"{source} is over the limit of {MAX_CHARACTERS:,} characters, or of "
                f"{MAX_PARTS:,} lines and XML tags. Export it in several parts."
            )
        text.write(line)
    return text.getvalue()


def one_line(text: str) -> str:
    """Returns the text with single spaces. A no-break space is a space too, at the ends."""
    return " ".join(split_at_spaces(text)).strip()


def label(text: str) -> str:
    """Returns a tag or a gloss, or `_` for any of the ways to say that there is none."""
    text = one_line(text)
    return NO_VALUE if text in _BLANKS else text


def make_sentence(tokens: Sequence[Token], notes: Notes, source: str, line: int) -> Sentence:
    words, tags, glosses = map(list, zip(*tokens, strict=True))
    sentence = Sentence(words, tags if set(tags) != {NO_VALUE} else None, source, line)
    sentence.glosses = glosses if set(glosses) != {NO_VALUE} else None
    sentence.notes = notes if any(notes) else None
    sentence.name = "_".join(notes.reference.split()) or None
    return sentence


def unclear(
    source: str, problem: str, values: Mapping[str, Iterable[str]], remedy: str
) -> MitagsError:
    """Returns a refusal that lists a file's tiers or columns, with a sample of each."""
    samples = {
        for_terminal(name[:_CHARACTERS_SHOWN]): " | ".join(islice(filter(None, texts), 8))
        for name, texts in islice(values.items(), _NAMES_SHOWN)
    }
    width = max(map(len, samples), default=0)
    lines = [
        f"  {name:{width}}  {for_terminal(sample[:_CHARACTERS_SHOWN]) or '(empty)'}"
        for name, sample in samples.items()
    ]
    return MitagsError("\n".join([f"{source} {problem}. It has:", *(lines or ["  none"]), remedy]))
