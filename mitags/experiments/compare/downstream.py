"""What codes are good for: how well a small tagger or parser does when it is given them.

Both are logistic regressions over one-hot features. They know nothing of other languages, so all
that differs between rows is the codes. They are scored on sentences that they were not taught.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from mitags.corpus.corpus import UNLABELLED, Corpus, Labels
from mitags.corpus.splits import some_trees
from mitags.corpus.trees import NO_HEAD, Trees
from mitags.errors import MitagsError
from mitags.metrics.attachment import Attachments
from mitags.metrics.statistics import Score

TAUGHT_WORDS, TAUGHT_TREE_WORDS = 200, 4000
# The choice of so few words matters more than most objectives do, so a score averages several.
_DRAWS = 5
_MAX_SCORED_TREE_WORDS, _MAX_SENTENCE_WORDS = 10_000, 50
_DISTANCE_BINS = (2, 3, 4, 6, 11)
_CLASSIFIER_INVERSE_PENALTY, _PARSER_INVERSE_PENALTY = 10.0, 0.3


def tagging_accuracy(codes: np.ndarray, corpus: Corpus, seed: int) -> Score:
    """Returns the accuracy of a tagger that sees spelling and codes, and is taught a few words."""
    assert corpus.gold is not None
    tags, random = corpus.gold.ids, np.random.default_rng(seed)
    is_tagged, features = tags != UNLABELLED, _one_hot(_word_features(codes, corpus))
    right, tried = np.zeros(len(tags)), np.zeros(len(tags))
    for _ in range(_DRAWS):
        taught, is_untaught = _draw(corpus, is_tagged, TAUGHT_WORDS, random)
        taught, scored = taught[:TAUGHT_WORDS], np.flatnonzero(is_untaught & is_tagged)
        guesses = _classify(features[taught], tags[taught], features[scored])
        right[scored] += guesses == tags[scored]
        tried[scored] += 1
    return Score.ratio(100 * right, tried, corpus)


def parsing_accuracy(codes: np.ndarray, corpus: Corpus, seed: int) -> Score:
    """Returns the LAS of a parser that scores each arc by the codes at and around its ends."""
    gold, random = some_trees(corpus), np.random.default_rng(seed)
    is_short = np.repeat(corpus.lengths <= _MAX_SENTENCE_WORDS, corpus.lengths)
    is_usable = is_short & (gold.heads != NO_HEAD)
    taught, is_untaught = _draw(corpus, is_usable, TAUGHT_TREE_WORDS, random)
    scored = _first_sentences(corpus, is_untaught & is_usable, _MAX_SCORED_TREE_WORDS, random)

    # Each word has an arc from the root and from every word of its sentence, in that order.
    tokens = np.concatenate([taught, scored])
    choices = np.repeat(corpus.lengths, corpus.lengths)[tokens] + 1
    first_arc = np.cumsum(choices) - choices
    dependents = np.repeat(tokens, choices)
    heads = np.arange(len(dependents)) - np.repeat(first_arc, choices)
    arcs = _one_hot(_arc_features(codes, corpus, dependents, heads))

    is_gold, taught_arcs = heads == gold.heads[dependents], first_arc[len(taught)]
    scorer = _regression(_PARSER_INVERSE_PENALTY).fit(arcs[:taught_arcs], is_gold[:taught_arcs])
    found = np.zeros(len(codes), np.int32)
    sentence_lengths = choices[len(taught) :][np.isin(scored, corpus.offsets)] - 1
    found[scored] = _best_heads(scorer.decision_function(arcs[taught_arcs:]), sentence_lengths)

    relations = gold.relations.ids.copy()
    gold_arcs = arcs[first_arc[: len(taught)] + gold.heads[taught]]
    found_arcs = arcs[first_arc[len(taught) :] + found[scored]]
    relations[scored] = _classify(gold_arcs, relations[taught], found_arcs)
    is_right = Attachments.of(Trees(found, Labels(relations, gold.relations.names)), gold).labelled
    return Score.ratio(100 * is_right, np.bincount(scored, minlength=len(codes)), corpus)


def _best_heads(merits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Returns [token] heads. `merits` has each sentence's [word, head] table in turn, flattened."""
    from mitags.structures.trees import best_tree

    tables = np.split(merits, np.cumsum(lengths * (lengths + 1))[:-1])
    by_sentence = zip(tables, lengths, strict=True)
    return np.concatenate([best_tree(table.reshape(words, -1)) for table, words in by_sentence])


