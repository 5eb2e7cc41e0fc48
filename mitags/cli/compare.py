"""`mitags compare`"""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags import progress
from mitags.cli import options
from mitags.cli.base import Command, show
from mitags.induction.settings import MERGES

if TYPE_CHECKING:
    from mitags.corpus.corpus import Corpus
    from mitags.experiments.compare.methods import Methods
    from mitags.formats.reading import Reader


def matching_files(pattern: str) -> list[str]:
    """A pattern that matches nothing is a data set's name, or a mistake that reading explains."""
    return sorted(glob.glob(str(Path(pattern).expanduser()))) or [pattern]  # noqa: PTH207


@click.command(cls=Command)
@click.argument("corpus", nargs=-1, type=click.Path())
@click.option(
    "--corpus",
    "named",
    multiple=True,
    metavar="NAME=GLOB",
    help="A corpus that gets a column of its own. May be repeated.",
)
@click.option(
    "--methods",
    metavar="NAME[:SETTING=VALUE...],...",
    help="The rows: objectives, baselines and vib, such as mmi,my.py:NAME,brown:merge=learned.  "
    "[default: mmi, variational and their sum; the first two from random weights; null; and the "
    "five baselines]",
)
@click.option("--seeds", type=int, default=3, show_default=True, help="Runs of each row.")
@click.option("--vary", metavar="NAME=V1,V2", help="Draw curves over a setting, such as k=12,45.")
@options.k
@click.option(
    "--merge",
    type=click.Choice(MERGES),
    help="Give every row this merge, and the same vote.  [default: baselines run as published]",
)
@click.option("--restarts", type=int, help="Give every row this many restarts.")
@click.option(
    "--hold-out",
    type=float,
    metavar="SHARE",
    help="Keep this share of the sentences out of training, and show the bits on them.",
)
@click.option(
    "--downstream",
    type=options.Several(str),
    metavar="tags,trees",
    help="Also score a small tagger, or a small parser, that is given each row's codes.",
)
@options.reading()
@options.experiment
@click.option("--no-report", is_flag=True, help="Write no plot and no page.")
def compare(**settings: Any) -> None:
    """Run several methods with several seeds, and print one table.

    All objectives get the same start, merge and vote, unless a row names its own. The row null
    shows what those reach with no objective. With no corpus this runs on a synthetic demo.
    Repeating the command with its --out does only the runs that are missing.
    """
    run_comparison(**settings)


def run_comparison(
    *,
    reader: "Reader",
    out: Path | None,
    quiet: bool,
    methods: "Methods | None",
    threads: int | None,
    corpus: Sequence[str] = (),
    named: Sequence[str] = (),
    downstream: Sequence[str] | None = None,
    no_report: bool = False,
    **settings: Any,
) -> None:
    """The command's work, for scripts with options of their own. See `mitags.compare`."""
    from mitags.cli.training import fresh_path, name_of, read
    from mitags.experiments.compare import comparison
    from mitags.experiments.compare.methods import parse_methods

    rows = parse_methods(methods, settings.get("vary"))
    needs_trees = "trees" in (downstream or ()) or any(row.is_supervised for row in rows)
    files = {name_of(corpus): list(corpus)} if corpus or not named else {}
    for entry in named:
        name, _, pattern = entry.partition("=")
        if not name or not pattern or name in files:
            raise click.BadParameter(
                f"{entry!r} needs a unique name and a pattern, as in sv='sv-*.conll'."
            )
        files[name] = matching_files(pattern)
    out = out or fresh_path(next(iter(files.values())), "compare")
    with progress.shown(not quiet):
        corpora = {
            name: _treebank(paths, reader) if needs_trees else read(paths, reader, threads)
            for name, paths in files.items()
        }
    table = comparison.compare(
        corpora,
        methods,
        downstream=downstream or (),
        out=out,
        plot=not no_report,
        threads=threads,
        verbose=not quiet,
        **settings,
    )
    page = [f"{out / 'comparison.html'} shows where two rows differ."] if table.page else []
    show([*table.lines(), *page, f"The results are in {out}"])
    if table.runs and any(table.runs["error"]):
        raise click.ClickException("Some runs failed. Repeat with this --out to try them again.")


def _treebank(paths: Sequence[str], reader: "Reader") -> "Corpus":
    from mitags.formats.demo import demo_sentences
    from mitags.formats.treebanks import build_treebank

    return build_treebank(reader.sentences(paths) if paths else demo_sentences())
