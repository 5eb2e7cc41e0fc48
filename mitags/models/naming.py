"""Names for a model's codes: the content of `labels.tsv`."""

import csv
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.corpus.sentence import malformed
from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.escaping import from_spreadsheet, spreadsheet
from mitags.formats.files import PathLike, content, read_lines
from mitags.metrics.tagging import contingency

logger = logging.getLogger(__name__)

UNNAMED = "X"
UD_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
_HEADER = ["kind", "key", "name"]
_REMEDY = "Make the file with `mitags label`, or download it from the run's report.html."


@dataclass
class Naming:
    """A name for each code, and for single words that are exceptions to theirs."""

    fingerprint: str  # of the one model whose codes these are
    codes: dict[int, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    _warned: set[int] = field(default_factory=set, compare=False, repr=False)

    @classmethod
    def learn(cls, fingerprint: str, corpus: Corpus, codes: np.ndarray) -> Self:
        """A code takes its commonest gold tag, and a word that usually has another keeps that."""
        if corpus.gold is None:
            raise MitagsError(
                "These sentences have no tags. Give tagged text, or try `gold_column`."
            )
        tagged, names = corpus.gold.ids != UNLABELLED, corpus.gold.names
        words, codes, tags = corpus.ids[tagged], codes[tagged], corpus.gold.ids[tagged]
        by_code, by_word = contingency(codes, tags), contingency(words, tags)
        best = by_code.argmax(1)
        right = np.bincount(words, best[codes] == tags)
        exceptions = np.flatnonzero(by_word.max(1) > right)
        return cls(
            fingerprint,
            {int(code): names[best[code]] for code in np.flatnonzero(by_code.any(1))},
            {corpus.vocabulary[word]: names[by_word[word].argmax()] for word in exceptions},
        )

    @classmethod
    def read(cls, path: PathLike, fingerprint: str, k: int) -> Self:
        naming, model = cls(fingerprint), None
        for line, (kind, key, name) in _rows(path):
            if kind == "model":
                model = key.removeprefix("sha256:")
            elif kind == "code" and not (key.isdecimal() and int(key) < k) and model == fingerprint:
                raise malformed(str(path), line, f"the codes run from 0 to {k - 1}. Mend {key!r}.")
            elif kind == "code" and key.isdecimal():
                _name(naming.codes, int(key), name, path, line)
            elif kind == "word":
                _name(naming.words, normalise(key), name, path, line)
            else:
                raise malformed(str(path), line, f"this is no model, code or word row. {_REMEDY}")
        if model != fingerprint:
            cause = "was made for another model" if model else "has no model fingerprint"
            raise MitagsError(f"{path} {cause}, so its codes mean nothing here. {_REMEDY}")
        return naming

    def text(self) -> str:
        return spreadsheet(
            [
                _HEADER,
                ["model", f"sha256:{self.fingerprint}", ""],
                *(["code", code, name] for code, name in sorted(self.codes.items())),
                *(["word", word, name] for word, name in sorted(self.words.items())),
            ],
            "\t",
        )

    @property
    def is_universal(self) -> bool:
        return {*self.codes.values(), *self.words.values()} <= set(UD_TAGS)

    def apply(self, corpus: Corpus, codes: np.ndarray) -> np.ndarray:
        """Each token's name."""
        by_code = [self.codes.get(code, "") for code in range(codes.max(initial=0) + 1)]
        by_word = [self.words.get(word, "") for word in corpus.vocabulary]
        names = np.array(by_word, object)[corpus.ids]
        names = np.where(names == "", np.array(by_code, object)[codes], names)
        if unnamed := set(codes[names == ""].tolist()) - self._warned:
            self._warned |= unnamed
            listed = ", ".join(map(str, sorted(unnamed)))
            logger.warning("These codes have no name, and give %s: %s.", UNNAMED, listed)
        return np.where(names == "", UNNAMED, names)


def _rows(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Kind, key and name, from the columns that the header names."""
    columns: list[int] = []
    for number, line in enumerate(read_lines(path), 1):
        if not content(line) or content(line).startswith("#"):
            continue
        try:
            (cells,) = csv.reader([line.lstrip("\ufeff")], delimiter="\t")
        except csv.Error as error:
            raise malformed(str(path), number, f"{error}. {_REMEDY}") from None
        cells = [from_spreadsheet(cell.strip()) for cell in cells]
        if set(_HEADER) <= set(titles := [cell.lower() for cell in cells]):
            columns = list(map(titles.index, _HEADER))
        elif not columns:
            problem = "the first row must be kind, key and name, separated by tabs."
            raise malformed(str(path), number, f"{problem} {_REMEDY}")
        elif any(cells):
            kind, key, name = (cells[at] if at < len(cells) else "" for at in columns)
            yield number, [kind.lower(), key, name]


def _name(names: dict, key: object, name: str, path: PathLike, line: int) -> None:
    if len(name.split()) > 1:
        raise malformed(str(path), line, f"the name {name!r} has a space. Join it with _.")
    if name and names.setdefault(key, name) != name:
        raise malformed(str(path), line, f"{key!r} is already named {names[key]}. Keep one row.")
