"""What a model, a run or a list of tags predicts, in the one form that is scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mitags.corpus.corpus import Corpus, Labels, Trees, as_corpus
from mitags.corpus.given import names_of_numbers
from mitags.corpus.vocabulary import Vocabulary, number_values
from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.models.registry import load
from mitags.models.tagger import Tagger
from mitags.storage.results import CLUSTERS_FILE, run_clusters

_MAX_INDEX = 2**12
_ONE_EACH = "Give one of each per word."

Knows = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True)
class Predictions:
    """Some words, with predicted tags and trees where a `Corpus` keeps its gold ones."""

    corpus: Corpus
    are_names: bool = False  # If not, they still count as names where the gold shares some.
    knows: Knows | None = None  # It says which of some words the tagger has learned from.
    source: str | None = None  # This names the file, if they were read from one.
    lines: Sequence[int] = ()  # Each sentence starts on one of these.
    has_heads: bool = False  # They need not make whole trees.
    has_codes: bool = False  # `mitags tag` wrote them into someone else's CoNLL-U.

    def place(self, sentence: int) -> str:
        if self.lines:
            return f"{self.source}, line {self.lines[sentence]}"
        return f"{self.source or 'The tagged text'}, sentence {sentence + 1}"


def of_model(
    tagger: Tagger, gold: Corpus, labels: PathLike | None, text: Corpus | None
) -> Predictions:
    """Returns a model's tags and trees for `text`, or else for the gold corpus's words."""
    words, naming = gold if text is None else text, tagger.naming(labels)
    parser: Any = tagger.model_ if getattr(tagger, "parses_", False) else None
    wants_trees = gold.trees or gold.partial_trees or not len(tagger.classes_)
    trees = parser.parse(words) if parser and wants_trees else None
    tags = None
    if len(tagger.classes_) or trees is None:
        codes = tagger.tag(words).codes
        read = tagger.respelled(words)
        tags = Labels(*number_values(naming.apply(read, codes))) if naming else as_labels(codes)
    found = annotated(words, tags, trees)
    return Predictions(found, are_names=bool(naming), knows=getattr(tagger, "knows", None))


def annotated(words: Corpus, tags: Labels | None, trees: Trees | None = None) -> Corpus:
    """Returns the words with these predictions in place of their gold tags and trees."""
    return replace(words, gold=tags).with_trees(trees, None)


def of_run(
    run: Path, gold: Corpus, labels: PathLike | None, text: Corpus | None, device: str
) -> Predictions:
    """A run that was not taught knows the words of its text. A parser's lists its test set's."""
    tagger, clusters = load(run, device=device), run / CLUSTERS_FILE
    found = of_model(tagger, gold, labels, text)
    if found.knows or tagger.method == "vib" or not clusters.is_file():
        return found
    return replace(found, knows=lambda words: among(run_clusters(run), words))


def among(known: Iterable[str], words: list[str]) -> np.ndarray:
    return Vocabulary(list(known)).find(words) >= 0


def of_tags(tags: Iterable[Any], words: Corpus) -> Predictions:
    """Takes a tag for each of the words, flat or in a sequence for each sentence."""
    labels, lengths = _flatten(tags)
    if lengths and len(words):
        for number, (found, wanted) in enumerate(zip(lengths, words.lengths, strict=False), 1):
            if found != wanted:
                raise MitagsError(
                    f"Sentence {number} has {found} predicted tags and {wanted} gold tags. "
                    + _ONE_EACH
                )
    if len(labels.ids) != len(words.ids) or not len(words.ids):
        raise MitagsError(
            f"There are {len(labels.ids):,} predicted tags and {len(words.ids):,} gold tags. "
            + _ONE_EACH
        )
    return Predictions(annotated(words, labels))


def corpus_if_annotated(given: Corpus | Iterable[Any]) -> Corpus | Iterable[Any]:
    """Returns a corpus for sentences that hold their words and tags, and bare tags as they are."""
    if isinstance(given, Corpus | np.ndarray) or not isinstance(given, Iterable):
        return given
    if isinstance(given, Mapping) or names_of_numbers(given) is not None:
        return as_corpus(given)
    sentences = list(given)
    first = next((item for item in sentences if not isinstance(item, list) or item), None)
    token = first[0] if isinstance(first, list) else first
    return as_corpus(sentences) if isinstance(token, Mapping) else sentences


def wordless(tags: Iterable[Any]) -> Corpus:
    """Returns a corpus in which each gold tag is its own word. Flat tags make no sentences."""
    labels, lengths = _flatten(tags)
    return Corpus(labels.ids, np.cumsum([0, *lengths]), labels.names, labels)


def as_labels(given: ArrayLike) -> Labels:
    """Small numbers can index a table as they are, which spares a sort of every token."""
    values = np.asarray(given)
    if values.dtype.kind == "i" and len(values) and 0 <= values.min() <= values.max() < _MAX_INDEX:
        return Labels(values, list(map(str, range(values.max() + 1))))
    names, ids = np.unique(values, return_inverse=True)
    return Labels(ids, list(map(str, names)))


def _flatten(tags: Iterable[Any]) -> tuple[Labels, list[int]]:
    """Returns the tags, and the sentences' lengths if they came in sentences."""
    flat: Any = tags if isinstance(tags, np.ndarray) and tags.ndim == 1 else list(tags)
    if not (len(flat) and np.ndim(flat[0])):
        return as_labels(flat), []
    joined = np.concatenate([sentence for sentence in flat if len(sentence)] or [[]])
    return as_labels(joined), list(map(len, flat))
