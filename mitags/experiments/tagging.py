"""Running a model over files in flat memory."""

from collections.abc import Iterable, Iterator

from mitags.corpus.corpus import Corpus, build_corpus
from mitags.corpus.sentence import Sentence
from mitags.models.tagger import Tagger

# Chunks start small, so that a pipe gets its first output early, and then double.
_FIRST_CHUNK_WORDS, _MOST_CHUNK_WORDS = 500, 100_000


def chunks(sentences: Iterable[Sentence]) -> Iterator[tuple[list[Sentence], Corpus]]:
    chunk: list[Sentence] = []
    words, limit = 0, _FIRST_CHUNK_WORDS
    for sentence in sentences:
        chunk.append(sentence)
        words += len(sentence.words)
        if words >= limit:
            yield chunk, build_corpus(chunk)
            chunk, words, limit = [], 0, min(2 * limit, _MOST_CHUNK_WORDS)
    if chunk:
        yield chunk, build_corpus(chunk)


def tag_sentences(
    tagger: Tagger, sentences: Iterable[Sentence]
) -> Iterator[tuple[Sentence, list[int]]]:
    for chunk, corpus in chunks(sentences):
        yield from zip(chunk, (codes.tolist() for codes in tagger.predict(corpus)), strict=True)
