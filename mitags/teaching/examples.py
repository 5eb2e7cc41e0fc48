"""Lessons of every kind as one set of examples: tokens, each with the tags that it may have."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from mitags.corpus.corpus import Corpus, as_corpus
from mitags.corpus.joining import join_corpora
from mitags.corpus.vocabulary import Vocabulary
from mitags.models.guesses import Guesses
from mitags.models.naming import UD_TAGS
from mitags.teaching.clues import Background, Clues
from mitags.teaching.dictionary import listed_tags
from mitags.teaching.lessons import Lessons
from mitags.teaching.names import Names
from mitags.teaching.rules import allowed_by_word, tagged_tokens, word_rule
from mitags.teaching.settings import Settings
from mitags.teaching.stems import Stems
from mitags.teaching.tag_set import TagSet

# An example's tags come from a person's tag, the dictionary, a code's name, a guess or the lexicon.
UNUSED, TAGGED, ENTRY, NAMED, GUESSED, LEXICAL = range(6)

_CONTEXT = 4  # A token that is drawn from the text brings this many words each way.
_TOKENS_OF_AN_ENTRY = 3
_MAX_ENTRIES = 20_000
_MAX_NAMED = 2000
_MAX_SPAN = 12  # A longer span would make a step too large.


class Part(NamedTuple):
    """Some sentences, and the examples of one kind in them."""

    corpus: Corpus
    tokens: np.ndarray  # [example]
    allowed: np.ndarray  # [example, tag]
    kind: int

    @property
    def words(self) -> list[str]:
        return [self.corpus.vocabulary[word] for word in self.corpus.ids[self.tokens].tolist()]


@dataclass(frozen=True)
class Examples:
    """The tagged sentences come first. The other lessons add tokens of the raw text."""

    clues: Clues
    kinds: np.ndarray  # [token]: what its tags come from, or `UNUSED`
    allowed: np.ndarray  # [token, tag]

    @classmethod
    def of(
        cls,
        lessons: Lessons,
        tag_set: TagSet,
        background: Background,
        names: Names,
        stems: Stems,
        text: Corpus,
        random: np.random.Generator,
    ) -> Self:
        parts = [_tagged(lessons.corpus, tag_set)]
        if lessons.dictionary:
            parts.append(_entries(lessons, tag_set, text, random))
        if lessons.code_names or lessons.carried_names:
            parts.append(_named(lessons, tag_set, background, names, text, random))
        if stems:
            parts.append(_lexical(stems, lessons, tag_set, text, background, random))
        if tag_set.beliefs.keys() & set(UD_TAGS) and background.guesses:
            count = len({word for part in parts for word in part.words})
            parts.append(_guessed(lessons, tag_set, background.guesses, count, text, random))

        corpus = join_corpora(part.corpus for part in parts)
        kinds = np.full(len(corpus.ids), UNUSED)
        allowed = np.ones((len(corpus.ids), len(tag_set)), bool)
        start = 0
        for part in parts:
            kinds[start + part.tokens] = part.kind
            allowed[start + part.tokens] = part.allowed
            start += len(part.corpus.ids)
        clues = background.clues(corpus)
        return cls(stems.added_to(clues), kinds, allowed)

    def following(self, by_stem: np.ndarray | None, settings: Settings) -> Self:
        """Lets the lexicon's examples have only the likely tags of their headwords' categories.

        `by_stem` is `Prior`'s. Those examples lose that evidence, or they would teach nothing.
        """
        if by_stem is None or self.clues.stems is None:
            return self
        is_lexical, allowed = self.kinds == LEXICAL, self.allowed.copy()
        scores = self.clues.stems[is_lexical] @ by_stem
        allowed[is_lexical] = scores >= scores.max(1, keepdims=True) - settings.lexical_margin
        clues = replace(self.clues, stems=self.clues.stems * ~is_lexical[:, None])
        return replace(self, clues=clues, allowed=allowed)

    def importance(self, settings: Settings) -> np.ndarray:
        """Returns [token]: the weight of each example, against a tagged token's 1."""
        drawn = settings.entry_weight, settings.named_weight, settings.guessed_weight
        return np.array([0, 1, *drawn, settings.lexical_weight])[self.kinds]

    def spans(self, used: np.ndarray) -> np.ndarray:
        """Returns [span, start and end]: the stretches of `used` tokens, and a word at each end."""
        corpus = self.clues.corpus
        near = used | corpus.neighbours(used, -1, False) | corpus.neighbours(used, 1, False)
        tokens, opens = np.flatnonzero(near), near & ~corpus.neighbours(near, -1, False)
        places = tokens - np.flatnonzero(opens)[np.cumsum(opens)[tokens] - 1]
        firsts = np.flatnonzero(places % _MAX_SPAN == 0)
        return np.stack([tokens[firsts], tokens[firsts] + np.diff(firsts, append=len(tokens))], 1)


