"""The named recipes of `mitags induce`."""

from dataclasses import dataclass

STARTS = ("search", "random")


@dataclass(frozen=True)
class Preset:
    start: str
    epochs: dict[str, int]  # by start
    batch_size: int
    learning_rate: float
    fold_case: bool


PRESETS = {
    "default": Preset(
        start="search",
        epochs={"search": 2, "random": 10},
        batch_size=2048,
        learning_rate=0.05,
        fold_case=True,
    ),
    # Stratos's model. This preset never changes.
    "paper": Preset(
        start="random",
        epochs={"search": 10, "random": 10},
        batch_size=80,
        learning_rate=0.002,
        fold_case=False,
    ),
}