TASKS: dict[str, Callable[[np.ndarray, Corpus, int], Score]] = {
    "tags": tagging_accuracy,
    "trees": parsing_accuracy,
}


def has_gold_for(task: str, corpus: Corpus) -> bool:
    return bool(corpus.trees or corpus.partial_trees if task == "trees" else corpus.gold)


def _draw(
    corpus: Corpus, is_usable: np.ndarray, words: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the tokens to teach, and [token] whether its sentence has none of them."""
    taught = _first_sentences(corpus, is_usable, min(words, is_usable.sum() // 2), random)
    sentences = np.repeat(np.arange(len(corpus)), corpus.lengths)
    is_untaught = ~np.isin(sentences, sentences[taught])
    if not len(taught) or not (is_untaught & is_usable).any():
        raise MitagsError("There are too few sentences for `downstream`. Give more text.")
    return taught, is_untaught


def _first_sentences(
    corpus: Corpus, is_usable: np.ndarray, words: int, random: np.random.Generator
) -> np.ndarray:
    """Returns the usable tokens of sentences in a random order, until there are that many."""
    tokens = np.flatnonzero(is_usable)
    places = np.repeat(random.permutation(len(corpus)), corpus.lengths)[tokens]
    order = np.argsort(places, kind="stable")
    return tokens[order][places[order] <= places[order][:words].max(initial=-1)]


def _word_features(codes: np.ndarray, corpus: Corpus) -> list[np.ndarray]:
    """Returns [feature][token] integers."""
    before, after = (corpus.neighbours(codes + 1, distance, 0) for distance in (-1, 1))
    spellings = (
        (word.lower(), word[-1:], word[-2:], word[-3:], f"{word.istitle()} {word.isalpha()}")
        for word in corpus.vocabulary
    )
    by_word = (np.unique(column, return_inverse=True)[1] for column in zip(*spellings, strict=True))
    # The word's code is listed more than once, so that the penalty restrains it less.
    return [codes, codes, codes, before, after, *(column[corpus.ids] for column in by_word)]


def _arc_features(
    codes: np.ndarray, corpus: Corpus, dependents: np.ndarray, heads: np.ndarray
) -> list[np.ndarray]:
    """Returns [feature][arc] integers. `heads` count from 1 in their sentence, with 0 the root."""
    starts = np.repeat(corpus.offsets[:-1], corpus.lengths)[dependents]
    governors, is_root = starts + heads - 1, heads == 0
    offsets = governors - dependents
    direction = np.where(is_root, 0, 2 + np.sign(offsets))
    distance = np.where(is_root, 0, np.digitize(np.abs(offsets), _DISTANCE_BINS))

    # Each of these has the code before a word, its code and the one after. 0 is no word.
    around = [corpus.neighbours(codes + 1, step, 0) for step in (-1, 0, 1)]
    left, word, right = (side[dependents] for side in around)
    head_left, head, head_right = (np.where(is_root, 0, side[governors]) for side in around)
    templates = [(distance,), (word, distance), (head, distance), (word, head, distance)]
    templates += [(word, head), (word, left), (word, right), (head, head_left), (head, head_right)]
    templates += [(word, head, side) for side in (left, right, head_left, head_right)]
    size = max(codes.max() + 2, len(_DISTANCE_BINS) + 1)
    return [
        np.ravel_multi_index((direction, *parts), (size,) * (len(parts) + 1)) for parts in templates
    ]


def _one_hot(features: Sequence[np.ndarray]) -> sparse.csr_array:
    """Returns [example, value of any feature]."""
    columns, width = [], 0
    for values in features:
        seen, numbers = np.unique(values, return_inverse=True)
        columns.append(width + numbers)
        width += len(seen)
    cells = np.stack(columns, 1).astype(np.int32)
    rows = np.arange(0, cells.size + 1, len(features), dtype=np.int32)
    return sparse.csr_array((np.ones(cells.size), cells.ravel(), rows), (len(cells), width))


def _classify(taught: sparse.csr_array, answers: np.ndarray, new: sparse.csr_array) -> np.ndarray:
    if len(set(answers.tolist())) == 1:
        return np.full(new.shape[0], answers[0])
    classifier = OneVsRestClassifier(_regression(_CLASSIFIER_INVERSE_PENALTY))
    return classifier.fit(taught, answers).predict(new)


def _regression(inverse_penalty: float) -> LogisticRegression:
    return LogisticRegression(C=inverse_penalty, solver="liblinear", tol=0.01, random_state=0)
