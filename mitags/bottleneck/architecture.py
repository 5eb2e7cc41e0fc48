"""The shape of the bottleneck's network, and its dropout."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

_SAVED_NAMES = {"rotary_pairs": "turning_pairs"}


@dataclass(frozen=True)
class Architecture:
    """All that a trained network's outputs depend on, besides its weights.

    It is saved with a run, so a preset is free to change it. A switch is saved only when it is on,
    and a new one must be off for the runs that were saved before it.
    """

    encoder: int = 512  # tanh units
    unscaled: bool = False  # leave their inputs as they are, however many are summed
    squared_variance: bool = False  # a Gaussian's variance is an output's square
    tag: int = 128  # the vector that the parser has for a discrete tag
    lstm: int = 192  # in each direction
    lstm_layers: int = 2
    arc: int = 192
    label: int = 48
    rotary_pairs: int = 0  # of the arcs' dimensions, which rotate with a word's position
    # Of the builtin vectors:
    word: int = 100
    character: int = 50
    context: int = 150

    def state(self) -> dict[str, Any]:
        fields = asdict(self).items()
        return {
            _SAVED_NAMES.get(name, name): int(value) for name, value in fields if value is not False
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        names = {saved: name for name, saved in _SAVED_NAMES.items()}
        fields: dict[str, Any] = {names.get(key, key): int(value) for key, value in state.items()}
        return cls(**fields)


class Dropout(NamedTuple):
    """The share of dimensions that training drops."""

    vectors: float  # before the token encoder
    parser: float  # of the tags, and after each of the parser's layers
    builtin: float  # inside the builtin vectors
