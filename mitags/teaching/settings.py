"""How the taught tagger learns. `eval/tune_teaching.py` finds these values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_RATES = {
    "lower": 0.15,
    "lower ±1": 0.03,
    "lower ±2": 0.01,
    "ending 1": 0.02,
    "ending 2": 0.04,
    "ending 2 ±1": 0.01,
    "ending 3": 0.04,
    "ending 4": 0.04,
    "beginning 1": 0.015,
    "beginning 2": 0.03,
    "beginning 3": 0.04,
    "beginning 4": 0.05,
    "beginning 6": 0.05,
    "shape": 0.02,
    "shape ±1": 0.005,
    "frequency": 0.005,
    "code": 0.02,
    "code ±1": 0.01,
    "code ±2": 0.003,
    "class": 0.01,
    "class ±1": 0.002,
    "guess": 0.02,
    "word's guess": 0.02,
    "guess -1": 0.01,
    "guess +1": 0.01,
    "vector": 0.2,
    "transitions": 0.01,
}


@dataclass(frozen=True)
class Settings:
    """Args:
    rates: The first learning rate of each group of features. All fall evenly to zero.
    epochs: Passes over the examples.
    dropout: The share of the features that a step leaves out.
    guess_weight: Multiplies the logarithm of the guesses, in the scores that learning starts from.
    guess_floor: Is added to them first.
    trust: How many tokens' worth of belief it takes that a guessed tag is the tag of that name.
    doubt: The same, that it is any other tag.
    name_weight: The score that a named code gives its name.
    entry_weight: Of an example from the dictionary, against a tagged token's 1.
    named_weight: The same, of an example from a named code.
    """

    rates: Mapping[str, float] = field(default_factory=_RATES.copy)
    epochs: int = 10
    dropout: float = 0.2
    guess_weight: float = 0.7
    guess_floor: float = 0.003
    trust: float = 10.0
    doubt: float = 0.5
    name_weight: float = 3.0
    entry_weight: float = 0.5
    named_weight: float = 0.2
