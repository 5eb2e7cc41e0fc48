"""Whether a saved run's encoder was given a space before each word.

mitags 0.1 gave none to some tokenizers, such as ModernBERT's, which then glued the words together.
Its runs learned from those vectors, and so must go on reading them.
"""

import numpy as np

from mitags.storage.state import State

_KEY = "spaced"


def spacing_state(spaced: bool) -> State:
    return {_KEY: np.array(True)} if spaced else {}


def was_spaced(state: State) -> bool:
    return _KEY in state
