"""Keeping an output from taking the place of a person's answers or names."""

import re
from contextlib import suppress
from pathlib import Path

from mitags.errors import MitagsError
from mitags.formats.foreign import is_sheet
from mitags.formats.reading import sample_lines
from mitags.models.naming import Naming
from mitags.models.registry import load
from mitags.teaching.answers import read_answers
from mitags.teaching.lessons import Lessons
from mitags.teaching.taught import lessons_of

_LABELS_HEADER = re.compile(r"\W*kind\W+key\W+name", re.IGNORECASE)


def refuse_losing_work(out: Path, run: Path | None, encoding: str, new: Naming | None) -> None:
    """Refuses to overwrite answers or names, unless `run` was taught them or `new` has them."""
    sample, lines = _open(out, encoding)
    is_answers = is_sheet(sample)
    if not (is_answers or _LABELS_HEADER.match("".join(sample[:1]))):
        return
    with suppress(MitagsError):  # What cannot be read is kept too.
        work = read_answers(out, lines) if is_answers else _names_in(Naming.read(out))
        if not (work.tags or work.lexicon) or (new and _names_in(new).includes(work)):
            return
        if run and lessons_of(load(run, device="cpu")).includes(work):
            return
    raise MitagsError(
        f"{out} holds {'answers' if is_answers else 'names'} that would be lost, so even "
        "`force=True` leaves it alone. Give it to `mitags teach` first, choose another `path`, "
        "or delete it."
    )


def _names_in(naming: Naming) -> Lessons:
    return Lessons(code_names=naming.codes, word_names=naming.words)


def _open(path: Path, encoding: str) -> tuple[list[str], list[str]]:
    """Returns the first lines and all the lines of a table, and no lines of any other file."""
    # Latin-1 decodes any bytes, so a sheet is seen whichever encoding a spreadsheet gave it.
    for attempt in (encoding, "latin-1"):
        with suppress(MitagsError):
            sample, lines = sample_lines(path, attempt, "`encoding`")
            return sample, list(lines) if is_sheet(sample) else []
    return [], []
