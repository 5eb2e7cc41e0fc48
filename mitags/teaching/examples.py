"""Lessons of every kind as one set of examples: tokens, each with the tags that it may have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus, as_corpus
from mitags.corpus.joining import join_corpora
from mitags.corpus.vocabulary import Vocabulary
from mitags.teaching.clues import Background, Clues
from mitags.teaching.dictionary import listed_tags
from mitags.teaching.lessons import Lessons
from mitags.teaching.names import Names
from mitags.teaching.rules import dictionary_rule, tag_numbers

UNUSED, TAGGED, ENTRY, NAMED = range(4)

_CONTEXT = 4  # words each way, round a token that is drawn from the text
_TOKENS_OF_AN_ENTRY = 3
_MOST_ENTRIES, _MOST_NAMED = 20_000, 2000
_LONGEST_SPAN = 12  # a longer one would make a step too large


@dataclass(frozen=True)
class Examples:
    """The tagged sentences come first. The dictionary and the names add tokens of the raw text."""

    clues: Clues
    kinds: np.ndarray  # [token]: what its tags come from, if it has any
    allowed: np.ndarray  # [token, tag]

    @classmethod
    def of(
        cls,
        lessons: Lessons,
        tags: Vocabulary,
        background: Background,
        names: Names,
        text: Corpus,
        random: np.random.Generator,
    ) -> Self:
        taught = lessons.corpus
        parts = [(taught, np.flatnonzero(tag_numbers(taught, tags) != UNLABELLED), TAGGED)]
        if lessons.dictionary:
            listed = [word for word in text.vocabulary if listed_tags(lessons.dictionary, word)]
            words = _some([*dict.fromkeys([*listed, *lessons.dictionary])], _MOST_ENTRIES, random)
            parts.append((*_occurrences(words, _TOKENS_OF_AN_ENTRY, text, random), ENTRY))
        if lessons.code_names or lessons.carried_names:
            words = _some(text.vocabulary or background.vocabulary, _MOST_NAMED, random)
            parts.append((*_occurrences(words, 1, text, random), NAMED))
        corpus = join_corpora(part for part, _, _ in parts)
        kinds, start = np.full(len(corpus.ids), UNUSED), 0
        for part, tokens, kind in parts:
            kinds[start + tokens] = kind
            start += len(part.ids)

        clues, each_tag = background.clues(corpus), np.eye(len(tags), dtype=bool)
        allowed = dictionary_rule(lessons.dictionary, tags, corpus)
        if (is_named := kinds == NAMED).any():
            shares = names.shares(clues)
            kinds[is_named & ~(shares.any(1) & allowed.all(1))] = UNUSED
            allowed[kinds == NAMED] = each_tag[shares[kinds == NAMED].argmax(1)]
        allowed[kinds == TAGGED] = each_tag[tag_numbers(corpus, tags)[kinds == TAGGED]]
        allowed[kinds == UNUSED] = True
        return cls(clues, kinds, allowed)

    def spans(self, used: np.ndarray) -> np.ndarray:
        """[span, start and end]: the stretches of `used` tokens, with a word more at each end."""
        corpus = self.clues.corpus
        near = used | corpus.neighbours(used, -1, False) | corpus.neighbours(used, 1, False)
        tokens, opens = np.flatnonzero(near), near & ~corpus.neighbours(near, -1, False)
        places = tokens - np.flatnonzero(opens)[np.cumsum(opens)[tokens] - 1]
        firsts = np.flatnonzero(places % _LONGEST_SPAN == 0)
        return np.stack([tokens[firsts], tokens[firsts] + np.diff(firsts, append=len(tokens))], 1)


def _some(words: list[str], most: int, random: np.random.Generator) -> list[str]:
    return [words[at] for at in np.sort(random.permutation(len(words))[:most])]


def _occurrences(
    words: list[str], most: int, text: Corpus, random: np.random.Generator
) -> tuple[Corpus, np.ndarray]:
    """Pieces of the text round `most` tokens of each word, and where those tokens are in them.

    A word that the text lacks stands alone.
    """
    shuffled = random.permutation(len(text.ids))
    by_word = shuffled[np.argsort(text.ids[shuffled], kind="stable")]
    firsts, rows = np.cumsum(text.counts) - text.counts, Vocabulary(text.vocabulary).find(words)
    pieces, places = [], []
    for word, row in zip(words, rows.tolist(), strict=True):
        if row < 0:
            pieces.append([word])
            places.append(0)
            continue
        for token in by_word[firsts[row] :][: min(most, text.counts[row])].tolist():
            sentence = text.offsets.searchsorted(token, "right") - 1
            start = max(text.offsets[sentence], token - _CONTEXT)
            end = min(text.offsets[sentence + 1], token + 1 + _CONTEXT)
            pieces.append([text.vocabulary[other] for other in text.ids[start:end]])
            places.append(token - start)
    corpus = as_corpus(pieces)
    return corpus, corpus.offsets[:-1] + np.array(places, int)
