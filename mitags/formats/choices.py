"""What a user can choose in reading. `mitags --help` lists the formats, so this imports little."""

from dataclasses import dataclass

from mitags.corpus.tokenizer import Tokenizer

FIELD_FORMATS = ("elan", "flex", "toolbox", "table")
FORMATS = (
    "auto",
    "text",
    "conllu",
    "conllx",
    "columns",
    "slash",
    "underscore",
    "brackets",
    "jsonl",
    *FIELD_FORMATS,
)


@dataclass(frozen=True, kw_only=True)
class ReadingChoice:
    """Where a file has its words and labels, as the user says. `read_corpus` explains each."""

    gold_column: str = "upos"
    word_column: int | None = None
    tag_column: int | None = None
    skip_rows: int | None = None
    tier: str | None = None
    tag_tier: str | None = None  # In a table this is a column's title, and in JSON a key.
    gloss_tier: str | None = None
    text_column: str | None = None
    tokenizer: Tokenizer | None = None  # It is a model's, or has learned from the text.
