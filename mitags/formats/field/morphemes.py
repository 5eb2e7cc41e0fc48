"""A word's tag and gloss, from those of its morphemes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mitags.corpus.sentence import NO_VALUE

JOINERS = "-=~"


class Morpheme(NamedTuple):
    form: str
    label: str  # This is its tag or its gloss.

    @property
    def is_affix(self) -> bool:
        """Whether a hyphen or an equals sign ties it to a neighbour."""
        return any(text.strip(JOINERS) != text for text in (self.form, self.label))


def affix_tags(words: Iterable[Sequence[Morpheme]]) -> set[str]:
    """Returns the tags that a file mostly gives to affixes. They mark one that has no hyphen."""
    balance: Counter[str] = Counter()
    for morphemes in words:
        for morpheme in morphemes:
            balance[morpheme.label.strip(JOINERS)] += 1 if morpheme.is_affix else -1
    return set(+balance)


def word_tag(morphemes: Sequence[Morpheme], of_affixes: set[str]) -> str:
    """Returns the stem's tag. A compound or a choice of analyses has one only if they agree."""
    free = [morpheme for morpheme in morphemes if not morpheme.is_affix]
    stems = [morpheme for morpheme in free if morpheme.label not in of_affixes] or free or morphemes
    tags = {stem.label.strip(JOINERS) or NO_VALUE for stem in stems}
    return tags.pop() if len(tags) == 1 else NO_VALUE


def word_gloss(morphemes: Sequence[Morpheme]) -> str:
    """Returns `dog-PL` for the glosses `dog` and `PL`, or `dog=PL` if `PL` is of a clitic."""
    if len(morphemes) == 1:
        return morphemes[0].label
    pieces, joiner = [], ""
    for form, gloss in morphemes:
        if gloss != NO_VALUE and (bare := gloss.strip(JOINERS)):
            pieces += ["=" if joiner and "=" in (form[:1], gloss[0]) else joiner, bare]
            joiner = "=" if "=" in (form[-1:], gloss[-1]) else "-"
    return "".join(pieces) or NO_VALUE


def tied_runs(morphemes: Sequence[str]) -> list[list[int]]:
    """Returns the runs of morphemes that hyphens tie together, as in `ta- ki -m`."""
    runs: list[list[int]] = []
    for at, morpheme in enumerate(morphemes):
        if runs and (morpheme[0] in JOINERS or morphemes[at - 1][-1] in JOINERS):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs
