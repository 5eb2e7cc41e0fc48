"""Scoring a model, or any tool's output, against gold tags and trees."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus, Labels, Text, as_corpus
from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.splits import whole_trees
from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.formats.reading import Reader
from mitags.metrics.accuracy import exact_scores, percent
from mitags.metrics.alignment import Alignment, align
from mitags.metrics.attachment import aligned_scores
from mitags.metrics.tagging import corpus_scores
from mitags.models.tagger import Tagger
from mitags.runs import predictions
from mitags.runs.prediction_files import read_predictions
from mitags.runs.predictions import Predictions
from mitags.storage.saved import read_tokenizer

logger = logging.getLogger(__name__)

_DETAILS = ("many_to_one_ambiguous", "tags", "confusions", "copied_from_gold")
# If more of the predictions are tags that the gold lacks, the two tag sets seem to differ.
_FOREIGN_PERCENT = 5


def evaluate(
    predicted: Tagger | PathLike | Corpus | Iterable[Any],
    gold: Text | Iterable[Any],
    *,
    labels: PathLike | None = None,
    text: Text | None = None,
    known: Text | None = None,
    details: bool = False,
    device: str = "cpu",
) -> dict[str, Any]:
    """Score predictions against gold tags and trees, as `mitags eval` does.

    Args:
        predicted: A trained model, the path of a run or of a file of predictions, another tagged
            `Corpus`, or the tags themselves: strings or integers, flat or in a list per sentence.
        gold: A tagged `Corpus`, whose untagged words are left out; the `conllu` library's
            sentences, or rows with `tokens` and tags; or the tags themselves.
        labels: Names for a model's codes: a `labels.tsv`, or `auto` for the guessed ones.
        text: The sentences that a model is to tag, or that the tags belong to, if they are
            tokenised otherwise than `gold`.
        known: The text that the tagger learned from. Its words are the known ones.
        details: Add `many_to_one_ambiguous` and, for names, `tags` and `confusions`.
        device: Where to tag with a run, and to count.

    Returns:
        `many_to_one`, `one_to_one` and `v_measure` in percent, and `variation_of_information` in
        bits. Tags that are names also get `accuracy`, and trees get `uas` and `las`.
    """
    gold = predictions.corpus_if_annotated(gold)
    if not isinstance(predicted, Tagger | os.PathLike | str):
        predicted = predictions.corpus_if_annotated(predicted)
    is_path = isinstance(predicted, os.PathLike | str) and isinstance(gold, Corpus)
    if not isinstance(gold, Corpus):
        if text is not None or known is not None or isinstance(predicted, Tagger | os.PathLike):
            raise MitagsError("This needs the gold words too. Give `gold` from mitags.read_corpus.")
        gold = predictions.wordless(gold)
    source: Any = predicted
    words = None if text is None else as_corpus(text)
    if is_path:
        found = from_path(source, gold, labels, words, device)
    elif isinstance(source, Tagger):
        found = predictions.of_model(source, gold, labels, words)
    elif labels is not None:
        raise _no_model("these tags")
    elif isinstance(source, Corpus) and (source.gold or _has_trees(source)) and source is not gold:
        found = Predictions(source)
    else:
        found = predictions.of_tags(source, gold if words is None else words)
    scores = score(found, gold, None if known is None else as_corpus(known).vocabulary, device)
    return {name: value for name, value in scores.items() if details or name not in _DETAILS}


def from_path(
    path: PathLike,
    gold: Corpus,
    labels: PathLike | None,
    text: Corpus | None,
    device: str,
    read_file: Callable[[PathLike, Corpus], Predictions] = read_predictions,
) -> Predictions:
    """Returns what a run predicts, or what a file holds."""
    if Path(path).is_dir():
        return predictions.of_run(Path(path), gold, labels, text, device)
    if labels is not None:
        raise _no_model(str(path))
    return read_file(path, gold if text is None else text)


def text_reader(predicted: PathLike, reader: Reader) -> Reader:
    """Returns a reader for raw text beside the gold, which tokenises as a run's text was."""
    raw = reader.for_text()
    if not Path(predicted).is_dir():
        return raw
    return replace(raw.for_model(read_tokenizer(Path(predicted))), allow_empty=False)


