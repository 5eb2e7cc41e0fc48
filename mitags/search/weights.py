"""How much each kind of evidence counts in finding classes. `scripts/tune_search.py` fits this."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

# By name. Each is the value for a text of `USUAL_TOKENS`, except that those under `tenfold.` are
# the factors by which others grow when the text is ten times as long.
Weights: TypeAlias = Mapping[str, float]

USUAL_TOKENS = 30_000
# The weights were fitted on texts of these sizes, and are not carried on beyond them.
FITTED_TOKENS = 5_000, 200_000
LEAST_SWEEPS, MOST_SWEEPS = 10, 40


@dataclass(frozen=True)
class Recipe:
    """The weights for one objective on one text."""

    codes: dict[int, float]  # by distance: on the information in the neighbours' codes
    words: dict[int, float]  # and on that in the neighbouring words
    over_types: dict[str, float]  # by trait, where each word type counts once
    over_tokens: dict[str, float]
    uneven_sizes: float
    # Counts of tokens are raised to this power, or a few frequent words would claim most classes.
    damping: float
    concentration: float  # of the Dirichlet prior on each class's values
    hottest: float
    coldest: float
    sweeps: int

    @classmethod
    def of(cls, weights: Weights, objectives: Collection[str], tokens: int, window: int) -> Self:
        """`objectives` holds `mmi`, `variational`, both or neither."""
        size = min(max(tokens, FITTED_TOKENS[0]), FITTED_TOKENS[1]) / USUAL_TOKENS

        def grown(name: str, group: str) -> float:
            return weights[name] * weights[f"tenfold.{group}"] ** math.log10(size)

        def by_distance(objective: str) -> dict[int, float]:
            if objective not in objectives:
                return {}
            prefix = f"sum.{objective}" if len(objectives) > 1 else objective
            near, far = (grown(f"{prefix}.{distance}", objective) for distance in (1, 2))
            return {step + 1: near * (far / near) ** step for step in range(window)}

        def by_trait(group: str) -> dict[str, float]:
            names = [name for name in weights if name.startswith(f"{group}.")]
            return {name.removeprefix(f"{group}."): grown(name, group) for name in names}

        return cls(
            codes=by_distance("mmi"),
            words=by_distance("variational"),
            over_types=by_trait("types"),
            over_tokens=by_trait("tokens"),
            uneven_sizes=grown("uneven sizes", "uneven sizes"),
            damping=1 - weights["damping"],
            concentration=weights["concentration"],
            hottest=grown("hottest", "temperature"),
            coldest=grown("coldest", "temperature"),
            sweeps=min(max(round(MOST_SWEEPS / math.sqrt(size)), LEAST_SWEEPS), MOST_SWEEPS),
        )
