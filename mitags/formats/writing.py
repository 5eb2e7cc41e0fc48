"""Tagged sentences as text."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.formats.conll import COLUMNS, MISC
from mitags.formats.files import content

CODE_KEY = "Code="

Tagged: TypeAlias = Iterable[tuple[Sentence, Sequence[int]]]
Edit: TypeAlias = Mapping[int, Sequence[str]]  # column index -> a new value for each word


def code_line(codes: Iterable[object]) -> str:
    return " ".join(map(str, codes)) + "\n"


def code_lines(corpus: Corpus, codes: np.ndarray) -> Iterator[str]:
    """`code_line` for every sentence, a chunk at a time and at the speed of arrays."""
    k = int(codes.max(initial=0)) + 1
    spelled = np.array([f"{code}{gap}" for gap in (" ", "") for code in range(k)] + ["\n"], bytes)
    for span, chunk in corpus.spans():
        pieces, ends = codes[span].copy(), chunk.offsets[1:]
        pieces[ends[chunk.lengths > 0] - 1] += k
        padded = spelled[np.insert(pieces, ends, 2 * k)]
        yield padded.tobytes().translate(None, b"\0").decode()


def without_spaces(word: str) -> str:
    """For formats in which spaces separate tokens."""
    return "_".join(word.split()) or NO_VALUE


def write_tags(tagged: Tagged) -> Iterator[str]:
    return (code_line(codes) for _, codes in tagged)


def write_slash(tagged: Tagged) -> Iterator[str]:
    for sentence, codes in tagged:
        words = map(without_spaces, sentence.words)
        yield " ".join(f"{word}/{code}" for word, code in zip(words, codes, strict=True)) + "\n"


def write_conllu(tagged: Tagged) -> Iterator[str]:
    """Each word's code goes into its MISC column."""

    def edit(sentence: Sentence, codes: Sequence[int]) -> Edit:
        old = sentence.column(MISC) or [NO_VALUE] * len(codes)
        return {MISC: [_with_code(misc, code) for misc, code in zip(old, codes, strict=True)]}

    return edit_conllu((sentence, edit(sentence, codes)) for sentence, codes in tagged)


WRITERS = {"tags": write_tags, "conllu": write_conllu, "slash": write_slash}


def edit_conllu(edits: Iterable[tuple[Sentence, Edit]]) -> Iterator[str]:
    """CoNLL-U with some columns replaced. Sentences read from CoNLL keep every other byte."""
    separator = ""
    for number, (sentence, edit) in enumerate(edits, 1):
        lines = list(sentence.lines) or _new_lines(sentence, number)
        word_lines = sentence.rows or range(2, 2 + len(sentence.words))
        for word, index in enumerate(word_lines):
            values = {column: values[word] for column, values in edit.items()}
            lines[index] = _replace(lines[index], values)
        yield separator + "".join(lines)
        # A file may end without its blank line, which the next file's first sentence needs.
        last = lines[-1]
        separator = "\n" * (bool(content(last)) + (not last.endswith(("\n", "\r"))))


def _new_lines(sentence: Sentence, number: int) -> list[str]:
    words = [unicodedata.normalize("NFC", word) for word in sentence.words]
    blanks = f"\t{NO_VALUE}" * (COLUMNS - 2)
    rows = [f"{index}\t{word}{blanks}\n" for index, word in enumerate(words, 1)]
    return [f"# sent_id = {number}\n", f"# text = {' '.join(words)}\n", *rows, "\n"]


def _replace(line: str, values: Mapping[int, str]) -> str:
    text = content(line)
    before, _, after = line.partition(text)
    row = [values.get(column, old) for column, old in enumerate(text.split("\t"))]
    return before + "\t".join(row) + after


def _with_code(misc: str, code: int) -> str:
    items = [] if misc == NO_VALUE else misc.split("|")
    kept = [item for item in items if not item.startswith(CODE_KEY)]
    return "|".join([*kept, f"{CODE_KEY}{code}"])
