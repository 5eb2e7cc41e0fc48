"""Reading a finished run: its codes, its words and its word classes."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mitags.corpus.vocabulary import normalise
from mitags.formats.files import read_lines
from mitags.formats.writing import without_spaces
from mitags.errors import MitagsError
from mitags.escaping import for_terminal, from_spreadsheet
from mitags.runs.training import Outcome, read_outcome
from mitags.models.registry import load
from mitags.report import terminal

_CLASSMATES = 12


class Entry(NamedTuple):
    code: int
    tokens: int
    confidence: float


def read_clusters(lines: Iterable[str]) -> dict[str, list[Entry]]:
    """`clusters.tsv`: each word's codes, the commonest first."""
    entries = defaultdict(list)
    rows = csv.reader(lines, delimiter="\t")
    try:
        next(rows, None)
        for word, code, count, confidence in filter(any, rows):
            entries[from_spreadsheet(word)].append(Entry(int(code), int(count), float(confidence)))
    except (ValueError, csv.Error):
        raise MitagsError(
            f"clusters.tsv, line {rows.line_num}: this is not word, code, count and confidence. "
            "Use the file as the run wrote it."
        ) from None
    return {word: sorted(own, key=lambda entry: -entry.tokens) for word, own in entries.items()}


def describe_run(run: Path) -> Iterator[str]:
    outcome = read_outcome(run)
    return terminal.run_lines(outcome.metrics, outcome.summary)


def describe_words(run: Path, words: Sequence[str]) -> Iterator[str]:
    codes, known = _with_codes(run).summary["codes"], _clusters(run)
    for word in map(normalise, words):
        entries = known.get(word)
        if entries is None:
            # After a first word, since one that opens a sentence may be lower-cased.
            guess = load(run).predict_proba([[word, word]])[0][1]
            entries = [Entry(int(guess.argmax()), 0, float(guess.max()))]
        for code, tokens, confidence in entries:
            seen = f"{tokens:,} times" if tokens else "unseen, so guessed"
            classmates = [other for other in codes[code]["words"] if other != word][:_CLASSMATES]
            yield for_terminal(f"{word}: code {code}, confidence {confidence:.0%}, {seen}")
            yield for_terminal(f"  classmates: {' '.join(classmates)}")


def mkcls_lines(run: Path) -> Iterator[str]:
    """A word with several codes gets its commonest."""
    _with_codes(run)
    classes = {without_spaces(word): entries[0].code for word, entries in _clusters(run).items()}
    return (f"{word}\t{code}\n" for word, code in sorted(classes.items()))


def _clusters(run: Path) -> dict[str, list[Entry]]:
    return read_clusters(read_lines(run / "clusters.tsv"))


def _with_codes(run: Path) -> Outcome:
    outcome = read_outcome(run)
    if not outcome.summary["codes"]:
        raise MitagsError(f"{run} gives words vectors, not codes. Use `mitags tag --to npy`.")
    return outcome
