"""Everything that a tagger was taught. It keeps this, so that teaching it again adds to it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from mitags.corpus.corpus import Corpus, build_corpus
from mitags.corpus.given import given_sentences
from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.storage.state import State
from mitags.teaching.dictionary import Dictionary, optional_tag

Words: TypeAlias = tuple[str, ...]
Token: TypeAlias = tuple[Words, int]  # A token is known by its sentence and its position there.
Tagged: TypeAlias = Corpus | Iterable[Iterable[tuple[str, str | None] | Mapping[str, Any]]]

Key = TypeVar("Key")

_MAX_DRAFTS = 20
# These attributes map a word or a code to its tags.
_TAG_LISTS = ("dictionary", "word_names", "code_names", "carried_names", "lexicon")
_MAPPINGS = (*_TAG_LISTS, "drafts", "renamings")


@dataclass(frozen=True)
class Lessons:
    """What a person has said about a language.

    Attributes:
        sentences: Each sentence's tags, with `_` for none. The latest lesson comes last.
        asked: The tokens that were questions, with or without an answer.
        reviewed: The tagged tokens that were shown again as possible slips.
        dictionary: The tags that each word may have.
        word_names: The name that `labels.tsv` gives to one exact spelling.
        code_names: The name of each code.
        carried_names: The words of an earlier run, each with the name that its code had there.
        lexicon: The categories of each headword. They need not be tags.
        glosses: The gloss of each word in some of `sentences`, with `_` for none.
        declared: The whole tag set, if the user has stated it.
        drafts: The guesses in the latest files that a tagger wrote and a person edited, by a hash
            of their words, with `_` for a person's tags. They show any further edits.
        renamings: The new name of each tag that was renamed.
        places: The file and line where each tag was first read. It is only for messages.
    """

    sentences: dict[Words, list[str]] = field(default_factory=dict)
    asked: frozenset[Token] = frozenset()
    reviewed: frozenset[Token] = frozenset()
    dictionary: Dictionary = field(default_factory=dict)
    word_names: dict[str, str] = field(default_factory=dict)
    code_names: dict[int, str] = field(default_factory=dict)
    carried_names: dict[str, str] = field(default_factory=dict)
    lexicon: Dictionary = field(default_factory=dict)
    glosses: dict[Words, list[str]] = field(default_factory=dict)
    declared: tuple[str, ...] = ()
    drafts: dict[str, list[str]] = field(default_factory=dict)
    renamings: dict[str, str] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Self:
        """Returns the sentences that have a tag. One that comes again corrects the earlier one."""
        lessons = cls()
        for sentence in sentences:
            tags = list(map(normalise, sentence.tags or []))
            if set(tags) - {NO_VALUE}:
                words = tuple(map(normalise, sentence.words))
                add_sentence(lessons.sentences, words, tags)
                if sentence.glosses and set(sentence.glosses) != {NO_VALUE}:
                    lessons.glosses[words] = list(map(normalise, sentence.glosses))
            if sentence.line:
                for tag in tags:
                    lessons.places.setdefault(tag, sentence.place)
        return lessons

    def __or__(self, later: "Lessons") -> "Lessons":
        """Where the two differ about a token, a word or a code, the later one holds."""
        sentences = self.sentences.copy()
        for words, tags in later.sentences.items():
            add_sentence(sentences, words, tags)
        unlisted = {
            word: name for word, name in self.word_names.items() if word not in later.dictionary
        }
        return Lessons(
            sentences=sentences,
            asked=self.asked | later.asked,
            reviewed=self.reviewed | later.reviewed,
            dictionary=self.dictionary | later.dictionary,
            word_names=unlisted | later.word_names,
            code_names=self.code_names | later.code_names,
            carried_names=self.carried_names | later.carried_names,
            lexicon=self.lexicon | later.lexicon,
            glosses=self.glosses | later.glosses,
            declared=later.declared or self.declared,
            drafts=dict([*self.drafts.items(), *later.drafts.items()][-_MAX_DRAFTS:]),
            renamings=self.renamings | later.renamings,
            places=later.places | self.places,
        )

    def renamed(self, new_names: Mapping[str, str]) -> "Lessons":
        """Returns these lessons with some tags renamed or merged. The name `_` takes a tag out."""
        if not new_names:
            return self

        def rename(tag: str) -> str:
            return new_names.get(tag, tag)

        def rename_set(tags: Iterable[str]) -> list[str]:
            return [tag for tag in dict.fromkeys(map(rename, tags)) if tag != NO_VALUE]

        def rename_values(names: Mapping[Key, str]) -> dict[Key, str]:
            return {key: rename(tag) for key, tag in names.items() if rename(tag) != NO_VALUE}

        def rename_entries(entries: Dictionary) -> Dictionary:
            return {word: new for word, tags in entries.items() if (new := rename_set(tags))}

        return replace(
            self,
            sentences={words: list(map(rename, tags)) for words, tags in self.sentences.items()},
            dictionary=rename_entries(self.dictionary),
            lexicon=rename_entries(self.lexicon),
            word_names=rename_values(self.word_names),
            code_names=rename_values(self.code_names),
            carried_names=rename_values(self.carried_names),
            declared=tuple(rename_set(self.declared)),
            renamings={**new_names, **{old: rename(new) for old, new in self.renamings.items()}},
            places={rename(tag): place for tag, place in self.places.items()},
        )

    def tag_of(self, token: Token) -> str:
        words, position = token
        return self.sentences[words][position] if words in self.sentences else NO_VALUE

    def tokens(self) -> Iterator[Token]:
        """Yields the tokens that have a tag."""
        for words, tags in self.sentences.items():
            yield from ((words, position) for position, tag in enumerate(tags) if tag != NO_VALUE)

    def tagged_words(self) -> Iterator[tuple[str, str]]:
        """Yields the word and the tag of each of `tokens`."""
        for words, tags in self.sentences.items():
            yield from (pair for pair in zip(words, tags, strict=True) if pair[1] != NO_VALUE)

    @cached_property
    def word_tags(self) -> Counter[tuple[str, str]]:
        """How many tokens, entries and names give each word each tag."""
        counts = Counter(self.tagged_words())
        counts.update((word, tag) for word, tags in self.dictionary.items() for tag in tags)
        counts.update(self.word_names.items())
        return counts

    @cached_property
    def lower_case_words(self) -> set[str]:
        """The words that a token, an entry or a name gives a tag."""
        return {word.lower() for word, _ in self.word_tags}

    @cached_property
    def tags(self) -> Counter[str]:
        """How many tokens, entries and names have each tag."""
        counts = Counter(self.code_names.values()) + Counter(set(self.carried_names.values()))
        for (_, tag), count in self.word_tags.items():
            counts[tag] += count
        return counts

    @property
    def tag_names(self) -> set[str]:
        """The tags that were taught or declared."""
        return {*self.tags, *self.declared}

    def place_of(self, tag: str) -> str:
        """Returns the start of a message: the tag's row, or else one of its words."""
        words = (f"On the word {word!r}" for word, given in self.word_tags if given == tag)
        return self.places.get(tag) or next(words, "Among the names of codes")

    @cached_property
    def corpus(self) -> Corpus:
        return build_corpus(
            Sentence(list(words), tags, glosses=self.glosses.get(words))
            for words, tags in self.sentences.items()
        )

    @property
    def answers(self) -> set[Token]:
        return {token for token in self.asked if self.tag_of(token) != NO_VALUE}

    def sizes(self) -> dict[str, int]:
        tagged = sum(1 for _ in self.tokens())
        return {
            "tagged_words": tagged - len(self.answers),
            "answers": len(self.answers),
            "dictionary_words": len(self.dictionary),
            "headwords": len(self.lexicon),
            "named_codes": len(self.code_names),
            "named_words": len(self.word_names),
            "carried_words": len(self.carried_names),
        }

    def covers(self, other: "Lessons") -> bool:
        """Whether these lessons speak of every token and word that `other` does.

        They may correct it. Names of codes are left to the caller, since they belong to one run.
        """
        other = other.renamed(self.renamings)
        words = self.dictionary.keys() | self.word_names.keys()
        return (
            all(self.tag_of(token) != NO_VALUE for token in other.tokens())
            and words >= other.dictionary.keys() | other.word_names.keys()
            and bool(self.declared or not other.declared)
            and self.lexicon.keys() >= other.lexicon.keys()
            and self.carried_names.keys() >= other.carried_names.keys()
        )

    def includes(self, other: "Lessons") -> bool:
        """Whether teaching `other` would change nothing, since these lessons say the same."""
        return self._says(other) or self._says(other.renamed(self.renamings))

    def _says(self, other: "Lessons") -> bool:
        if any(self.tag_of(token) != other.tag_of(token) for token in other.tokens()):
            return False
        return all(
            getattr(self, name).items() >= getattr(other, name).items() for name in _TAG_LISTS
        )

    def state(self) -> State:
        return {
            "sentences": list(self.sentences.items()),
            "asked": sorted(self.asked),
            "reviewed": sorted(self.reviewed),
            "glosses": list(self.glosses.items()),
            "declared": list(self.declared),
            **{name: list(getattr(self, name).items()) for name in _MAPPINGS},
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        """Kinds of lesson that an earlier version lacked are empty."""
        return cls(
            sentences={tuple(words): tags for words, tags in state["sentences"]},
            asked=frozenset((tuple(words), position) for words, position in state["asked"]),
            reviewed=frozenset((tuple(words), at) for words, at in state.get("reviewed", ())),
            glosses={tuple(words): glosses for words, glosses in state.get("glosses", ())},
            declared=tuple(state.get("declared", ())),
            **{name: dict(state.get(name, ())) for name in _MAPPINGS},
        )


def add_sentence(sentences: dict[Words, list[str]], words: Words, tags: list[str]) -> None:
    """Makes a sentence the latest one. Its untagged words keep any tags that they had."""
    earlier = sentences.pop(words, tags)
    sentences[words] = [
        old if new == NO_VALUE else new for old, new in zip(earlier, tags, strict=True)
    ]


def tagged_sentences(given: Tagged) -> Iterator[Sentence]:
    """Accepts a `Corpus`, lists of (word, tag), `conllu` sentences, or rows with `tokens`."""
    if not isinstance(given, Corpus):
        yield from map(_as_sentence, given)
    elif given.gold:
        tags = given.split(given.gold.spelled())
        glosses = given.split(given.glosses.spelled() if given.glosses else np.empty(0))
        for words, row, glossed in zip(given, tags, glosses, strict=True):
            yield Sentence(words, row.tolist(), glosses=glossed.tolist())


def _as_sentence(sentence: Iterable[Any]) -> Sentence:
    if isinstance(sentence, Mapping):
        return next(given_sentences([sentence]))
    pairs = list(sentence)
    if pairs and isinstance(pairs[0], Mapping):
        return next(given_sentences([pairs]))
    for pair in pairs:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (is_pair and isinstance(pair[0], str) and pair[0]):
            raise MitagsError(
                f"{pair!r} is not a word and its tag. Pass [[('a', 'DET'), ('dog', None)], ...], "
                "or read a tagged file with mitags.read_corpus."
            )
    return Sentence([word for word, _ in pairs], [optional_tag(tag) for _, tag in pairs])