def score(
    predicted: Predictions,
    gold: Corpus,
    known: Collection[str] | None = None,
    device: str = "cpu",
    tag_map: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Returns every score that the two sides allow. `tag_map` is what coarsened the gold tags."""
    found = predicted.corpus
    has_tags, has_trees = bool(found.gold and gold.gold), _has_trees(found) and _has_trees(gold)
    if not (has_tags or has_trees):
        raise _nothing_to_score(predicted, gold)
    alignment = align(found, gold, predicted.place)
    scores: dict[str, Any] = {}
    if found.gold and gold.gold:
        names = _coarsened(found.gold, gold.gold, tag_map or {})
        if predicted.are_names or _share_names(names, gold.gold):
            scores |= exact_scores(names, gold.gold, alignment, _known(predicted, gold, known))
            _check_tag_sets(scores["tags"], gold.gold)
        scores |= _cluster_scores(found.gold, gold, alignment, device)
    if has_trees:
        scores |= _tree_scores(predicted, gold, alignment)
    elif predicted.has_heads and _has_trees(gold):
        logger.warning("The trees are not scored. %s", found.tree_fault)
    elif predicted.has_heads:
        logger.warning(
            "The trees are not scored, since the gold has none. %s", gold.tree_fault or ""
        )
    if (matched := len(alignment.gold)) < max(len(found.ids), len(gold.ids)):
        scores["aligned_words"] = percent(matched, len(gold.ids))
        scores["words_f1"] = percent(2 * matched, len(found.ids) + len(gold.ids))
    return scores | _copies(predicted, scores)


def _tree_scores(predicted: Predictions, gold: Corpus, alignment: Alignment) -> dict[str, Any]:
    found = predicted.corpus
    scores = aligned_scores(found, gold, alignment)
    if left_out := int(np.count_nonzero(~whole_trees(gold))):
        scores["trees_left_out"] = left_out
    elif found.partial_trees:
        logger.warning("A predicted tree that is broken counts as wrong. %s", found.tree_fault)
    # `mitags tag` passes a treebank's own trees through.
    return {} if predicted.has_codes and scores["las"] == 100 else scores


def _has_trees(corpus: Corpus) -> bool:
    return bool(corpus.trees or corpus.partial_trees)


def _known(
    predicted: Predictions, gold: Corpus, known: Collection[str] | None
) -> np.ndarray | None:
    if known is not None:
        return predictions.among(known, gold.vocabulary)[gold.ids]
    return predicted.knows(gold.vocabulary)[gold.ids] if predicted.knows else None


def _coarsened(tags: Labels, gold: Labels, tag_map: Mapping[str, str]) -> Labels:
    """Names that are coarse already stay as they are."""
    coarse = [name if name in gold.names else tag_map.get(name, name) for name in tags.names]
    return Labels(tags.ids, coarse)


def _share_names(tags: Labels, gold: Labels) -> bool:
    """Numbers are codes, even where the gold tags are numbers too."""
    return any(not name.lstrip("-").isdecimal() for name in set(tags.names) & set(gold.names))


def _cluster_scores(
    tags: Labels, gold: Corpus, alignment: Alignment, device: str
) -> dict[str, float]:
    """Scores the words that line up. Those that were given no tag share one more class."""
    assert gold.gold is not None
    codes = np.where(tags.ids == UNLABELLED, len(tags.names), tags.ids)
    if len(alignment.gold) == len(gold.ids) == len(codes):
        return corpus_scores(codes, gold, device)
    wanted = Labels(gold.gold.ids[alignment.gold], gold.gold.names)
    if (wanted.ids == UNLABELLED).all():
        raise MitagsError(
            "No predicted word lines up with a tagged gold word. Tokenise them alike."
        )
    matched = Corpus(
        gold.ids[alignment.gold], np.array([0, len(wanted.ids)]), gold.vocabulary, wanted
    )
    return corpus_scores(codes[alignment.predicted], matched, device)


def _check_tag_sets(by_tag: Mapping[str, Mapping[str, float]], gold: Labels) -> None:
    counts = {name: row["predicted"] for name, row in by_tag.items()}
    foreign = [name for name in counts if name not in (*gold.names, NO_VALUE)]
    share = percent(sum(map(counts.__getitem__, foreign)), sum(counts.values()))
    if share > _FOREIGN_PERCENT:
        logger.warning(
            "%.0f%% of the predictions are tags that the gold corpus never uses, such as %s. "
            "If the two tag sets differ, try `gold_column` or `tag_map`.",
            share,
            ", ".join(foreign[:3]),
        )


def _copies(predicted: Predictions, scores: Mapping[str, Any]) -> dict[str, str]:
    """A tagger leaves a file's trees as they were, and a parser its tags: those are no result."""
    if predicted.source is None:
        return {}
    same_tags, same_trees = scores.get("accuracy") == 100, scores.get("las") == 100
    if same_tags and "las" in scores and not same_trees:
        return {"copied_from_gold": "tags"}
    if same_trees and "many_to_one" in scores and not same_tags:
        return {"copied_from_gold": "trees"}
    if same_tags:
        logger.warning(
            "The tags in %s are the gold tags themselves. If its predictions are in another "
            "column, name it with `predicted_column`.",
            predicted.source,
        )
    return {}


def _nothing_to_score(predicted: Predictions, gold: Corpus) -> MitagsError:
    found = predicted.corpus
    if found.gold:
        problem = (
            "The gold corpus has no tags. Give a tagged file, or try `gold_column` or `format`."
        )
    elif _has_trees(found):
        problem = (
            f"There are only trees to score, and the gold corpus has none. {gold.tree_fault or ''}"
        )
    elif predicted.has_heads and found.tree_fault:
        problem = found.tree_fault
    else:
        problem = f"{predicted.source} has no tags. Give tagged output, or try `predicted_column`."
    return MitagsError(problem.strip())


def _no_model(predictions: str) -> MitagsError:
    return MitagsError(
        f"`labels` names the codes of a model, and cannot tell whose codes are in {predictions}. "
        "Score the run itself, or tag with `labels` first."
    )
