"""Which tiers of an ELAN file hold each speaker's words, and which hold their labels."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mitags.errors import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.field.document import unclear
from mitags.formats.field.eaf import Tier
from mitags.formats.field.names import ADDED, Role, matching, role_of


class Track(NamedTuple):
    """The tiers of one speaker."""

    utterances: Tier
    words: list[Tier]  # An utterance takes its words from the first of these that has any.
    text: Tier | None  # Otherwise this one is split.
    tags: list[Tier]  # A word takes its tag from the one that is under it.
    glosses: list[Tier]
    translations: list[Tier]
    references: list[Tier]


class TierChooser:
    def __init__(self, tiers: dict[str, Tier], source: str, choice: ReadingChoice) -> None:
        self._tiers, self._source = tiers, source
        self._named = {
            option: self._matching(option, pattern)
            for option in ("tier", "tag_tier", "gloss_tier")
            if (pattern := getattr(choice, option))
        }

    def tracks(self) -> list[Track]:
        chosen = [tier for tier in self._named.get("tier") or self._usual() if tier.values]
        tracks = list(map(self._track, chosen))
        if len({track.utterances.unit for track in tracks}) < len(tracks):
            raise self._unclear("has several such tiers for the same utterances", "tier")
        return tracks

    def _matching(self, option: str, pattern: str) -> list[Tier]:
        if names := matching(pattern, self._tiers):
            return [self._tiers[name] for name in names]
        raise self._unclear(f"has no tier {pattern!r}", option)

    def _unclear(self, problem: str, option: str) -> MitagsError:
        tiers = sorted(self._tiers.values(), key=lambda tier: not tier.values)
        values = {tier.name: tier.values for tier in tiers}
        remedy = f"Name one with `{option}`. A * stands for any speaker, as in 'tx@*'."
        return unclear(self._source, problem, values, remedy)

    def _usual(self) -> list[Tier]:
        """Returns each speaker's words, or else transcription, or else the one other tier."""
        by_speaker = defaultdict(list)
        for tier in self._tiers.values():
            if tier.values:
                by_speaker[tier.speaker].append(tier)
        known = {speaker: _transcriptions(tiers) for speaker, tiers in by_speaker.items()}
        types = {tier.type for tiers in known.values() for tier in tiers}
        chosen = []
        for speaker, tiers in by_speaker.items():
            unknown = [tier for tier in tiers if tier.role == "unknown" and not tier.has_words]
            if types:
                unknown = [tier for tier in unknown if tier.type in types]
            found = known[speaker] or (unknown if speaker or not types else [])
            if len(found) > 1:
                raise self._unclear("has several tiers that could hold its text", "tier")
            chosen += found
        if by_speaker and not chosen:
            raise self._unclear("has no tier that is named as a transcription is", "tier")
        return chosen

    def _track(self, chosen: Tier) -> Track:
        utterances = next(tier for tier in chosen.lineage if not tier.has_words).unit
        family = [tier for tier in utterances.family() if tier.values]
        whole = [tier for tier in family if tier.unit is utterances]
        cuts = [tier for tier in family if tier.has_words and tier.parent in (*whole, utterances)]
        if chosen.has_words:
            words = [chosen]
            texts = [tier for tier in chosen.lineage if tier in whole and tier.role != "reference"]
            text = next(iter(texts + _with_role(whole, "text")), None)
        else:
            cuts = [tier for tier in cuts if tier.parent in chosen.lineage]
            # Of two tiers of words, the one that others depend on is the one in use.
            cuts.sort(key=lambda tier: not tier.children)
            words, text = _with_role(cuts, "word")[:1], chosen
        words += [tier for tier in family if _is_added_words(tier) and tier.parent is text]
        cousins = [child for tier in utterances.lineage[1:] for child in tier.children]
        # Beside a tier of words, the gloss of a whole utterance is its translation.
        whole_glosses = _with_role(whole, "gloss") if words else []
        return Track(
            utterances=utterances,
            words=list(dict.fromkeys(words)),
            text=text,
            tags=self._labels(family, "tag", words),
            glosses=self._labels(family, "gloss", words),
            translations=_with_role(whole, "translation") or whole_glosses,
            references=_with_role([*utterances.lineage, *whole, *family, *cousins], "reference"),
        )

    def _labels(self, family: list[Tier], role: Role, words: list[Tier]) -> list[Tier]:
        """Those of whole words win over those of morphemes. Of several glosses the first does."""
        if named := self._named.get(f"{role}_tier"):
            return [tier for tier in named if tier in family]
        found = _with_role(family, role)
        units = [tier.unit for tier in words]
        inside = [tier for tier in found if set(units) & set(tier.lineage)]
        found = [tier for tier in inside if tier.unit in units] or inside or found
        if role == "tag" and len(found) > 1:
            raise self._unclear("has several tiers that could hold its tags", "tag_tier")
        return found[:1]


def _with_role(tiers: Iterable[Tier], role: Role) -> list[Tier]:
    return [tier for tier in tiers if tier.role == role]


def _transcriptions(tiers: list[Tier]) -> list[Tier]:
    """Toolbox's `tx` holds single words once it is imported, and then it is a tier of words."""
    pieces = [tier for tier in tiers if tier.has_words]
    texts = [tier for tier in _with_role(tiers, "text") if not tier.has_words]
    words = _with_role(pieces, "word") or _with_role(pieces, "text")
    return [tier for tier in words if tier.parent not in words] or texts


def _is_added_words(tier: Tier) -> bool:
    return tier.role == "added" and role_of(tier.name.removeprefix(ADDED)) == "word"
