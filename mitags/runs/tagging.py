"""Running a model over files in flat memory."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus, build_corpus
from mitags.corpus.sentence import GUESS, NO_VALUE, PERSON, Sentence
from mitags.errors import MitagsError
from mitags.escaping import escaped_tag, unescaped_tags
from mitags.formats import writing
from mitags.formats.conll import TITLES, UPOS, XPOS
from mitags.formats.vertical import VerticalWriter
from mitags.models.guesses import GuessedNames
from mitags.models.tagger import Names, Tagger
from mitags.storage.outputs import replaced
from mitags.tasks import spread

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
# `tsv` and `csv` are `columns` as a spreadsheet needs them.
Output = Literal["tags", "slash", "columns", "tsv", "csv", "jsonl", "vertical", "conllu"]

_DELIMITERS = {"columns": "", "tsv": "\t", "csv": ","}
_ORIGINS = np.array([GUESS, PERSON], object)
_CONFIDENCES = np.array([f"{thousandths / 1000:.3f}" for thousandths in range(1001)], object)


class Tagged(NamedTuple):
    codes: np.ndarray  # [token]
    names: np.ndarray | None  # [token]
    confidence: np.ndarray  # [token]
    is_answer: np.ndarray | None = None  # [token]: whether a person taught that token its name


class TaggedSentence(NamedTuple):
    sentence: Sentence
    tags: list[str]  # Without names, these are the codes.
    confidences: list[str]
    origins: list[str]


def tag_lines(tagger: Tagger, corpora: Iterable[Corpus], naming: Names | None) -> Iterator[str]:
    """Yields, for each corpus, a line of codes or names for each of its sentences."""
    return spread(partial(_tag_lines, tagger, naming), corpora)


def _tag_lines(tagger: Tagger, naming: Names | None, corpus: Corpus) -> str:
    tagged = tag_corpus(tagger, naming, corpus)
    if tagged.names is None:
        return "".join(writing.code_lines(corpus, tagged.codes))
    return "".join(map(writing.tag_line, _by_sentence(corpus, tagged.names)))


def tag_corpus(
    tagger: Tagger, naming: Names | None, corpus: Corpus, with_confidence: bool = False
) -> Tagged:
    """With `with_confidence`, guessed names get their own confidence in place of their codes'."""
    codes, confidence = tagger.tag(corpus)
    if naming is None:
        return Tagged(codes, None, confidence)
    corpus = tagger.respelled(corpus)
    if with_confidence and isinstance(naming, GuessedNames):
        confidence = naming.confidence(corpus)
    names, answers = naming.apply(corpus, codes), tagger.model_.answers(corpus)
    return Tagged(codes, names, confidence, None if answers is None else answers == names)


def tagged_text(
    tagger: Tagger,
    batches: Iterable[list[Sentence]],
    format: Output,
    naming: Names | None,
    keep_tags: bool = False,
) -> Iterator[str]:
    """Yields the output for each batch of sentences.

    Args:
        naming: What names the tokens. Without it, their codes are written.
        keep_tags: Give a name only to the words that have no tag in the input.
    """
    if format == "conllu":
        return _conllu_text(tagger, batches, naming, keep_tags)
    tagged = tagged_sentences(tagger, batches, naming, keep_tags, format not in ("tags", "slash"))
    if format == "vertical":
        return _vertical_text(tagged)
    if format in _DELIMITERS:
        return _column_text(tagged, _DELIMITERS[format], tagger.model_.reads_glosses)
    line = partial(_line, format, naming is not None)
    return ("".join(map(line, batch)) for batch in tagged)


def tagged_sentences(
    tagger: Tagger,
    batches: Iterable[list[Sentence]],
    naming: Names | None,
    keep_tags: bool,
    with_confidence: bool = False,
) -> Iterator[Iterator[TaggedSentence]]:
    """Yields each batch's sentences with their tags, which are their own where they are kept."""
    if keep_tags and not naming:
        raise MitagsError("`keep_tags=True` would mix codes with your tags. Give `labels` too.")
    tag = partial(tag_corpus, tagger, naming, with_confidence=with_confidence)
    return (_with_tags(*batch, keep_tags) for batch in over_batches(tag, batches))


def _with_tags(
    batch: list[Sentence], corpus: Corpus, tagged: Tagged, keep_tags: bool
) -> Iterator[TaggedSentence]:
    codes, names, confidence, is_answer = tagged
    if names is None:
        names = np.array(list(map(str, range(codes.max(initial=0) + 1))), object)[codes]
    is_persons = np.zeros(len(codes), bool) if is_answer is None else is_answer
    if keep_tags and corpus.gold:
        has_tag = corpus.gold.ids != UNLABELLED
        was_guessed = np.fromiter(chain.from_iterable(map(writing.marked_guesses, batch)), bool)
        names = np.where(has_tag, corpus.gold.spelled(), names)
        is_persons = np.where(has_tag, ~was_guessed, is_persons)
    thousandths = np.rint(confidence.clip(0, 1) * 1000).astype(np.intp)
    if keep_tags or is_answer is not None:
        # Columns have no room for the origin, so only a person's tag has full confidence.
        thousandths = np.where(is_persons, 1000, thousandths.clip(max=999))
    columns = names, _CONFIDENCES[thousandths], _ORIGINS[is_persons.astype(np.intp)]
    return map(TaggedSentence, batch, *(_by_sentence(corpus, column) for column in columns))


