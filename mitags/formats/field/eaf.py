"""The tiers of an ELAN file as trees of annotations, whichever way each is tied to its parent."""

import logging
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mitags.corpus.sentence import malformed
from mitags.formats.field import markup
from mitags.formats.field.markup import Element
from mitags.formats.field.names import Role, role_of

logger = logging.getLogger(__name__)

_MAX_DEPTH = 50
# A speaker is after `@`, or is a capital at either end, as in `A_word-txt-en`.
_SPEAKER = re.compile(r"@(.+)|^([A-Z]\d?)[_ -]|[_ -]([A-Z]\d?)$")


@dataclass(eq=False, slots=True)
class Annotation:
    element: Element
    value: str
    start: int = 0  # This is in milliseconds. One with no time of its own has the last before it.
    parent: "Annotation | None" = None

    @property
    def id(self) -> str:
        return self.element.get("ANNOTATION_ID", "")

    @property
    def start_slot(self) -> str | None:
        return self.element.get("TIME_SLOT_REF1")

    @property
    def end_slot(self) -> str | None:
        return self.element.get("TIME_SLOT_REF2")


@dataclass(eq=False)
class Tier:
    element: Element
    name: str
    type: str  # This is its linguistic type.
    annotations: list[Annotation]
    divides: bool  # Whether an annotation of its parent may have several of these.
    parent: "Tier | None" = None
    children: list["Tier"] = field(default_factory=list)
    # These are its annotations, in order, under each of its parent's.
    under: dict[Annotation, list[Annotation]] = field(default_factory=dict)

    @cached_property
    def values(self) -> list[str]:
        return [annotation.value for annotation in self.annotations if annotation.value]

    @cached_property
    def role(self) -> Role:
        name = self.name
        if speaker := self.element.get("PARTICIPANT"):
            # It must stand alone, since `POS` holds the speaker `P`.
            name = re.sub(rf"(?<![^\W_]){re.escape(speaker)}(?![^\W_])", "", name)
        by_name, by_type = role_of(name.strip("@")), role_of(self.type)
        return by_type if by_name == "unknown" and by_type != "note" else by_name

    @cached_property
    def lineage(self) -> list["Tier"]:
        """This tier, its parent, and so on up."""
        return [self, *(self.parent.lineage if self.parent else [])]

    @cached_property
    def unit(self) -> "Tier":
        """The tier whose stretches this one's annotations are about: itself, unless it is 1:1."""
        return next(tier for tier in self.lineage if tier.divides or not tier.parent)

    @cached_property
    def has_words(self) -> bool:
        """Whether it cuts a larger unit into pieces that are mostly single words."""
        phrases = sum(" " in value for value in self.values)
        if self.unit.parent is None or 4 * phrases > len(self.values):
            return False
        is_cut = any(len(pieces) > 1 for pieces in self.unit.under.values())
        return is_cut or self.role in ("word", "morpheme")

    @cached_property
    def speaker(self) -> str:
        for tier in reversed(self.lineage):
            found = _SPEAKER.search(tier.name)
            if speaker := tier.element.get("PARTICIPANT") or (found and "".join(found.groups(""))):
                return " ".join(speaker.split())
        return ""

    def family(self) -> Iterator["Tier"]:
        """Yields this tier and all below it."""
        yield self
        for child in self.children:
            yield from child.family()

    def below(self, annotation: Annotation, its_tier: "Tier") -> list[Annotation]:
        """Returns this tier's annotations under one of a tier above it, or of itself."""
        if self is its_tier or self.parent is None:
            return [annotation]
        parents = self.parent.below(annotation, its_tier)
        return [child for parent in parents for child in self.under.get(parent, ())]

    def beside(self, annotation: Annotation, its_tier: "Tier") -> list[Annotation]:
        """Returns this tier's annotations that go with one of any other tier in its tree."""
        while its_tier not in self.lineage and annotation.parent and its_tier.parent:
            annotation, its_tier = annotation.parent, its_tier.parent
        return self.below(annotation, its_tier) if its_tier in self.lineage else []


