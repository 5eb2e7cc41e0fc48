"""Gold dependency trees, checked as they are read."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mitags.corpus.corpus import Corpus, Multiword, Numbering, Trees, build_corpus
from mitags.corpus.sentence import NO_VALUE, Passage, Sentence, malformed
from mitags.errors import MitagsError
from mitags.formats.conll import DEPREL, HEAD

_RANGE = re.compile(r"(\d+)-(\d+)\t([^\t]+)")


def build_treebank(sentences: Iterable[Sentence | Passage]) -> Corpus:
    """A corpus with its trees or, if any is missing or broken, with the reason in `tree_fault`."""
    heads, relation_ids, relations = array("i"), array("i"), Numbering()
    multiwords: list[Multiword] = []
    fault, tokens = None, 0

    def watched() -> Iterator[Sentence | Passage]:
        nonlocal fault, tokens
        for sentence in sentences:
            if isinstance(sentence, Passage):
                fault, tokens = fault or str(_no_heads(sentence)), tokens + len(sentence.ids)
                yield sentence
                continue
            for found in filter(None, map(_RANGE.match, sentence.lines)):
                first, last = int(found[1]), int(found[2])
                if 0 < first < last <= len(sentence.words):
                    multiwords.append(Multiword(tokens + first - 1, tokens + last, found[3]))
            tokens += len(sentence.words)
            if fault is None:
                try:
                    heads.extend(_checked_heads(sentence))
                    relation_ids.extend(map(relations.__getitem__, _relations(sentence)))
                except MitagsError as error:
                    fault = str(error)
            yield sentence

    corpus = replace(build_corpus(watched()), multiwords=multiwords)
    if fault:
        return replace(corpus, tree_fault=fault)
    labels = relations.labels(np.asarray(relation_ids))
    return replace(corpus, trees=Trees(np.asarray(heads), labels))


def check_forms(corpus: Corpus) -> None:
    if NO_VALUE in corpus.vocabulary:
        blanks = corpus.counts[corpus.vocabulary.index(NO_VALUE)]
        if 2 * blanks > len(corpus.ids):
            raise MitagsError(
                "The treebank's word forms are blanked out as _, as some are for their licence. "
                "Merge in the text first, as its README describes."
            )


def _no_heads(sentence: Sentence | Passage) -> MitagsError:
    problem = "this sentence has no heads. Give a CoNLL treebank, with heads in column 7."
    return malformed(sentence.source, sentence.line, problem)


def _checked_heads(sentence: Sentence) -> list[int]:
    fields, words = sentence.column(HEAD), len(sentence.words)
    if set(fields) <= {NO_VALUE}:
        raise _no_heads(sentence)
    for word, field in enumerate(fields):
        if not field.isdecimal() or int(field) > words:
            problem = f"the head {field!r} is not a number from 0 to {words}. Mend column 7."
            raise _fault_at(sentence, word, problem)
    heads = list(map(int, fields))
    visited_from = [0] * (words + 1)
    for start in range(1, words + 1):
        at = start
        while at and not visited_from[at]:
            visited_from[at], at = start, heads[at - 1]
        if at and visited_from[at] == start:
            problem = f"the heads form a cycle through word {at}. Make them all lead to 0."
            raise _fault_at(sentence, at - 1, problem)
    return heads


def _relations(sentence: Sentence) -> list[str]:
    return [relation or NO_VALUE for relation in sentence.column(DEPREL)]


def _fault_at(sentence: Sentence, word: int, problem: str) -> MitagsError:
    return malformed(sentence.source, sentence.line + list(sentence.rows)[word], problem)