def _line(format: Output, is_named: bool, tagged: TaggedSentence) -> str:
    sentence, tags, confidences, origins = tagged
    if format == "tags":
        return writing.tag_line(tags)
    if format == "slash":
        return writing.slash_line(sentence, tags)
    if is_named:
        return writing.json_line(sentence, tags, confidences, origins)
    return writing.json_line(sentence, list(map(int, tags)), confidences)


def _column_text(
    batches: Iterable[Iterable[TaggedSentence]], delimiter: str, with_glosses: bool
) -> Iterator[str]:
    """A tagger that reads glosses writes them too, since `teach` needs them to find the edits."""
    if delimiter == ",":
        yield "\ufeff"  # Excel takes a CSV file for UTF-8 only with this byte-order mark.
    if with_glosses:
        yield (delimiter or "\t").join(["word", "tag", "gloss", "confidence"]) + "\n"
    for batch in batches:
        yield "".join(
            writing.column_lines(sentence, tags, confidences, delimiter, with_glosses)
            for sentence, tags, confidences, _ in batch
        )


def _vertical_text(batches: Iterable[Iterable[TaggedSentence]]) -> Iterator[str]:
    writer = VerticalWriter()
    for batch in batches:
        yield "".join(writer.write(sentence, tags, origins) for sentence, tags, _, origins in batch)
    yield writer.close()


def _conllu_text(
    tagger: Tagger, batches: Iterable[list[Sentence]], naming: Names | None, keep_tags: bool
) -> Iterator[str]:
    column = UPOS if naming and naming.is_universal else XPOS
    with_origins = keep_tags or tagger.naming(None) is not None
    writer, changed = writing.ConlluWriter(), 0
    # The tags to keep are those in `column`, which need not be the ones that were read.
    for batch in tagged_sentences(tagger, batches, naming, keep_tags=False):
        pieces = []
        for tagged in batch:
            if naming:
                edit, differing = _name_edit(tagged, column, keep_tags, with_origins)
                changed += differing
            else:
                edit = _code_edit(tagged, column, keep_tags)
            pieces.append(writer.write(tagged.sentence, edit))
        yield "".join(pieces)
    if changed and not keep_tags:
        logger.warning(
            "%s of the input's tags were replaced by others in %s. "
            "`keep_tags=True` fills only the gaps.",
            *(f"{changed:,}", TITLES[column]),
        )


def _name_edit(
    tagged: TaggedSentence, column: int, keep_tags: bool, with_origins: bool
) -> tuple[writing.Edit, int]:
    """Also returns how many of the sentence's own tags differ from the tagger's."""
    sentence, tags, _, origins = tagged
    written, differing = unescaped_tags(sentence.column(column)), 0
    for place, tag in enumerate(written or sentence.tags or ()):
        if tag in ("", NO_VALUE):
            continue
        differing += tag != tags[place]
        if keep_tags:
            tags[place], origins[place] = tag, PERSON
        if written and tag == tags[place]:
            origins[place] = ""  # The line stays as it is.
    marks = writing.with_origins(sentence, origins) if with_origins else {}
    return {column: list(map(escaped_tag, tags)), **marks}, differing


def _code_edit(tagged: TaggedSentence, column: int, keep_tags: bool) -> writing.Edit:
    sentence = tagged.sentence
    edit = writing.with_codes(sentence, tagged.tags)
    if keep_tags and sentence.tags and not sentence.rows:
        return {**edit, column: list(map(escaped_tag, sentence.tags))}
    return edit


def over_batches(
    model: Callable[[Corpus], Result], batches: Iterable[list[Sentence]]
) -> Iterator[tuple[list[Sentence], Corpus, Result]]:
    """Yields each batch, its corpus and the model's result. Only the corpus goes to a cluster."""
    waiting: deque[tuple[list[Sentence], Corpus]] = deque()

    def corpora() -> Iterator[Corpus]:
        for batch in batches:
            waiting.append((batch, build_corpus(batch)))
            yield waiting[-1][1]

    return ((*waiting.popleft(), result) for result in spread(model, corpora()))


def _by_sentence(corpus: Corpus, values: np.ndarray) -> list[list[str]]:
    flat = values.tolist()
    return [flat[start:end] for start, end in pairwise(corpus.offsets.tolist())]


def vector_file(tagger: Tagger, corpora: Iterable[Corpus], out: Path) -> None:
    """Writes a `.npy` matrix with a row per word: its vector, or its probabilities over codes."""
    rows = list(spread(lambda corpus: tagger.model_.vectors(tagger.respelled(corpus)), corpora))
    if not rows:
        raise MitagsError("There are no words to give vectors for. Give some text.")
    with replaced(out) as draft, draft.open("wb") as file:
        np.save(file, np.concatenate(rows))
