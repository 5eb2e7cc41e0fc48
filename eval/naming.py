"""Held-out accuracy of codes named from a few tagged sentences, beside NLTK's perceptron tagger.

Each CORPUS is NAME=GLOB. Codes are induced from all of its words, without their tags. Each draw
then takes some random sentences to name them from, and scores on the others.
"""

import random
from itertools import compress

import click
import numpy as np
from nltk.tag.perceptron import PerceptronTagger

import mitags
from mitags.cli import options
from mitags.cli.base import Command
from mitags.cli.compare import matching_files
from mitags.corpus.corpus import Corpus
from mitags.models.naming import UNNAMED, Naming
from mitags.report.tables import Table

PERCEPTRON_SENTENCES = 500  # it is slow, so it is scored on a sample of the held-out sentences


def accuracies(corpus: Corpus, codes: np.ndarray, size: int, seed: int) -> tuple[float, float]:
    """In percent: the named codes', and the perceptron's."""
    assert corpus.gold is not None
    place = np.random.default_rng(seed).permutation(len(corpus))
    gold, known = (
        np.array(corpus.gold.names)[corpus.gold.ids],
        np.repeat(place < size, corpus.lengths),
    )
    naming = Naming.learn("", corpus.select(place < size), codes[known])
    naming.codes = dict.fromkeys(set(codes.tolist()), UNNAMED) | naming.codes  # with no warning
    named = (naming.apply(corpus, codes) == gold)[~known].mean()

    def tagged(wanted: np.ndarray) -> list[list[tuple[str, str]]]:
        pairs = zip(corpus.select(wanted), compress(corpus.split(gold), wanted), strict=True)
        return [list(zip(words, tags.tolist(), strict=True)) for words, tags in pairs]

    random.seed(seed)
    perceptron = PerceptronTagger(load=False)
    perceptron.train(tagged(place < size))
    sample = tagged((place >= size) & (place < size + PERCEPTRON_SENTENCES))
    return 100 * float(named), 100 * perceptron.accuracy(sample)


@click.command(cls=Command, help=__doc__)
@click.argument("corpora", nargs=-1, required=True)
@click.option("--sentences", type=options.Several(int), default="10,30,100,300", show_default=True)
@click.option("--draws", default=5, show_default=True)
@click.option("--k", default=64, show_default=True)
@click.option("--first-words", type=int, help="Use only this much of each corpus.")
def main(
    corpora: tuple[str, ...], sentences: list[int], draws: int, k: int, first_words: int | None
) -> None:
    rows = []
    for name, _, pattern in (entry.partition("=") for entry in corpora):
        corpus = mitags.read_corpus(*matching_files(pattern))
        corpus = corpus.select(corpus.offsets[1:] <= (first_words or len(corpus.ids)))
        codes = np.concatenate(mitags.Inducer(k=k, threads=1).fit(corpus).predict(corpus))
        means = [
            np.mean([accuracies(corpus, codes, size, seed) for seed in range(draws)], axis=0)
            for size in sentences
        ]
        rows.append([name, *(f"{named:.1f} ({peer:.1f})" for named, peer in means)])
    note = f"Percent correct, mean of {draws} draws; the perceptron's is in brackets."
    click.echo(Table(["corpus", *(f"{n} sentences" for n in sentences)], rows, [note]).markdown())


if __name__ == "__main__":
    main()
