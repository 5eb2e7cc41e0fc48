"""Which settings go with which representation, and the values that they may take."""

from typing import Any

from mitags.bottleneck import presets
from mitags.errors import MitagsError, check_choice, check_count, check_number
from mitags.models.tagger import MOST_CODES
from mitags.vectors import BUILTIN

_NOISE = {"beta", "gamma", "samples", "max_information", "sample_tags"}
_VECTORS = {"vectors", "layers", "revision"}
# Besides those of training, which they all have.
OWN_SETTINGS = {
    "vib": {"k", "dim"} | _NOISE | _VECTORS,
    "identity": _VECTORS,
    "pca": {"dim"} | _VECTORS,
    "mlp": {"dim"} | _VECTORS,
    "pos": set(),
    "tags": set(),
}


def kind_of(representation: str) -> str:
    """`tags:RUN` is of the kind `tags`."""
    return representation.partition(":")[0]


def applicable(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings without those that their representation has no use for."""
    foreign = OWN_SETTINGS["vib"] - OWN_SETTINGS[kind_of(settings.get("representation", "vib"))]
    return {name: value for name, value in settings.items() if name not in foreign}


def check_combination(settings: dict[str, Any]) -> None:
    """For the settings as they were given, before any default is filled in."""
    kind, _, run = settings["representation"].partition(":")
    if not (kind == "tags" and run):
        check_choice("representation", settings["representation"], presets.REPRESENTATIONS)
    check_choice("preset", settings["preset"], presets.PRESETS)
    check_choice("likelihood", settings["likelihood"], presets.LIKELIHOODS)
    if settings["k"] is not None and settings["dim"] is not None:
        raise MitagsError("`k` asks for discrete tags and `dim` for vectors. Give only one.")
    for name in sorted(settings.keys() - applicable(settings).keys()):
        if settings[name] is not None:
            raise MitagsError(f"`{name}` does nothing for `representation='{kind}'`. Drop it.")
    if settings["vectors"] == BUILTIN and (settings["layers"] or kind == "pca"):
        raise MitagsError(
            "`layers` and `representation='pca'` need frozen vectors, and the builtin ones are "
            "trained with the parser. Name a pretrained encoder with `vectors`."
        )


def check_values(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if value is None:
            continue
        if name in ("k", "dim"):
            check_count(name, value, 1, MOST_CODES)
        elif name in ("epochs", "samples", "batch_size"):
            check_count(name, value, 1)
        elif name in ("beta", "gamma", "weight_decay", "dropout"):
            check_number(name, value)
        elif name in ("learning_rate", "max_information"):
            check_number(name, value, positive=True)
    if (settings["dropout"] or 0) >= 1:
        raise MitagsError(f"`dropout` is {settings['dropout']!r}. Give a share below 1.")
    if settings["max_information"]:
        check_number("beta", settings["beta"], positive=True)
