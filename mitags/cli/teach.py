"""`mitags teach`"""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, show

if TYPE_CHECKING:
    from mitags.formats.reading import Reader

_LABELS = "labels.tsv"
_TAGS_SHOWN = 60


@click.command(cls=Command)
@options.run_argument
@click.argument("tagged", nargs=-1, type=click.Path())
@click.option(
    "--dictionary",
    "dictionaries",
    metavar="FILE",
    multiple=True,
    help="Words and their tags, in TSV or CSV. May be repeated.",
)
@click.option(
    "--lexicon",
    "lexicons",
    metavar="FILE",
    multiple=True,
    help="Headwords and their categories: LIFT, Toolbox, CLDF or a table. May be repeated.",
)
@click.option("--labels", metavar="FILE", help="A labels.tsv with names for the codes.")
@click.option("--tags", metavar="FILE", help="Declare the tag set, with a tag on each line.")
@click.option(
    "--checked",
    is_flag=True,
    help="Learn every tag in TAGGED, even those that a tagger wrote.",
)
@click.option(
    "--text",
    type=click.Path(),
    metavar="CORPUS",
    multiple=True,
    help="Raw text. May be repeated.  [default: the text that the run keeps]",
)
@click.option(
    "--from",
    "earlier",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Carry over what this run was taught, and the names of its codes.",
)
@options.reading()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    required=True,
    help="The folder for the new tagger.",
)
@options.seed
@options.device()
@click.option("--force", is_flag=True, help="Replace an existing run, which may be a taught RUN.")
@options.quiet
@options.no_report
def teach(
    run: Path,
    tagged: tuple[str, ...],
    dictionaries: tuple[str, ...],
    lexicons: tuple[str, ...],
    labels: str | None,
    tags: str | None,
    checked: bool,
    text: tuple[str, ...],
    earlier: Path | None,
    reader: "Reader",
    out: Path,
    seed: int,
    device: str,
    force: bool,
    quiet: bool,
    no_report: bool,
) -> None:
    """Make a tagger with real tag names from a few labels.

    TAGGED is any tagged corpus, in which _ means untagged, or a sheet of answers from `mitags ask`.
    The new run keeps what it was taught, so teaching it again adds to that. --tag-map renames or
    merges tags in all the lessons, old and new.
    """
    from mitags import progress
    from mitags.escaping import for_terminal
    from mitags.formats.files import describe
    from mitags.models.registry import load
    from mitags.report.teaching import teaching_lines
    from mitags.runs.lesson_files import LessonReader
    from mitags.runs.teaching import text_of, write_taught_run
    from mitags.storage.directory import staged
    from mitags.teaching.gathering import prepare
    from mitags.teaching.taught import Taught

    started = time.perf_counter()
    model = load(run, device=device)
    old = load(earlier, device=device) if earlier else None
    if earlier and not labels and not isinstance(old, Taught) and (earlier / _LABELS).exists():
        labels = str(earlier / _LABELS)
    # The new run holds all that a taught one does, so it may take its place.
    inputs = {"run": model, "earlier": old}
    options.check_not_input(out, [name for name in inputs if isinstance(inputs[name], Taught)])
    with progress.shown(not quiet):
        files = LessonReader(reader.for_tags(), [model, old] if old else [model], checked)
        lessons = files.read(tagged, dictionaries, lexicons, tags)
        if text:
            plain = reader.for_model(model.tokenizer_).for_text()
            corpus, source = replace(plain, allow_empty=False).corpus(text), describe(text)
        else:
            corpus, source = text_of(run)
        taught = prepare(model, lessons, labels, corpus, old, seed, files.tag_map)
        with staged(out, force, holds_lessons_of=taught.holds_lessons_of) as work:
            taught.fit(corpus)
            metrics = write_taught_run(work, taught, corpus, source, started, not no_report).metrics
    lines = [*teaching_lines(metrics["teaching"]), f"The tagger is in {out}"]
    if commonest := taught.lessons.tags.most_common(_TAGS_SHOWN):
        counts = ", ".join(f"{tag} {count:,}" for tag, count in commonest)
        lines.insert(0, f"Tags, with their examples: {counts}")
    show(map(for_terminal, lines))
