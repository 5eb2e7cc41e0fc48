"""ELAN's annotation files (`.eaf`). The utterances of all speakers are read in order of time."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from mitags.corpus.sentence import NO_VALUE, Notes, Sentence
from mitags.corpus.tokenizer import Tokenizer
from mitags.formats.choices import ReadingChoice
from mitags.formats.field import markup
from mitags.formats.field.document import Tag, label, make_sentence
from mitags.formats.field.eaf import Annotation, Tier, read_tiers
from mitags.formats.field.elan_adding import Additions
from mitags.formats.field.elan_tiers import TierChooser, Track
from mitags.formats.field.morphemes import Morpheme, affix_tags, word_gloss, word_tag
from mitags.formats.field.utterances import labels_of, words_of
from mitags.formats.files import text_name


class _Utterance(NamedTuple):
    track: Track
    annotation: Annotation
    tier: Tier  # This holds its words, or else its text.
    pieces: list[Annotation]  # These are on that tier.
    words: list[str]

    @property
    def is_split(self) -> bool:
        return self.tier in self.track.words

    def note(self, tiers: list[Tier]) -> str:
        """Returns what the first of these tiers that is filled here says of the utterance."""
        found = (tier.beside(self.annotation, self.track.utterances) for tier in tiers)
        return next(filter(None, (annotation.value for annotation in chain(*found))), "")

    def morphemes(self, tiers: list[Tier]) -> list[list[Morpheme]]:
        """Returns each word's morphemes or analyses, with the values of `tiers` for labels."""
        for tier in tiers if self.is_split else ():
            if self.tier.unit in tier.lineage:
                parts = (tier.unit.beside(word, self.tier) for word in self.pieces)
                return [[_morpheme(part, tier) for part in word] for word in parts]
        # One annotation may hold the labels of the whole utterance.
        line = self.note([tier for tier in tiers if tier.unit is self.track.utterances])
        return [[Morpheme("", value)] for value in labels_of(line, self.words)]


class Elan:
    def __init__(self, text: str, source: str, choice: ReadingChoice) -> None:
        self._root, self._source = markup.parse(text, source, "ANNOTATION_DOCUMENT"), source
        tracks = TierChooser(read_tiers(self._root, source), source, choice).tracks()
        utterances = chain(*(_utterances(track, choice.tokenizer) for track in tracks))
        self._utterances = sorted(utterances, key=lambda utterance: utterance.annotation.start)
        tagged = [utterance.morphemes(utterance.track.tags) for utterance in self._utterances]
        self._of_affixes = affix_tags(chain.from_iterable(tagged))
        self.sentences = list(map(self._sentence, self._utterances, tagged))
        if self.sentences:
            self.sentences[0].document = text_name(source)
        used = {
            "text": [utterance.tier for utterance in self._utterances],
            "tags": [tier for track in tracks for tier in track.tags],
            "glosses": [tier for track in tracks for tier in track.glosses],
        }
        listed = (f"{what} in {_kinds(tiers)}" for what, tiers in used.items() if tiers)
        self.description = f"ELAN, with {', '.join(listed) or 'no text'}"

    def _sentence(self, utterance: _Utterance, tagged: list[list[Morpheme]]) -> Sentence:
        track = utterance.track
        tags = [word_tag(word, self._of_affixes) for word in tagged]
        glosses = map(word_gloss, utterance.morphemes(track.glosses))
        reference = utterance.note(track.references)
        translation = utterance.note(track.translations)
        notes = Notes(reference, track.utterances.speaker, translation)
        tokens = list(zip(utterance.words, tags, glosses, strict=True))
        line = markup.line_of(utterance.annotation.element)
        return make_sentence(tokens, notes, self._source, line)

    def with_tags(self, tags: Sequence[Sequence[Tag]], encoding: str) -> bytes:
        """Each tier of words gets a new tier of tags, and one of origins if any is a person's."""
        additions = Additions(self._root)
        has_origins = not all(tag.is_guess for tag in chain.from_iterable(tags))
        for utterance, its_tags in zip(self._utterances, tags, strict=True):
            tier, words = utterance.tier.element, [piece.element for piece in utterance.pieces]
            if not utterance.is_split:
                tier, words = additions.divide(tier, words[0], utterance.words)
            for word, tag in zip(words, its_tags, strict=True):
                tag_tier, tagged = additions.label(tier, word, "pos", tag.name)
                if has_origins:
                    additions.label(tag_tier, tagged, "by", tag.origin)
        additions.finish()
        return markup.serialised(self._root)


def _utterances(track: Track, tokenizer: Tokenizer | None) -> Iterator[_Utterance]:
    for annotation in track.utterances.annotations:
        for tier in filter(None, [*track.words, track.text]):
            pieces = [piece for piece in tier.below(annotation, track.utterances) if piece.value]
            words = [piece.value for piece in pieces]
            if words and tier not in track.words:
                words = words_of(" ".join(words), tokenizer)
            if words:
                yield _Utterance(track, annotation, tier, pieces, words)
                break


def _morpheme(part: Annotation, labels: Tier) -> Morpheme:
    found = labels.below(part, labels.unit)
    value = label(found[0].value) if found else NO_VALUE
    return Morpheme(part.value if labels.unit.role == "morpheme" else "", value)


def _kinds(tiers: list[Tier]) -> str:
    """Returns `tx@*` for `tx@Ana` and `tx@Ben`."""
    kinds = ("".join(tier.name.partition("@")[:2]).replace("@", "@*") for tier in tiers)
    return " and ".join(dict.fromkeys(kinds))
