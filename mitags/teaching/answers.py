"""Lessons from a filled sheet, and the sheet that holds all of a tagger's lessons."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from mitags.corpus.sentence import NO_VALUE, malformed
from mitags.errors import MitagsError
from mitags.formats.files import PathLike, source_name
from mitags.formats.sheets import read_sheet
from mitags.models.tagger import Tagger
from mitags.teaching.dictionary import add_entry
from mitags.teaching.lessons import Lessons, Token, add_sentence
from mitags.teaching.sheet import Row, Sheet, token_cells, unguarded, words_in

_NEEDED = {"before": (), "word": (), "after": (), "answer": ("answers",)}
_OPTIONAL = {"lesson": (), "glosses": (), "your tag": ()}

# These are the values of the column `lesson`. A sheet from `ask` lacks it, and holds answers.
_TOKEN_KINDS = {  # The keys say whether a token was asked, and whether it was reviewed.
    (False, False): "tag",
    (True, False): "answer",
    (False, True): "reviewed",
    (True, True): "reviewed answer",
}
_LISTS = {"dictionary": "dictionary", "lexicon": "lexicon"}
_NAMES = {"named word": "word_names", "named code": "code_names", "carried name": "carried_names"}
_KINDS = (*_TOKEN_KINDS.values(), *_LISTS, *_NAMES, "declared tag", "model")


def read_answers(
    path: PathLike, lines: Iterable[str] | None = None, run: Tagger | None = None
) -> Lessons:
    """A question with no answer teaches nothing, but is remembered as asked.

    Names of codes must be those of `run`, if it is given.
    """
    source, lessons, models = source_name(path), Lessons(), set()
    asked, reviewed, declared = set(), set(), []
    rows = read_sheet(path, _NEEDED, optional=_OPTIONAL, needs_header=True, lines=lines)
    for line, cells in rows:
        before, word, after, answer, kind, glosses, your_tag = map(unguarded, cells)
        kind = kind.lower() or ("reviewed" if your_tag else "answer")
        word, answer = " ".join(words_in(word)), answer if answer != NO_VALUE else ""
        refuse = partial(malformed, source, line)
        if kind not in _KINDS:
            raise refuse(f"{kind!r} is no kind of lesson. Use one of: {', '.join(_KINDS)}.")
        if not word and kind != "declared tag":
            raise refuse("this row has no word. Mend it or delete it.")
        if answer:
            lessons.places.setdefault(answer, f"{source}, line {line}")

        if kind in _TOKEN_KINDS.values():
            token = (*words_in(before), word, *words_in(after)), len(words_in(before))
            if answer:
                _add_token(lessons, token, answer, words_in(glosses))
            if "answer" in kind:
                asked.add(token)
            if "reviewed" in kind:
                reviewed.add(token)
        elif kind == "model":
            models.add(word.removeprefix("sha256:"))
        elif not answer:
            continue
        elif kind == "declared tag":
            declared.append(answer)
        elif kind in _LISTS:
            add_entry(getattr(lessons, _LISTS[kind]), word, [answer])
        elif kind in ("named word", "carried name"):
            getattr(lessons, _NAMES[kind])[word] = answer
        elif word.isdecimal() and (run is None or int(word) < len(run.classes_)):
            lessons.code_names[int(word)] = answer
        elif run is None or models == {run.fingerprint_}:
            raise refuse(f"the run has no code {word!r}. Mend it or delete it.")
        else:
            raise _other_run(source)
    if run and lessons.code_names and models != {run.fingerprint_}:
        raise _other_run(source)
    tags = tuple(dict.fromkeys(declared))
    return replace(lessons, asked=frozenset(asked), reviewed=frozenset(reviewed), declared=tags)


def _add_token(lessons: Lessons, token: Token, tag: str, glosses: list[str]) -> None:
    words, position = token
    tags = [NO_VALUE] * len(words)
    tags[position] = tag
    add_sentence(lessons.sentences, words, tags)
    if len(glosses) == len(words):
        lessons.glosses[words] = glosses


def _other_run(source: str) -> MitagsError:
    return MitagsError(
        f"{source} names the codes of another run, which mean nothing here. Teach it to that run, "
        "and carry the result over with `mitags teach NEW --from TAGGER`."
    )


def lessons_sheet(lessons: Lessons, run: Tagger) -> Sheet:
    """Returns a row for each lesson. `run` is the one whose codes they name."""
    return Sheet.of(list(_rows(lessons, run)), ["lesson"])


def _rows(lessons: Lessons, run: Tagger) -> Iterator[Row]:
    for tag in lessons.declared:
        yield {"lesson": "declared tag", "answer": tag}
    unanswered = sorted(lessons.asked - lessons.answers)
    for token in [*lessons.tokens(), *unanswered]:
        (words, position), tag = token, lessons.tag_of(token)
        kind = _TOKEN_KINDS[token in lessons.asked, token in lessons.reviewed]
        cells = token_cells(words, position, lessons.glosses.get(words, ()))
        yield cells | {"lesson": kind, "answer": "" if tag == NO_VALUE else tag}
    for kind, attribute in _LISTS.items():
        for word, tags in getattr(lessons, attribute).items():
            yield from ({"lesson": kind, "word": word, "answer": tag} for tag in tags)
    if lessons.code_names:
        yield {"lesson": "model", "word": f"sha256:{run.fingerprint_}"}
    for kind, attribute in _NAMES.items():
        for key, name in getattr(lessons, attribute).items():
            yield {"lesson": kind, "word": key, "answer": name}
