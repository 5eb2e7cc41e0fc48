"""What `mitags eval` prints: exact accuracy first, where the tags are names."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from mitags.report.tables import Table
from mitags.report.terminal import SCORES, score_line, score_lines

_CONFUSIONS_SHOWN = 10
_TREE_SCORES = ("uas", "las")


def evaluation_lines(scores: Mapping[str, Any]) -> Iterator[str]:
    """From the result of `evaluate(details=True)`. What was copied from the gold is left out."""
    copied = scores.get("copied_from_gold")
    has_names = "accuracy" in scores and copied != "tags"
    trees = {} if copied == "trees" else _only(scores, _TREE_SCORES)
    classes = {} if copied == "tags" else _only(scores, SCORES.keys() - _TREE_SCORES)
    if has_names:
        blocks = [
            [*_accuracy_lines(scores), *score_lines(trees)],
            _alignment_lines(scores, has_names),
            _tag_table(scores["tags"]).lines(),
            _confusion_table(scores["confusions"]).lines() if scores["confusions"] else [],
            ["As classes, whatever their names:", *score_lines(classes)],
        ]
    else:
        blocks = [score_lines(classes | trees), _alignment_lines(scores, has_names)]
    if copied:
        blocks.append([f"The {copied} are those of the gold corpus, so they are not scored."])
    first, *others = filter(None, map(list, blocks))
    yield from first
    for block in others:
        yield from ["", *block]


def _only(scores: Mapping[str, Any], keys: Container[str]) -> dict[str, float]:
    return {key: value for key, value in scores.items() if key in keys}


def _accuracy_lines(scores: Mapping[str, Any]) -> Iterator[str]:
    yield score_line("accuracy", scores["accuracy"])
    for kind in ("known", "unknown"):
        if words := scores.get(f"{kind}_words"):
            yield score_line(f"  on {kind} words", scores[f"{kind}_accuracy"]) + f" of {words:,}"


def _alignment_lines(scores: Mapping[str, Any], has_names: bool) -> Iterator[str]:
    if "aligned_words" not in scores:
        return
    yield "The text was tokenised otherwise than the gold."
    yield score_line("gold words that line up", scores["aligned_words"])
    if has_names:
        yield score_line("accuracy on those", scores["accuracy_on_aligned"])
        yield score_line("F1 of tags, as in udeval", scores["tags_f1"])
        yield "Accuracy counts the other gold words as errors."
    if "many_to_one" in scores:
        yield "The scores of classes leave the other gold words out."


def _tag_table(tags: Mapping[str, Mapping[str, float]]) -> Table:
    rows = [
        [
            name,
            row["precision"] if row["predicted"] else None,
            row["recall"] if row["gold"] else None,
            row["f1"],
            f"{row['gold']:,}",
            f"{row['predicted']:,}",
        ]
        for name, row in tags.items()
    ]
    return Table(["tag", "precision", "recall", "F1", "gold", "predicted"], rows, digits=1)


def _confusion_table(confusions: list[Mapping[str, Any]]) -> Table:
    errors = sum(row["words"] for row in confusions)
    rows = [
        [row["gold"], row["predicted"], f"{row['words']:,}", f"{row['words'] / errors:.1%}"]
        for row in confusions[:_CONFUSIONS_SHOWN]
    ]
    return Table(["gold", "confused with", "words", "of the confusions"], rows, text_columns=2)
