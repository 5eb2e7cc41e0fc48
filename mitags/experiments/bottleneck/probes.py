"""What trained tags keep: parts of speech, grammatical features and stems."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE
from sklearn.neural_network import MLPClassifier

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.corpus.corpus import UNLABELLED, Corpus, Labels, build_corpus
from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.corpus.vocabulary import Vocabulary
from mitags.errors import MitagsError, check_choice
from mitags.formats import conll
from mitags.models.tagger import Tagger
from mitags.report import plots
from mitags.report.tables import Table

_MOST_EXAMPLES, _MOST_CLASSES, _TSNE_TOKENS = 30_000, 1000, 3000
_SMOOTHING = 1.0

Labeller = Callable[[Sentence], list[str | None]]


def pos_information(runs: Mapping[str, Tagger], train: Corpus, test: Corpus, out: Path) -> Table:
    """I(A;T) = H(A) − H(A|T): both fitted on `train` and measured on `test` (section 6.2)."""
    known, tags = _gold(train), _gold(test)
    answers = np.append(Vocabulary(known.names).find(tags.names), UNLABELLED)[tags.ids]
    fitted, scored = known.ids != UNLABELLED, answers != UNLABELLED
    one_hot = np.eye(len(known.names), dtype=np.float32)[known.ids[fitted]]
    prior, answers = one_hot.mean(0), answers[scored]
    total = float(-np.log(prior[answers]).mean())
    rows: list[list[Any]] = []
    for name, tagger in runs.items():
        if isinstance(tagger, Bottleneck) and tagger.k is None:
            seen, unseen = (tagger.parser_.parser_input(c, sampled=True) for c in (train, test))
            classifier = _classifier(seen[fitted], known.ids[fitted])
            guesses = np.full((len(answers), len(prior)), 1e-6)
            guesses[:, classifier.classes_] += classifier.predict_proba(unseen[scored])
            left = -np.log(guesses[np.arange(len(answers)), answers]).mean()
        else:  # the expectation over tags is a sum, and the best q(a|t) a table of counts
            seen, unseen = map(tagger.model_.probabilities, (train, test))
            counts = seen[fitted].T @ one_hot + _SMOOTHING * prior
            surprisal = -np.log(counts / counts.sum(1, keepdims=True))
            left = (unseen[scored] * surprisal.T[answers]).sum(1).mean()
        rows.append([name, total, total - float(left), 100 * (1 - float(left) / (total or 1))])
    with plots.figure(out) as (axes,):
        plots.bars(axes, {row[0]: row[3] for row in rows}, None, "% of the entropy of gold POS")
    note = "In nats a token, on held-out text, with tags drawn from each run's distribution."
    return Table(["run", "H(A)", "I(A;T)", "I(A;T)/H(A), %"], rows, [note])


def probe(
    runs: Mapping[str, Tagger],
    train: Sequence[Sentence],
    test: Sequence[Sentence],
    stemmer: str,
    out: Path,
) -> Table:
    """The accuracy of a small network that reads one token's tag and nothing else."""
    labellers = {
        "tense": _feature("Tense"),
        "number": _feature("Number"),
        "transitivity": _transitivity,
        "stem": _stems(stemmer),
    }
    tasks = {name: _task(labeller, train, test) for name, labeller in labellers.items()}
    usable = {
        name: task for name, task in tasks.items() if all((side != "").any() for side in task)
    }
    if not usable:
        raise MitagsError("There is nothing to probe. Give CoNLL-U with lemmas, features or trees.")
    floors = [Counter(seen[seen != ""]).most_common(1)[0][0] for seen, _ in usable.values()]
    answers = [unseen[unseen != ""] for _, unseen in usable.values()]
    rows: list[list[Any]] = [["commonest value", *map(_accuracy, floors, answers)]]
    for name, tagger in runs.items():
        inputs = [tagger.model_.vectors(build_corpus(split)) for split in (train, test)]
        guesses = [
            _classifier(inputs[0][seen != ""], seen[seen != ""]).predict(inputs[1][unseen != ""])
            for seen, unseen in usable.values()
        ]
        rows.append([name, *map(_accuracy, guesses, answers)])
    with plots.figure(out, panels=len(usable), height=3) as panels:
        for column, (axes, task) in enumerate(zip(panels, usable, strict=True), 1):
            plots.bars(axes, {row[0]: row[column] for row in rows}, None, f"{task}, % correct")
    notes = [f"Percent correct on held-out text. Stems are the {_MOST_CLASSES:,} commonest."]
    notes += [f"The treebank does not mark {name}." for name in tasks if name not in usable]
    return Table(["run", *usable], rows, notes, digits=1)