def _one_hot(numbers: np.ndarray, tag_set: TagSet) -> np.ndarray:
    return numbers[:, None] == np.arange(len(tag_set))


def _tagged(taught: Corpus, tag_set: TagSet) -> Part:
    tokens, tags = tagged_tokens(taught, tag_set.tags)
    return Part(taught, tokens, _one_hot(tags, tag_set), TAGGED)


def _entries(lessons: Lessons, tag_set: TagSet, text: Corpus, random: np.random.Generator) -> Part:
    listed = [word for word in text.vocabulary if listed_tags(lessons.dictionary, word)]
    words = _some([*dict.fromkeys([*listed, *lessons.dictionary])], _MAX_ENTRIES, random)
    corpus, tokens = _occurrences(words, _TOKENS_OF_AN_ENTRY, text, random)
    allowed = allowed_by_word(word_rule(lessons, tag_set), tag_set, corpus)
    return Part(corpus, tokens, allowed[tokens], ENTRY)


def _named(
    lessons: Lessons,
    tag_set: TagSet,
    background: Background,
    names: Names,
    text: Corpus,
    random: np.random.Generator,
) -> Part:
    """Tokens take the names of their codes, unless a rule speaks for their words."""
    tags_of_word = word_rule(lessons, tag_set)
    words = _some(text.vocabulary or background.vocabulary, _MAX_NAMED, random)
    corpus, tokens = _occurrences([w for w in words if not tags_of_word(w)], 1, text, random)
    shares = names.shares(background.clues(corpus))[tokens]
    is_named = shares.any(1)
    return Part(corpus, tokens[is_named], _one_hot(shares[is_named].argmax(1), tag_set), NAMED)


def _lexical(
    stems: Stems,
    lessons: Lessons,
    tag_set: TagSet,
    text: Corpus,
    background: Background,
    random: np.random.Generator,
) -> Part:
    """Returns untaught words that hold a headword. `Examples.following` gives them their tags."""
    taught = lessons.lower_case_words
    words = _some(text.vocabulary or background.vocabulary, _MAX_ENTRIES, random)
    words = [word for word in words if word.lower() not in taught and stems.analyse(word).is_sure]
    corpus, tokens = _occurrences(words, 1, text, random)
    return Part(corpus, tokens, np.ones((len(tokens), len(tag_set)), bool), LEXICAL)


def _guessed(
    lessons: Lessons,
    tag_set: TagSet,
    guesses: Guesses,
    count: int,
    text: Corpus,
    random: np.random.Generator,
) -> Part:
    """Words keep their guesses of the untaught tags, so that a list of nouns makes no article one.

    They come from the `count` commonest words and as many others, to match the lessons' size.
    """
    commonest = [guesses.words[row] for row in np.argsort(-guesses.counts, kind="stable")[:count]]
    candidates = dict.fromkeys(commonest + _some(guesses.words, count, random))
    words = [word for word in candidates if word.lower() not in lessons.lower_case_words]
    beliefs = np.array([tag_set.beliefs.get(tag, 0) for tag in UD_TAGS])
    guessed = guesses.word_probabilities(words).argmax(1)
    words = list(compress(words, random.random(len(words)) < beliefs[guessed]))
    corpus, tokens = _occurrences(words, _TOKENS_OF_AN_ENTRY, text, random)
    by_word = guesses.word_probabilities(corpus.vocabulary).argmax(1)
    tags = tag_set.tags.find(UD_TAGS)[by_word[corpus.ids[tokens]]]
    return Part(corpus, tokens, _one_hot(tags, tag_set), GUESSED)


def _some(words: list[str], most: int, random: np.random.Generator) -> list[str]:
    """Returns a random sample, in its order in `words`."""
    return [words[at] for at in np.sort(random.permutation(len(words))[:most])]


def _occurrences(
    words: list[str], most: int, text: Corpus, random: np.random.Generator
) -> tuple[Corpus, np.ndarray]:
    """Returns pieces of the text round at most `most` tokens of each word, and those tokens.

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
        tokens = by_word[firsts[row] :][: min(most, text.counts[row])]
        for token, sentence in zip(tokens.tolist(), text.sentences_at(tokens), strict=True):
            start = max(text.offsets[sentence], token - _CONTEXT)
            end = min(text.offsets[sentence + 1], token + 1 + _CONTEXT)
            pieces.append([text.vocabulary[other] for other in text.ids[start:end]])
            places.append(token - start)
    corpus = as_corpus(pieces)
    return corpus, corpus.offsets[:-1] + np.array(places, int)