def read_tiers(root: Element, source: str) -> dict[str, Tier]:
    constraints = {
        kind.get("LINGUISTIC_TYPE_ID"): kind.get("CONSTRAINTS")
        for kind in root.iterchildren("LINGUISTIC_TYPE")
    }
    tiers = {}
    for element in root.iterchildren("TIER"):
        name, type = element.get("TIER_ID", ""), element.get("LINGUISTIC_TYPE_REF", "")
        if name in tiers:
            problem = f"two tiers are called {name!r}. Rename one."
            raise malformed(source, markup.line_of(element), problem)
        found = element.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")
        annotations = [Annotation(at, markup.text_of(next(iter(at), None))) for at in found]
        divides = constraints.get(type) != "Symbolic_Association"
        tiers[name] = Tier(element, name, type, annotations, divides)
    for tier in tiers.values():
        tier.parent = tiers.get(tier.element.get("PARENT_REF", "\0"))
        if tier.parent:
            tier.parent.children.append(tier)
    times = _times(root)
    level = [tier for tier in tiers.values() if tier.parent is None]
    done = set()
    for _ in range(_MAX_DEPTH):
        for tier in level:
            _link(tier, times, source)
        done.update(level)
        level = [child for tier in level for child in tier.children]
    if left := [tier for tier in tiers.values() if tier not in done]:
        tier = left[0]
        problem = f"the parents of the tier {tier.name!r} go round, or too deep. Mend PARENT_REF."
        raise malformed(source, markup.line_of(tier.element), problem)
    return tiers


def _times(root: Element) -> dict[str | None, int]:
    times, last = {}, 0
    for slot in root.iterfind("TIME_ORDER/TIME_SLOT"):
        value = slot.get("TIME_VALUE", "")
        last = int(value) if value.isdecimal() and len(value) < 19 else last
        times[slot.get("TIME_SLOT_ID")] = last
    return times


def _link(tier: Tier, times: dict[str | None, int], source: str) -> None:
    """Gives each annotation its start and its parent, and puts those of one parent in order."""
    for annotation in tier.annotations:
        annotation.start = times.get(annotation.start_slot, 0)
    if tier.parent is None:
        return
    parents = sorted(tier.parent.annotations, key=lambda parent: parent.start)
    starts = [parent.start for parent in parents]
    by_id = {parent.id: parent for parent in parents}
    by_slot = {parent.start_slot: parent for parent in parents}
    under = defaultdict(list)
    for annotation in _in_order(tier.annotations):
        if annotation.start_slot:
            before = bisect_right(starts, annotation.start)
            by_time = parents[before - 1] if before else None
            annotation.parent = by_slot.get(annotation.start_slot, by_time)
            # A slot between two subdivisions may have no time, so the next follows this one.
            if annotation.parent and annotation.parent.end_slot != annotation.end_slot:
                by_slot.setdefault(annotation.end_slot, annotation.parent)
        elif parent := by_id.get(annotation.element.get("ANNOTATION_REF", "")):
            annotation.parent, annotation.start = parent, parent.start
        if annotation.parent:
            under[annotation.parent].append(annotation)
    tier.under = dict(under)
    if lost := sum(at.parent is None and bool(at.value) for at in tier.annotations):
        logger.warning("%s: %d annotations of %s have no parent.", source, lost, tier.name)


def _in_order(annotations: list[Annotation]) -> Iterator[Annotation]:
    """Yields each annotation once, after the one that it follows, and otherwise by time."""
    by_id: dict[str | None, Annotation] = {annotation.id: annotation for annotation in annotations}
    by_end = {annotation.end_slot: annotation for annotation in annotations if annotation.end_slot}
    seen: set[Annotation] = set()
    for last in sorted(annotations, key=lambda annotation: annotation.start):
        chain: list[Annotation] = []
        current: Annotation | None = last
        while current and current not in seen:
            seen.add(current)
            chain.append(current)
            previous = by_id.get(current.element.get("PREVIOUS_ANNOTATION"))
            current = previous or by_end.get(current.start_slot or "")
        yield from reversed(chain)
