"""The inducer's settings: their defaults, and the combinations that make no sense."""

from typing import Any

from mitags.errors import MitagsError, check_choice, check_count, check_number
from mitags.induction.presets import AUTO, LEVELS, PRESETS, STARTS
from mitags.models import registry


def resolve(given: dict[str, Any]) -> dict[str, Any]:
    """The given settings and the preset's for the rest. `restarts` waits for the vocabulary."""
    check_choice("objective", given["objective"], registry.names("objective"))
    check_choice("preset", given["preset"], PRESETS)
    preset, start = PRESETS[given["preset"]], _start(given)
    epochs = preset.epochs[start] if given["epochs"] is None else given["epochs"]
    check_count("epochs", epochs, 0)
    in_context = epochs > 0 and (is_anchored(given["preset"], start) or bool(given["vectors"]))
    defaults = {
        "start": start,
        "epochs": epochs,
        "batch_size": preset.batch_size,
        "learning_rate": preset.learning_rate,
        "fold_case": preset.fold_case,
        "level": "token" if in_context else "type",
    }
    settings = {name: own if given[name] is None else given[name] for name, own in defaults.items()}
    _check(given | settings)
    if settings["level"] == "token" and not in_context:
        raise MitagsError(
            "`level='token'` needs gradient training, either from the search with the default or "
            "best preset, or with `vectors`. Use `level='type'`, or change those settings."
        )
    return settings


def is_anchored(preset: str, start: str | None) -> bool:
    return start == "search" and preset != "paper"


def _start(given: dict[str, Any]) -> str:
    from mitags.search.recipe import HARD_FORMS

    searchable = given["objective"] in HARD_FORMS
    usual = PRESETS[given["preset"]].start if searchable else "random"
    start = given["start"] or ("search" if given["epochs"] == 0 else usual)
    check_choice("start", start, STARTS)
    if start == "search" and not searchable:
        raise MitagsError(
            f"The search has no form of the objective {given['objective']}. "
            "Use `start='random'`, with at least one epoch."
        )
    if start == "random" and given["epochs"] == 0:
        raise MitagsError("`start='random'` with `epochs=0` learns nothing. Drop one of them.")
    return start


def _check(settings: dict[str, Any]) -> None:
    if not isinstance(settings["fold_case"], bool):
        raise MitagsError(f"fold-case is {settings['fold_case']!r}. Give true or false.")
    check_choice("level", settings["level"], LEVELS)
    check_count("batch_size", settings["batch_size"], 2)
    check_number("learning_rate", settings["learning_rate"], positive=True)
    check_count("min_count", settings["min_count"], 1)
    for name in ("max_types", "restarts"):
        if settings[name] is not None:
            check_count(name, settings[name], 1)
    chooses_k = settings["k"] == AUTO
    if settings["start"] == "random" and (chooses_k or settings["restarts"]):
        option = "`k='auto'`" if chooses_k else "`restarts`"
        raise MitagsError(f"{option} belongs to the search. Drop it, or use `start='search'`.")
    if chooses_k and settings["restarts"] == 1:
        raise MitagsError("`k='auto'` compares restarts. Give `restarts=2` or more.")
    if settings["vectors"] is None and (settings["layers"] or settings["revision"]):
        raise MitagsError(
            "`layers` and revision describe `vectors`. Name an encoder, or drop them."
        )
