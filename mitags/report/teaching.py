"""What a taught run was taught, and how accurate it is, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

_KINDS = {
    "tagged_words": ("tagged word", "tagged words"),
    "answers": ("answer", "answers"),
    "dictionary_words": ("word of a dictionary", "words of a dictionary"),
    "named_codes": ("named code", "named codes"),
    "carried_words": ("word named in an earlier run", "words named in an earlier run"),
}


def teaching_lines(teaching: Mapping[str, Any]) -> Iterator[str]:
    """From `teaching` in `metrics.json`."""
    sizes = teaching["taught"]
    *others, last = [f"{n:,} {_KINDS[kind][n != 1]}" for kind, n in sizes.items() if n]
    yield f"Taught from {', '.join(others)}{' and ' * bool(others)}{last}."
    if guessed := teaching["guessed_tags"]:
        yield f"These of UD's tags were not taught, and are only guessed: {' '.join(guessed)}."
    if not teaching["has_guesses"]:
        yield "This run has no guesses of the transfer model. Teach with --text to add them."
    if not (estimate := teaching["estimate"]):
        yield "An estimate of its accuracy needs tags in at least five sentences."
        return
    low, high = estimate["interval"]
    yield (
        f"Estimated accuracy: {estimate['accuracy']:.1f}% (95% interval {low:.1f} to {high:.1f}), "
        f"cross-validated on {estimate['words']:,} words."
    )
    if estimate["on_answers"]:
        yield (
            "Questions are about the hardest words, so running text will score higher. "
            "For a fair estimate, tag about ten sentences picked at random."
        )
