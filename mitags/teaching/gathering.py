"""`mitags.teach`: gathering the lessons, old and new, for a run."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from mitags import progress
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.sentence import NO_VALUE
from mitags.errors import MitagsError, check_count
from mitags.formats.files import PathLike
from mitags.formats.tag_maps import read_tag_map
from mitags.models.naming import Naming, OtherModelError
from mitags.models.tagger import Tagger
from mitags.teaching.clues import Background
from mitags.teaching.declared import declared, read_tags
from mitags.teaching.dictionary import (
    Entries,
    as_dictionary,
    checked_tag,
    optional_tag,
    read_dictionary,
)
from mitags.teaching.lessons import Lessons, Tagged, tagged_sentences
from mitags.teaching.names import carried_over, named_words
from mitags.teaching.stems import read_headwords
from mitags.teaching.taught import Taught, background_of, lessons_of, thinned

logger = logging.getLogger(__name__)

CodeNames: TypeAlias = PathLike | Mapping[int, str] | None


def teach(
    model: Tagger,
    sentences: Tagged | None = None,
    *,
    dictionary: PathLike | Entries | None = None,
    lexicon: PathLike | Entries | None = None,
    labels: PathLike | Mapping[int, str] | None = None,
    tags: PathLike | Iterable[str] | None = None,
    tag_map: PathLike | Mapping[str, str] | None = None,
    text: Text | None = None,
    earlier: Tagger | None = None,
    seed: int = 0,
) -> Taught:
    """A tagger with real tag names, from a trained model and any mix of labels.

    Args:
        model: A trained model of any method. One that was taught keeps its lessons, and adds these.
        sentences: A tagged `Corpus`, lists of (word, tag), or `conllu` sentences. The tag `_` or
            None leaves a word untagged.
        dictionary: Each word's tag or tags, or a TSV or CSV file of them.
        lexicon: Each headword's category or categories, or a LIFT, Toolbox or CLDF file of them.
            A headword is evidence for every word that it is part of.
        labels: The name of each code, or a `labels.tsv`.
        tags: The whole tag set, or a file with a tag on each line. Any other tag is refused.
        tag_map: New names for some tags, in these lessons and the earlier ones, or a file of them.
        text: Raw text, in which the dictionary's words and the named codes are seen in context.
            It also gives a model that has no guesses the help of the transfer model.
        earlier: A model of less text, whose lessons and names are carried over. `labels` may be a
            file that was made for it.
        seed: One seed gives the same tagger.

    Returns:
        A trained `Tagger` whose `predict` gives names. Its `training_.details["estimate"]` has the
        cross-validated `accuracy` and its `interval`, or is None where none could be believed.
    """
    runs = [model] if earlier is None else [model, earlier]
    for run in runs:
        if not isinstance(run, Tagger):
            raise MitagsError(f"{run!r} is not a model. Train one, or open a run with mitags.load.")
    new = Lessons.of(tagged_sentences(sentences or []))
    if sentences and not new.sentences:
        raise MitagsError("`sentences` has no tags. Give tagged text, or pass it as `text`.")
    if isinstance(tags, str | os.PathLike):
        tags = read_tags(tags)
    new |= Lessons(declared=declared(tags or ()))
    if isinstance(tag_map, str | os.PathLike):
        tag_map = read_tag_map(tag_map)
    tag_map = {old: optional_tag(name) for old, name in (tag_map or {}).items()}
    if isinstance(dictionary, Mapping):
        new |= Lessons(dictionary=as_dictionary(dictionary, "dictionary"))
    elif dictionary is not None:
        known_tags = new.tag_names.union(tag_map, *(lessons_of(run).tag_names for run in runs))
        entries, places = read_dictionary(dictionary, known_tags)
        new |= Lessons(dictionary=entries, places=places)
    if isinstance(lexicon, Mapping):
        new |= Lessons(lexicon=as_dictionary(lexicon, "lexicon"))
    elif lexicon is not None:
        new |= Lessons(lexicon=read_headwords(lexicon))
    corpus = as_corpus(text or [])
    return prepare(model, new, labels, corpus, earlier, seed, tag_map).fit(corpus)


def prepare(
    model: Tagger,
    new: Lessons,
    labels: CodeNames,
    text: Corpus,
    earlier: Tagger | None,
    seed: int,
    tag_map: Mapping[str, str],
) -> Taught:
    """Returns an untrained tagger with all the lessons. The arguments are those of `teach`."""
    background, before = background_of(model), lessons_of(model)
    text = thinned(text)
    if earlier is not None:
        before, labels = _from_earlier(earlier, background, before, labels, text)
    new = _names(labels, background) | new
    # A tag that the map leads to is in the new tag set already, and must not be renamed again.
    finished = set(tag_map.values()) if new.tags else set()
    rest = {old: name for old, name in tag_map.items() if old not in finished}
    renamed = replace(new.renamed(tag_map), declared=new.renamed(rest).declared)
    lessons = before.renamed(rest) | renamed
    if new.code_names:
        _warn_of_unnamed(lessons, background, text)
    background = with_guesses(background, text, seed)
    return Taught(background=background, lessons=lessons, tokenizer=model.tokenizer_, seed=seed)


def with_guesses(background: Background, text: Corpus, seed: int) -> Background:
    """Returns the background with guesses from `text`, if its run came with none."""
    if background.guesses or not len(text.ids):
        return background
    from mitags.upos.guessing import guess_tags

    progress.say("The run has no guesses of the transfer model, so they are made from the text.")
    return replace(background, guesses=guess_tags(text, seed, None))


def _from_earlier(
    earlier: Tagger,
    background: Background,
    current: Lessons,
    labels: CodeNames,
    text: Corpus,
) -> tuple[Lessons, CodeNames]:
    """Returns its lessons followed by the `current` ones, and `labels` unless they were its."""
    old, lessons = background_of(earlier), lessons_of(earlier)
    if labels is not None and not isinstance(labels, Mapping):
        with suppress(OtherModelError):
            lessons, labels = lessons | _names(labels, old), None
    if not (lessons.tags or lessons.lexicon):
        raise MitagsError(
            "The earlier run was never taught, so it has nothing to carry over. "
            "Give the labels.tsv that was made for it as `labels`."
        )
    if old.tagger.fingerprint_ != background.tagger.fingerprint_:
        lessons = carried_over(lessons, old, text)
    return lessons | current, labels


def _names(labels: CodeNames, background: Background) -> Lessons:
    run = background.tagger
    if labels is None:
        return Lessons()
    if isinstance(labels, Mapping):
        for code in labels:
            check_count("labels", code, 0, len(run.classes_) - 1)
        return Lessons(code_names={int(code): checked_tag(name) for code, name in labels.items()})
    if labels == "auto":
        raise MitagsError("Teaching uses the guessed names anyway. Leave out `labels`.")
    naming = Naming.read(labels, run.fingerprint_, len(run.classes_))
    words = {word: name for word, name in naming.words.items() if name != NO_VALUE}
    codes = {code: name for code, name in naming.codes.items() if name != NO_VALUE}
    return Lessons(word_names=words, code_names=codes)


def _warn_of_unnamed(lessons: Lessons, background: Background, text: Corpus) -> None:
    k = len(background.tagger.classes_)
    if len(lessons.code_names) == k:
        return
    every_code = Lessons(code_names=dict.fromkeys(range(k), "") | lessons.code_names)
    counts = named_words(every_code, background, text)
    if unnamed := sum(count for (_, name), count in counts.items() if not name):
        logger.warning(
            "%d of the %d codes are unnamed, and they hold %.0f%% of the text. Their words get "
            "tags by guesswork. Name more codes, or answer the questions of `mitags ask`.",
            *(k - len(lessons.code_names), k, 100 * unnamed / counts.total()),
        )