def tsne(runs: Mapping[str, Tagger], corpus: Corpus, seed: int, out: Path) -> Table:
    gold, rng = _gold(corpus), np.random.default_rng(seed)
    tokens = np.sort(rng.permutation(np.flatnonzero(gold.ids != UNLABELLED))[:_TSNE_TOKENS])
    if len(tokens) < 4:
        raise MitagsError("t-SNE needs at least four tagged words. Give more text.")
    embedder = TSNE(perplexity=min(30, len(tokens) / 4), init="random", random_state=seed)
    rows = []
    with plots.figure(out, panels=len(runs), height=5.5) as panels:
        for axes, (name, tagger) in zip(panels, runs.items(), strict=True):
            points = embedder.fit_transform(tagger.model_.vectors(corpus)[tokens])
            plots.scatter_by_tag(axes, points, gold.ids[tokens], gold.names)
            axes.set_title(name)
            rows += [
                [name, corpus.vocabulary[corpus.ids[token]], gold.names[gold.ids[token]], *point]
                for token, point in zip(tokens, points.tolist(), strict=True)
            ]
        plots.legend(panels[-1])
    return Table(["run", "word", "gold tag", "x", "y"], rows)


def _gold(corpus: Corpus) -> Labels:
    if corpus.gold is None:
        raise MitagsError("This analysis needs gold tags. Give tagged text, or try `gold_column`.")
    return corpus.gold


def _classifier(inputs: np.ndarray, labels: np.ndarray) -> MLPClassifier:
    chosen = np.random.default_rng(0).permutation(len(labels))[:_MOST_EXAMPLES]
    network = MLPClassifier((128,), "tanh", learning_rate_init=0.005, max_iter=20, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # every run gets the same fixed budget
        return network.fit(inputs[chosen], labels[chosen])


def _accuracy(guesses: Any, answers: np.ndarray) -> float:
    return 100 * float((answers == guesses).mean())


def _task(labeller: Labeller, *splits: Sequence[Sentence]) -> list[np.ndarray]:
    """For each split, every token's label; the empty string where it has none or a rare one."""
    labels = [
        [label for s in split for label in (labeller(s) if s.rows else [None] * len(s.words))]
        for split in splits
    ]
    common = dict(Counter(filter(None, labels[0])).most_common(_MOST_CLASSES))
    return [np.array([label if label in common else "" for label in split]) for split in labels]


def _feature(name: str) -> Labeller:
    return lambda sentence: [
        dict(item.partition("=")[::2] for item in features.split("|")).get(name)
        for features in sentence.column(conll.FEATS)
    ]


def _transitivity(sentence: Sentence) -> list[str | None]:
    arcs = zip(sentence.column(conll.HEAD), sentence.column(conll.DEPREL), strict=True)
    with_object = {head for head, relation in arcs if relation.partition(":")[0] in ("obj", "dobj")}
    return [
        ("transitive" if str(word) in with_object else "intransitive") if tag == "VERB" else None
        for word, tag in enumerate(sentence.column(conll.UPOS), 1)
    ]


def _stems(language: str) -> Labeller:
    from nltk.stem.snowball import SnowballStemmer

    check_choice("stemmer", language, SnowballStemmer.languages)
    stem = cache(SnowballStemmer(language).stem)
    return lambda sentence: [
        None if lemma == NO_VALUE else stem(lemma) for lemma in sentence.column(conll.LEMMA)
    ]
