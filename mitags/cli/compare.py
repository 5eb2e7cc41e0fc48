"""`mitags compare`"""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mitags import progress
from mitags.cli import options
from mitags.cli.base import Command, present

if TYPE_CHECKING:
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
    help="A corpus with a column of its own. Repeat it for more.",
)
@click.option(
    "--methods",
    metavar="NAME[:SETTING=VALUE...],...",
    help="Objectives and baselines, such as mmi,variational:start=random,brown.  "
    "[default: both objectives from both starts, the spelling prior, and the five baselines]",
)
@click.option("--seeds", type=int, default=3, show_default=True, help="Runs of each, from --seed.")
@click.option("--vary", metavar="NAME=V1,V2", help="Draw curves over a setting, such as k=12,45.")
@options.k
@options.reading()
@options.experiment
@click.option("--no-report", is_flag=True, help="Draw no plot.")
def compare(
    corpus: Sequence[str],
    named: Sequence[str],
    methods: str | None,
    seeds: int,
    vary: str | None,
    k: int | None,
    reader: "Reader",
    out: Path | None,
    seed: int,
    device: str,
    threads: int | None,
    force: bool,
    quiet: bool,
    no_report: bool,
    groups: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Run several methods with several seeds, and print one table.

    With no corpus this runs on a synthetic demo. Repeating the command with its --out does only
    the runs that are missing.
    """
    from mitags.cli.training import fresh_path, name_of, read
    from mitags.experiments.compare import comparison
    from mitags.experiments.compare.methods import DEFAULT_METHODS, parse_methods
    from mitags.experiments.compare.standings import Standings

    chosen = parse_methods(methods or DEFAULT_METHODS, vary)
    files = {name_of(corpus): list(corpus)} if corpus or not named else {}
    for entry in named:
        name, _, pattern = entry.partition("=")
        if not name or not pattern or name in files:
            raise click.BadParameter(f"{entry!r} needs a name of its own, as in sv='sv-*.conll'.")
        files[name] = matching_files(pattern)
    out = out or fresh_path(next(iter(files.values())), "compare")
    with progress.shown(not quiet):
        corpora = {name: read(paths, reader, threads) for name, paths in files.items()}
        results = comparison.compare(
            corpora,
            chosen,
            out,
            seeds=seeds,
            first_seed=seed,
            k=k,
            device=device,
            threads=threads,
            force=force,
        )
    standings = Standings(results, corpora, groups)
    standings.write(out, plot=not no_report)
    present(standings.table(), out)
    if any(result.error for result in results):
        raise click.ClickException("Some runs failed. Repeat with this --out to try them again.")
