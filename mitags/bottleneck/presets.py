"""The named recipes of `mitags vib`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

DEFAULT_VECTORS = "google-bert/bert-base-multilingual-cased"
BUILTIN = "builtin"
DEMO_EPOCHS = 5
DEFAULT_DIMENSIONS = 256
REPRESENTATIONS = ("vib", "identity", "pca", "mlp", "pos", "tags:RUN")
LIKELIHOODS = ("heads", "tree")

HOT, COLD = 5.0, 0.5


@dataclass(frozen=True)
class Sizes:
    """The network's layers. They are saved with a run, so a preset is free to change them."""

    encoder: int = 512
    tag: int = 128
    lstm: int = 192  # in each direction
    lstm_layers: int = 2
    arc: int = 192
    label: int = 48
    turning_pairs: int = 0  # of the arcs' dimensions, which turn with a word's position
    # Of the builtin vectors:
    word: int = 100
    character: int = 50
    context: int = 150


@dataclass(frozen=True)
class Preset:
    """The schedules are functions of the epoch, from 0, and of the share of training done."""

    settings: dict[str, float | bool]
    sizes: Sizes
    discrete_beta: float
    gaussian_beta: float
    gamma_per_beta: float
    temperature: Callable[[int, float], float]
    rate_factor: Callable[[float], float]
    adam_betas: tuple[float, float]
    most_sentences: int | None  # in a batch
    alternates: bool  # between the token encoder and the rest, epoch by epoch


PRESETS = {
    "default": Preset(
        settings={
            "epochs": 28,
            "samples": 1,
            "batch_size": 900,
            "learning_rate": 2e-3,
            "weight_decay": 0.0,
            "sample_tags": False,
        },
        sizes=Sizes(label=96, turning_pairs=32),
        discrete_beta=0.002,
        gaussian_beta=0.0003,
        gamma_per_beta=0.0,
        temperature=lambda epoch, done: HOT * (COLD / HOT) ** min(1.0, done / 0.7),
        rate_factor=lambda done: min(1.0, (1 - done) / 0.8),
        adam_betas=(0.9, 0.9),
        most_sentences=None,
        alternates=False,
    ),
    # Li and Eisner's settings. This preset never changes.
    "paper": Preset(
        settings={
            "epochs": 50,
            "samples": 5,
            "batch_size": 600,
            "learning_rate": 1e-3,
            "weight_decay": 1e-4,
            "sample_tags": True,
        },
        sizes=Sizes(),
        discrete_beta=0.1,
        gaussian_beta=1e-5,
        gamma_per_beta=1.0,
        temperature=lambda epoch, done: max(COLD, HOT * math.exp(-0.1 * epoch)),
        rate_factor=lambda done: 1.0,
        adam_betas=(0.9, 0.999),
        most_sentences=20,
        alternates=True,
    ),
}
