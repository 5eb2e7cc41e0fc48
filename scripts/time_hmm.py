"""Time one iteration of Baum-Welch beside hmmlearn's, on the same corpus."""

import time
from itertools import islice

import click
from hmmlearn.hmm import CategoricalHMM
from mitags_baselines.hmm import baum_welch, random_parameters

import mitags

ITERATIONS = 5


@click.command(help=__doc__)
@click.argument("corpus", nargs=-1, required=True)
@click.option("--k", default=45, show_default=True)
def main(corpus: tuple[str, ...], k: int) -> None:
    text = mitags.read_corpus(*corpus)
    iterations = baum_welch(text, *random_parameters(len(text.vocabulary), k, "cpu"))
    started = time.perf_counter()
    list(islice(iterations, ITERATIONS))
    ours = (time.perf_counter() - started) / ITERATIONS

    # `scaling` is the faster of its two implementations.
    peer = CategoricalHMM(k, n_iter=ITERATIONS, tol=-float("inf"), implementation="scaling")
    started = time.perf_counter()
    peer.fit(text.ids[:, None], text.lengths)
    theirs = (time.perf_counter() - started) / ITERATIONS
    click.echo(f"mitags {ours:.3f} s, hmmlearn {theirs:.3f} s: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
