"""`mitags tag`"""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from mitags.cli import options
from mitags.cli.base import Command, write, write_bytes

if TYPE_CHECKING:
    from mitags.formats.reading import Reader
    from mitags.runs.tagging import Output


@click.command(cls=Command)
@options.run_argument
@click.argument("corpus", nargs=-1, required=True, type=click.Path())
@click.option(
    "--to",
    type=click.Choice(["tags", "conllu", "slash", "columns", "jsonl", "vertical", "source", "npy"]),
    default="tags",
    show_default=True,
    help="The output's format. tags is a line of tags for each sentence, slash is word/TAG, and "
    "source is the input's own ELAN, FLEx or Toolbox file with the tags added.",
)
@click.option(
    "--labels",
    metavar="FILE|auto",
    help="Write names in place of codes: those in this labels.tsv, or guessed UPOS for auto.",
)
@click.option("--keep-tags", is_flag=True, help="Tag only the words that have no tag in CORPUS.")
@options.reading()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="The file to write, or the folder for --to source.  [default: standard output]",
)
@options.force_file
@options.device()
@options.quiet
@options.backend
def tag(
    run: Path,
    corpus: tuple[str, ...],
    to: str,
    labels: str | None,
    keep_tags: bool,
    reader: "Reader",
    out: Path | None,
    force: bool,
    device: str,
    quiet: bool,
) -> None:
    """Tag text with a trained run.

    Give - as CORPUS for standard input.
    """
    from mitags.models.registry import load
    from mitags.parallel.jobs import device_for_model
    from mitags.runs.tagging import tag_lines, tagged_text, vector_file

    folder = _folder_to_write(corpus, out) if to == "source" else None
    if not folder:
        if out and out.is_dir():
            raise click.UsageError(f"{out} is a directory. Name a file with --out.")
        options.check_out_file(out, force)
    if to == "npy" and not out:
        raise click.UsageError("--to npy writes a binary file. Name it with --out.")
    if to == "npy" and keep_tags:
        raise click.UsageError("--to npy writes vectors, not tags. Drop --keep-tags.")
    tagger = load(run, device=device_for_model(device))
    reader = reader.for_model(tagger.tokenizer_)
    has_a_line_each = to in ("tags", "slash", "jsonl")
    reader = replace(reader, keeps_empty_lines=has_a_line_each, keeps_tags=keep_tags)
    if to == "npy" and out:
        vector_file(tagger, reader.corpora(corpus), out)
    elif to == "source":
        from mitags.runs.writing_back import SourceWriter

        writer = SourceWriter(tagger, reader, tagger.naming(labels), keep_tags)
        if folder:
            writer.write_folder(corpus, folder, force)
        else:
            write_bytes(writer.content(corpus[0]), out)
    elif to == "tags" and not keep_tags:
        write(tag_lines(tagger, reader.corpora(corpus), tagger.naming(labels)), out)
    else:
        format, naming = _output(to, out), tagger.naming(labels)
        write(tagged_text(tagger, reader.batches(corpus), format, naming, keep_tags), out)


def _folder_to_write(corpus: tuple[str, ...], out: Path | None) -> Path | None:
    """Returns `out` if --to source is to write into it, and None if it writes one file."""
    is_many = len(corpus) > 1 or Path(corpus[0]).is_dir()
    if is_many and (not out or out.is_file()):
        raise click.UsageError("--to source writes a file for each. Name their folder with --out.")
    return out if out and (is_many or out.is_dir()) else None


def _output(to: str, out: Path | None) -> "Output":
    """Columns are guarded in a file that a spreadsheet opens, even if the shell's `>` names it."""
    kind = Path(out or os.path.realpath("/dev/stdout")).suffix.lower()[1:]
    return cast("Output", kind if to == "columns" and kind in ("tsv", "csv") else to)
