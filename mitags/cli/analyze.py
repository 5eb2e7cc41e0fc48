"""`mitags analyze`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags import progress
from mitags.cli import options
from mitags.cli.base import Group, present, show
from mitags.cli.vib import parser_settings, read_splits, treebank

if TYPE_CHECKING:
    from mitags.corpus.sentence import Sentence
    from mitags.formats.reading import Reader
    from mitags.models.tagger import Tagger

_runs = click.argument("runs", nargs=-1, required=True, type=click.Path())
_train = click.option("--train", multiple=True, metavar="FILE", help="The probe learns from this.")
_test = click.option("--test", multiple=True, metavar="FILE", help="Held-out text to measure on.")
_output = options.stack(options.reading(), options.out_directory, options.device())
_betas = click.option(
    "--beta", "betas", type=options.Several(float), metavar="B,B...", help="The weights on I(X;T)."
)


@click.group(cls=Group)
def analyze() -> None:
    """Study what tags keep. Each analysis writes a table and a plot.

    With no treebank, each runs on the synthetic demo.
    """


@analyze.command()
@treebank
@click.option("--k", "ks", type=options.Several(int), metavar="N,N...", help="Discrete curves.")
@click.option("--dim", "dims", type=options.Several(int), metavar="D,D...", help="Gaussian curves.")
@_betas
@click.option(
    "--gamma", "gammas", type=options.Several(float), metavar="G,G...", help="Vary this, not beta."
)
@parser_settings
@options.experiment
def tradeoff(reader: "Reader", out: Path | None, quiet: bool, **settings: Any) -> None:
    """Curves of I(Y;T) and LAS against I(X;T), with one run for each point."""
    from mitags.cli.training import fresh_path
    from mitags.experiments.bottleneck.tradeoff import tradeoff

    out = out or fresh_path(settings["train"], "tradeoff")
    splits = read_splits(reader, quiet, settings)
    ks, dims, betas, gammas = [
        settings.pop(name) or [] for name in ("ks", "dims", "betas", "gammas")
    ]
    how = {name: settings.pop(name) for name in ("device", "threads", "force")}
    with progress.shown(not quiet):
        present(
            tradeoff(ks, dims, betas, gammas, options.given(**settings), splits, out, **how), out
        )


@analyze.command()
@treebank
@click.option("--k", type=int, help="The most tags.  [default: 64]")
@_betas
@parser_settings
@options.out_directory
@options.seed
@options.device()
@options.threads
@options.quiet
def anneal(
    reader: "Reader", betas: list[float] | None, out: Path | None, quiet: bool, **settings: Any
) -> None:
    """The tree in which tags split as beta falls. --epochs, 2 by default, is for each beta."""
    from mitags.bottleneck.bottleneck import Bottleneck
    from mitags.experiments.bottleneck.annealing import BETAS, annealing_tree

    out = _folder(out, settings["train"], "anneal")
    settings["epochs"] = 2 if settings["epochs"] is None else settings["epochs"]
    splits = read_splits(reader, quiet, settings)
    with progress.shown(not quiet):
        tagger = Bottleneck(**options.given(**settings))
        present(annealing_tree(tagger, splits, betas or BETAS, out), out)


@analyze.command()
@options.stack(_runs, _train, _test, _output)
def pos(runs: Sequence[str], reader: "Reader", out: Path | None, device: str, **files: Any) -> None:
    """How much of gold POS each run's tags keep: I(A;T)/H(A) on held-out text."""
    from mitags.corpus.corpus import build_corpus
    from mitags.experiments.bottleneck.probes import pos_information

    taggers, (train, test) = _load(runs, device), map(build_corpus, _read(reader, **files))
    out = _folder(out, runs, "pos")
    present(pos_information(taggers, train, test, out), out)


@analyze.command()
@options.stack(_runs, _train, _test, _output)
@click.option("--stemmer", default="porter", show_default=True, help="A Snowball stemmer's name.")
def probe(
    runs: Sequence[str], reader: "Reader", stemmer: str, out: Path | None, device: str, **files: Any
) -> None:
    """How well tense, number, transitivity and the stem can be read from a tag."""
    from mitags.experiments.bottleneck.probes import probe

    taggers, (train, test) = _load(runs, device), _read(reader, **files)
    out = _folder(out, runs, "probe")
    present(probe(taggers, train, test, stemmer, out), out)


@analyze.command()
@options.stack(_runs, _test, _output, options.seed)
def tsne(
    runs: Sequence[str], reader: "Reader", out: Path | None, device: str, seed: int, **files: Any
) -> None:
    """A t-SNE map of each run's tags, coloured by gold POS."""
    from mitags.corpus.corpus import build_corpus
    from mitags.experiments.bottleneck.probes import tsne

    taggers, (test,) = _load(runs, device), _read(reader, **files)
    out = _folder(out, runs, "tsne")
    tsne(taggers, build_corpus(test), seed, out).write(out)
    show([f"The plot and its points are in {out}"])


def _load(runs: Sequence[str], device: str) -> "dict[str, Tagger]":
    from mitags.models.registry import load

    return {run: load(run, device=device) for run in runs}


def _read(reader: "Reader", **files: Sequence[str]) -> "list[list[Sentence]]":
    from mitags.formats import demo

    splits = [split for split in ("train", "test") if split in files]
    if not any(files.values()):
        click.echo(f"No treebank was given, so this is {demo.NAME}.", err=True)
        return [list(demo.demo_sentences(split)) for split in splits]
    if not all(files.values()):
        raise click.UsageError("Give both --train and --test, or neither for the demo.")
    return [list(reader.sentences(files[split])) for split in splits]


def _folder(out: Path | None, paths: Sequence[str], label: str) -> Path:
    from mitags.cli.training import fresh_path
    from mitags.experiments.workspace import open_workspace

    return open_workspace(out or fresh_path(paths, label), label, force=False).parent
