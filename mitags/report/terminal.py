"""Results as plain lines for a terminal."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.cells import cell_len

from mitags.escaping import for_terminal

SCORES = {
    "many_to_one": ("many-to-one", "%"),
    "many_to_one_ambiguous": ("on ambiguous words", "%"),
    "one_to_one": ("one-to-one", "%"),
    "v_measure": ("V-measure", "%"),
    "variation_of_information": ("variation of information", " bits"),
    "decoded_accuracy": ("decoder's accuracy", "%"),
    "uas": ("UAS", "%"),
    "las": ("LAS", "%"),
}

INFORMATION = {
    "mutual_information": "I(X;T)",
    "prior_kl": "I(X;T), at most",
    "type_kl": "I(T;X|word), at most",
    "tag_entropy": "H(T)",
    "conditional_tag_entropy": "H(T|X)",
    "tree_surprisal": "H(Y|T), at most",
    "surprisal": "H(Y|T), at most",
}


def run_lines(
    metrics: Mapping[str, Any], summary: Mapping[str, Any], most_codes: int | None = None
) -> Iterator[str]:
    if summary["codes"]:
        yield from [*code_lines(summary, most_codes), ""]
    yield from objective_lines(metrics)
    if scores := [*score_lines(metrics), *_information_lines(metrics)]:
        which = f", of the {metrics['tags']} tags, which are written" if "tags" in metrics else ""
        yield f"Scores on {for_terminal(metrics['corpus'])}{which}:"
        yield from (f"  {line}" for line in scores)
    if sampled := metrics.get("sampled"):
        yield "Of tags that are sampled, as in training:"
        yield from (f"  {line}" for line in [*score_lines(sampled), *_information_lines(sampled)])


def score_line(name: str, value: float, unit: str = "%") -> str:
    return f"{name:<25}{value:6.2f}{unit}"


def score_lines(metrics: Mapping[str, Any]) -> Iterator[str]:
    for key, (name, unit) in SCORES.items():
        if key in metrics:
            yield score_line(name, metrics[key], unit)


def objective_lines(metrics: Mapping[str, Any]) -> Iterator[str]:
    objective = metrics["objective"]
    name, unit = for_terminal(objective["name"]), objective["unit"]
    is_on_dev = objective.get("measured_on") == "dev"
    where = "on the dev set" if is_on_dev else "as fitted to the training text"
    yield f"Objective {name}: {objective['value']:.3f} {unit}, {where}"
    if (held_out := objective.get("held_out")) is not None:
        yield f"On held-out text, where it estimates a lower bound: {held_out:.3f} {unit}"
    if changed := objective.get("changed_words"):
        yield f"Training the encoders changed the code of {changed:.1f}% of the words."
    if objective.get("merge") == "learned":
        yield "The classes were merged by a model that was fitted to other languages' gold tags."
    if vectors := objective.get("vectors"):
        yield from _vector_lines(vectors["weight"], bool(vectors["head"]))
    if curve := objective.get("agreement_by_k"):
        points = ", ".join(f"{k}: {share:.0f}%" for k, share in curve.items())
        yield f"Chose k = {metrics['k']} from the agreement between restarts, by k: {points}"


def _vector_lines(weight: float, has_head: bool) -> Iterator[str]:
    if not weight:
        yield "The vectors proved of no use on this text, so they count for nothing."
        return
    yield f"The vectors count for {weight:.0%} of their full weight on this text."
    if has_head:
        yield "Their head, which was fitted to other languages' gold tags, joins the guesses."
    else:
        yield "They have no head, so the guessed names come from the text alone."


def _information_lines(metrics: Mapping[str, Any]) -> Iterator[str]:
    for key, name in INFORMATION.items():
        if key in metrics.get("information", {}):
            yield score_line(name, metrics["information"][key], " nats a token")


def largest_first(codes: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Returns those of a summary's codes that are in use, from the largest."""
    return sorted((code for code in codes if code["tokens"]), key=lambda code: -code["tokens"])


def code_lines(summary: Mapping[str, Any], most: int | None = None) -> Iterator[str]:
    """The codes from the largest, each with as many of its words as fit the screen."""
    gold, width = summary["gold"], shutil.get_terminal_size((100, 24)).columns
    codes = largest_first(summary["codes"])
    titles = [title for title in ("name", "guess") if title in codes[0]]
    if gold:
        titles.append("mostly")
    yield "code   share   types  " + "".join(f"{title:<12}" for title in titles) + "commonest words"
    for code in codes[:most]:
        line = f"{code['code']:4}  {code['tokens'] / summary['tokens']:6.1%} {code['types']:7,} "
        line += "".join(f" {for_terminal(cell):<11}" for cell in _names(code, gold))
        for place, word in enumerate(map(for_terminal, code["words"])):
            if place and cell_len(f"{line} {word}") > width:
                break
            line += f" {word}"
        yield line
    if most and len(codes) > most:
        yield f"... and {len(codes) - most} smaller codes, which `mitags inspect` lists."


def _names(code: Mapping[str, Any], gold: Mapping[str, Any] | None) -> Iterator[str]:
    if "name" in code:
        yield code["name"]
    if guess := code.get("guess"):
        yield f"{guess['name']} {guess['probability']:.0%}"
    if gold:
        yield main_tag(gold, code["code"])


def main_tag(gold: Mapping[str, Any], code: int) -> str:
    """A code's commonest gold tag and its share, such as `NOUN 87%`."""
    counts = gold["counts"][code]
    if not any(counts):
        return ""
    return f"{gold['tags'][counts.index(max(counts))]} {max(counts) / sum(counts):.0%}"
