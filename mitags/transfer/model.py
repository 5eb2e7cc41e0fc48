"""The fitted transfer model: its file, and its guesses for the words of a text."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError

from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.models.lexicon import certain, softmax
from mitags.models.naming import UD_TAGS
from mitags.search.weights import Weights
from mitags.storage.state import State, nest, pack, part, unpack
from mitags.transfer.classes import Classes
from mitags.transfer.network import Network
from mitags.transfer.words import Words

SHIPPED = Path(__file__).with_name("weights.safetensors")
# Of the statistics and the network's shape. A file of another layout must be fitted again.
LAYOUT = 1
MOST_TOKENS = 400_000  # that the statistics are counted on
_WORDS_AT_A_TIME = 1024


@dataclass(frozen=True)
class TransferModel:
    """All that is fitted to other languages' tags: some networks, and the search's weights."""

    networks: Sequence[Network]
    search_weights: Weights
    version: str = ""

    @classmethod
    def load(cls, path: PathLike | None = None) -> "TransferModel":
        """From a file that `scripts/fit_transfer.py` wrote; by default, the one that ships."""
        if path is None:
            return _shipped()
        try:
            return cls._unpack(Path(path).read_bytes())
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise MitagsError(
                f"`transfer` is {path}, which is no transfer model of this version ({error}). "
                "Give a file that scripts/fit_transfer.py wrote."
            ) from None

    @classmethod
    def _unpack(cls, data: bytes) -> Self:
        state = unpack(data)
        if state["layout"] != LAYOUT:
            raise ValueError(f"its layout is {state['layout']}, not {LAYOUT}")
        parts = (part(f"network{number}", state) for number in range(int(state["networks"])))
        networks = [Network({name: own[name].astype(np.float32) for name in own}) for own in parts]
        weights = {name: float(value) for name, value in part("search", state).items()}
        return cls(networks, weights, f"{LAYOUT}-{hashlib.sha256(data).hexdigest()[:8]}")

    def save(self, path: Path) -> None:
        state: State = {"layout": LAYOUT, "networks": len(self.networks)}
        for number, network in enumerate(self.networks):
            halves = {name: own.astype(np.float16) for name, own in network.weights.items()}
            state |= nest(f"network{number}", halves)
        path.write_bytes(pack(state | nest("search", dict(self.search_weights))))

    def guess(self, corpus: Corpus, partitions: Sequence[np.ndarray]) -> np.ndarray:
        """[word, UPOS tag] probabilities, averaged over the partitions and the networks."""
        sample = corpus.sample(MOST_TOKENS)
        is_seen = sample.counts > 0
        words = Words.of(sample if is_seen.all() else sample[:])
        guesses = np.zeros((len(is_seen), len(UD_TAGS)), np.float32)
        for classes in partitions:
            seen = self._guess_from(Classes(words, classes[is_seen]), int(is_seen.sum()))
            guesses[is_seen] += seen
            if not is_seen.all():  # a word outside the sample is like the others of its class
                members = certain(classes[is_seen], classes.max() + 1).T
                means = (members @ seen + seen.mean(0)) / (members.sum(1)[:, None] + 1)
                guesses[~is_seen] += means[classes[~is_seen]]
        return guesses / len(partitions)

    def _guess_from(self, classes: Classes, types: int) -> np.ndarray:
        whole = classes.features[None], classes.pair_features[None]
        vectors = [network.class_vectors(*whole) for network in self.networks]
        guesses = np.zeros((types, len(UD_TAGS)), np.float32)
        for block in np.array_split(np.arange(types), 1 + types // _WORDS_AT_A_TIME):
            inputs = classes.inputs(block)
            for network, own in zip(self.networks, vectors, strict=True):
                scores = network.word_scores(own, inputs.words[None], inputs.profiles[None])
                guesses[block] += softmax(scores[0])
        return guesses / len(self.networks)


@cache
def _shipped() -> TransferModel:
    return TransferModel.load(SHIPPED)
