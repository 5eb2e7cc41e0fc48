"""Running a model over files in flat memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mitags.corpus.corpus import Corpus, build_corpus
from mitags.corpus.sentence import Sentence
from mitags.errors import MitagsError
from mitags.formats.conll import UPOS, XPOS
from mitags.formats.writing import WRITERS, code_lines, edit_conllu
from mitags.models.naming import Naming
from mitags.models.tagger import Tagger
from mitags.storage.outputs import replaced

# Chunks start small, so that the first output comes early, and then double.
_FIRST_CHUNK_WORDS, _MOST_CHUNK_WORDS = 500, 100_000


def chunks(sentences: Iterable[Sentence]) -> Iterator[tuple[list[Sentence], Corpus]]:
    """Some sentences at a time. A pause in the input ends a chunk, so that it gets its answer."""
    chunk: list[Sentence] = []
    words, limit = 0, _FIRST_CHUNK_WORDS
    for sentence in chain(sentences, [Sentence([])]):
        if sentence.words:
            chunk.append(sentence)
            words += len(sentence.words)
        if words >= limit or (chunk and not sentence.words):
            yield chunk, build_corpus(chunk)
            chunk, words, limit = [], 0, min(limit + words, _MOST_CHUNK_WORDS)


def tagged_text(
    tagger: Tagger, sentences: Iterable[Sentence], format: str, naming: Naming | None
) -> Iterator[str]:
    def tagged() -> Iterator[tuple[Sentence, list[Any]]]:
        for chunk, corpus in chunks(sentences):
            codes = tagger.tag(corpus).codes
            rows = corpus.split(naming.apply(corpus, codes) if naming else codes)
            yield from zip(chunk, (row.tolist() for row in rows), strict=True)

    if not naming and format == "tags":
        texts = (code_lines(corpus, tagger.tag(corpus).codes) for _, corpus in chunks(sentences))
        return chain.from_iterable(texts)
    if naming and format == "conllu":
        column = UPOS if naming.is_universal else XPOS
        return edit_conllu((sentence, {column: names}) for sentence, names in tagged())
    return WRITERS[format](tagged())


def vector_file(tagger: Tagger, sentences: Iterable[Sentence], out: Path) -> None:
    """A `.npy` matrix with a row per word: its vector, or its probabilities over codes."""
    rows = [tagger.model_.vectors(corpus) for _, corpus in chunks(sentences)]
    if not rows:
        raise MitagsError("There are no words to give vectors for. Give some text.")
    with replaced(out) as draft, draft.open("wb") as file:
        np.save(file, np.concatenate(rows))
