"""The named recipes of `mitags induce`."""

from dataclasses import dataclass

ANNEALING_BATCH = 8192  # `mmi` needs this many tokens to estimate its table of pairs of codes


@dataclass(frozen=True)
class Preset:
    start: str
    encoders: str
    epochs: dict[str, int]  # by start; annealing's follow the size of the text
    batch_size: int  # of Adam
    learning_rate: float
    fold_case: bool
    most_restarts: int = 1
    # A larger vocabulary gets fewer restarts: as many as fit this many words × fine classes.
    budget: int = 0
    most_tokens: int | None = None  # that gradient training reads
    most_counted: int | None = None  # a longer text is thinned to about this many tokens


_DEFAULT = Preset(
    start="search",
    encoders="linear",
    epochs={"search": 1, "random": 10},
    batch_size=2048,
    learning_rate=0.05,
    fold_case=True,
    most_restarts=8,
    budget=12_000_000,
    most_tokens=1_000_000,
    most_counted=40_000_000,
)

PRESETS = {
    "default": _DEFAULT,
    "best": _DEFAULT,  # no slower recipe has done better
    # Stratos's model. This preset never changes.
    "paper": Preset(
        start="random",
        encoders="paper",
        epochs={"search": 10, "random": 10},
        batch_size=80,
        learning_rate=0.002,
        fold_case=False,
    ),
}
