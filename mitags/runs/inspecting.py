"""Reading a finished run: its codes, its words and its word classes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.escaping import for_terminal
from mitags.formats.writing import without_spaces
from mitags.models.registry import load
from mitags.report import terminal
from mitags.storage.results import Entry, Outcome, read_outcome, run_clusters

_CLASSMATES = 12


def describe_run(run: Path) -> Iterator[str]:
    outcome = read_outcome(run)
    return terminal.run_lines(outcome.metrics, outcome.summary)


def describe_words(run: Path, words: Sequence[str]) -> Iterator[str]:
    codes, known = _with_codes(run).summary["codes"], run_clusters(run)
    for word in map(normalise, words):
        entries = known.get(word)
        if entries is None:
            guess = load(run).predict_proba([[word]])[0][0]  # as `mitags tag` would have it
            entries = [Entry(int(guess.argmax()), 0, float(guess.max()))]
        for code, tokens, confidence in entries:
            seen = f"{tokens:,} times" if tokens else "unseen, so guessed"
            classmates = [other for other in codes[code]["words"] if other != word][:_CLASSMATES]
            yield for_terminal(
                f"{word}: {_title(codes[code])}, confidence {confidence:.0%}, {seen}"
            )
            yield for_terminal(f"  classmates: {' '.join(classmates)}")


def _title(code: Mapping[str, Any]) -> str:
    return code.get("name") or f"code {code['code']}"


def mkcls_lines(run: Path) -> Iterator[str]:
    """A word with several codes gets its commonest. A taught run's classes are its tags."""
    names = [code.get("name", code["code"]) for code in _with_codes(run).summary["codes"]]
    classes = {without_spaces(word): entries[0].code for word, entries in run_clusters(run).items()}
    return (f"{word}\t{names[code]}\n" for word, code in sorted(classes.items()))


def _with_codes(run: Path) -> Outcome:
    outcome = read_outcome(run)
    if not outcome.summary["codes"]:
        raise MitagsError(f"{run} gives words vectors, not codes. Use `mitags tag --to npy`.")
    return outcome
