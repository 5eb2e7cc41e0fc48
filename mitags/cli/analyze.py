"""`mitags analyze`"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags.cli import options
from mitags.cli.base import Group, show, show_table
from mitags.cli.vib import parser_settings, run_experiment, treebank

if TYPE_CHECKING:
    from mitags.corpus.sentence import Sentence
    from mitags.experiments.workspace import Workspace
    from mitags.formats.reading import Reader
    from mitags.models.tagger import Tagger
    from mitags.report.tables import Table

_runs = click.argument("runs", nargs=-1, required=True, type=click.Path())
_train = click.option("--train", multiple=True, metavar="FILE", help="The probe learns from this.")
_test = click.option("--test", multiple=True, metavar="FILE", help="Held-out text to measure on.")
_output = options.stack(options.reading(), options.out_directory, options.device())
_betas = click.option(
    "--beta", type=options.Several(float), metavar="B,B...", help="The penalties on I(X;T)."
)


@click.group(cls=Group)
def analyze() -> None:
    """Study what tags keep. Each analysis writes a table and a plot.

    With no treebank, each runs on the synthetic demo.
    """


@analyze.command()
@treebank
@click.option(
    "--k", type=options.Several(int), metavar="N,N...", help="Draw a curve for each number of tags."
)
@click.option(
    "--dim",
    type=options.Several(int),
    metavar="D,D...",
    help="Draw a curve for Gaussian tags of each size.",
)
@_betas
@click.option(
    "--gamma", type=options.Several(float), metavar="G,G...", help="Vary gamma in place of beta."
)
@parser_settings
@options.experiment
def tradeoff(**settings: Any) -> None:
    """Plot I(Y;T) and LAS against I(X;T), with one run for each point."""
    from mitags.experiments.bottleneck.tradeoff import tradeoff

    run_experiment(tradeoff, "tradeoff", **settings)


@analyze.command()
@treebank
@click.option("--k", type=int, help="The maximum number of tags.  [default: 64]")
@_betas
@parser_settings
@options.out_directory
@click.option("--force", is_flag=True, help="Grow the tree again, even if --out has it.")
@options.seed
@options.device()
@options.threads
@options.quiet
def anneal(epochs: int | None, **settings: Any) -> None:
    """Draw the tree in which tags split as beta falls.

    --epochs, 2 by default, is for each beta.
    """
    from mitags.experiments.bottleneck.annealing import EPOCHS, annealing_tree

    epochs = EPOCHS if epochs is None else epochs
    run_experiment(annealing_tree, "anneal", epochs=epochs, **settings)


@analyze.command()
@click.argument("treebanks", nargs=-1, metavar="[[NAME=]GLOB]...")
@options.stack(options.reading(), options.out_directory)
def treebanks(treebanks: Sequence[str], reader: "Reader", out: Path | None) -> None:
    """List each treebank's size, and the entropy of its gold tags with and without the word.

    Each argument makes a row: a file, a folder, or a pattern such as en='en_ewt-*'.
    """
    from mitags.cli.compare import matching_files
    from mitags.cli.training import read
    from mitags.experiments.bottleneck.pos import treebank_statistics
    from mitags.formats import demo

    files: dict[str, list[str]] = {} if treebanks else {demo.NAME: []}
    for entry in treebanks:
        name, _, pattern = (entry, "", "") if Path(entry).exists() else entry.partition("=")
        files.setdefault(name, []).extend(matching_files(pattern or entry))
    with _workspace(out, next(iter(files.values())), "treebanks") as workspace:
        corpora = {name: read(paths, reader, None) for name, paths in files.items()}
        _present(treebank_statistics(corpora), workspace)


@analyze.command()
@options.stack(_runs, _train, _test, _output)
def pos(runs: Sequence[str], reader: "Reader", out: Path | None, device: str, **files: Any) -> None:
    """Measure how much of gold POS each run's tags keep: I(A;T)/H(A) on held-out text.

    Runs of vib that differ in beta are drawn as curves.
    """
    from mitags.corpus.corpus import build_corpus
    from mitags.experiments.bottleneck.pos import pos_information

    taggers, (train, test) = _load(runs, device), map(build_corpus, _read(reader, **files))
    with _workspace(out, runs, "pos") as workspace:
        _present(pos_information(taggers, train, test), workspace)


@analyze.command()
@options.stack(_runs, _train, _test, _output)
@click.option("--stemmer", default="porter", show_default=True, help="A Snowball stemmer's name.")
def probe(
    runs: Sequence[str], reader: "Reader", stemmer: str, out: Path | None, device: str, **files: Any
) -> None:
    """Measure how well tense, number, transitivity and the stem can be read from a tag."""
    from mitags.experiments.bottleneck.probes import probe_sentences

    taggers, (train, test) = _load(runs, device), _read(reader, **files)
    with _workspace(out, runs, "probe") as workspace:
        _present(probe_sentences(taggers, train, test, stemmer), workspace)


@analyze.command()
@options.stack(_runs, _test, _output, options.seed)
def tsne(
    runs: Sequence[str], reader: "Reader", out: Path | None, device: str, seed: int, **files: Any
) -> None:
    """Draw a t-SNE map of each run's tags, coloured by gold POS."""
    from mitags.corpus.corpus import build_corpus
    from mitags.experiments.bottleneck.probes import tsne

    taggers, (test,) = _load(runs, device), _read(reader, **files)
    with _workspace(out, runs, "tsne") as workspace:
        workspace.publish(tsne(taggers, build_corpus(test), seed=seed))
    show([f"The plot and its points are in {workspace.folder}"])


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


def _workspace(
    out: Path | None, paths: Sequence[str], kind: str
) -> "AbstractContextManager[Workspace]":
    from mitags.cli.training import fresh_path
    from mitags.experiments.workspace import open_workspace

    return open_workspace(out or fresh_path(paths, kind), kind)


def _present(table: "Table", workspace: "Workspace") -> None:
    workspace.publish(table)
    show_table(table, workspace.folder)
