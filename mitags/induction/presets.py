"""The named recipes of `mitags induce`."""

from dataclasses import dataclass, replace

STARTS = ("search", "random")
LEVELS = ("token", "type")
AUTO = "auto"


@dataclass(frozen=True)
class Preset:
    start: str
    epochs: dict[str, int]  # by start
    batch_size: int
    learning_rate: float
    fold_case: bool
    most_restarts: int = 1
    # A larger vocabulary gets fewer restarts: as many as fit this many words × fine classes.
    search_budget: int = 0
    most_tokens: int | None = None  # that gradient training reads


_DEFAULT = Preset(
    start="search",
    epochs={"search": 2, "random": 10},
    batch_size=2048,
    learning_rate=0.05,
    fold_case=True,
    most_restarts=12,
    search_budget=17_000_000,
    most_tokens=1_000_000,
)

PRESETS = {
    "default": _DEFAULT,
    "best": replace(_DEFAULT, most_restarts=48, search_budget=140_000_000, most_tokens=4_000_000),
    # Stratos's model. This preset never changes.
    "paper": Preset(
        start="random",
        epochs={"search": 10, "random": 10},
        batch_size=80,
        learning_rate=0.002,
        fold_case=False,
    ),
}
