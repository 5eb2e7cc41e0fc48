"""`mitags vib`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags import progress
from mitags.bottleneck import presets
from mitags.cli import options
from mitags.cli.base import Command, show_table
from mitags.cli.sections import method_option, training_option
from mitags.vectors import BUILTIN

if TYPE_CHECKING:
    from mitags.formats.reading import Reader
    from mitags.report.tables import Table
    from mitags.runs.treebanks import Splits

treebank = options.stack(
    click.argument("train", nargs=-1, type=click.Path()),
    click.option(
        "--dev",
        multiple=True,
        metavar="FILE",
        help="The treebank on which the best epoch is chosen.  [default: a tenth of TRAIN, and at "
        "most about 1,000 sentences]",
    ),
    click.option(
        "--test",
        multiple=True,
        metavar="FILE",
        help="The treebank to score.  [default: the dev set]",
    ),
    click.option("--max-length", type=int, help="Leave longer sentences out of every split."),
    options.reading(),
)

preset_option = method_option(
    "--preset",
    type=click.Choice(list(presets.PRESETS)),
    help="paper uses Li and Eisner's settings.  [default: default]",
)

parser_settings = options.stack(
    click.option(
        "--vectors",
        metavar="NAME",
        help="A Hugging Face encoder's name or folder, or builtin.  "
        "[default: XLM-R; multilingual BERT for --preset paper; builtin for --extra-text "
        "and the demo]",
    ),
    options.layers,
    preset_option,
    method_option(
        "--likelihood",
        type=click.Choice(presets.LIKELIHOODS),
        help="Train on a softmax over each word's heads, or over whole trees.  [default: heads]",
    ),
    training_option("--epochs", type=int, help="Passes over the training set."),
    training_option("--batch-size", type=int, help="Words in a training step."),
    training_option("--dropout", type=float, help="One dropout rate, in place of the preset's."),
)


def run_experiment(
    experiment: "Callable[..., Table]",
    label: str,
    /,
    reader: "Reader",
    out: Path | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Runs an experiment on the command's treebank, and shows its table."""
    from mitags.cli.training import fresh_path

    out = out or fresh_path(settings["train"], label)
    splits = _read_splits(reader, quiet, settings)
    show_table(experiment(splits, out=out, verbose=not quiet, **options.given(**settings)), out)


def _read_splits(reader: "Reader", quiet: bool, settings: dict[str, Any]) -> "Splits":
    """Takes the treebank's files out of `settings`, and gives the demo its own defaults."""
    from mitags.bottleneck.settings import applicable
    from mitags.formats import demo
    from mitags.runs.treebanks import Splits

    train, dev, test = [settings.pop(split) for split in ("train", "dev", "test")]
    if train or dev or test:
        needs_trees = settings.get("task") in (None, "trees")
        splits = Splits.read(train, dev, test, settings["max_length"], reader, needs_trees)
    else:
        splits = Splits.demo(settings["max_length"])
    with progress.shown(not quiet):
        if not train:
            progress.say(f"No treebank was given, so this is {demo.NAME}.")
            if not (settings["vectors"] or settings.get("encoders")):
                settings |= applicable(settings | {"vectors": BUILTIN})
            if settings["preset"] != "paper" and settings["epochs"] is None:
                settings["epochs"] = presets.DEMO_EPOCHS
        held_out = ", held out of training" if train and not dev else ""
        progress.say(
            f"Read {len(splits.train):,} training sentences "
            f"and {len(splits.dev):,} for dev{held_out}."
        )
    return splits


@click.command(cls=Command)
@treebank
@click.option("--k", type=int, help="The number of discrete tags.  [default: 64]")
@click.option("--dim", type=int, help="Learn Gaussian tags of this size instead.")
@click.option(
    "--task",
    metavar="trees|tags|FILE.py:NAME",
    help="What the tags must predict: the tree, the gold tags, or your own decoder's target.  "
    "[default: trees]",
)
@click.option(
    "--extra-text",
    multiple=True,
    type=click.Path(),
    metavar="FILE",
    help="Raw text to learn from as well. May be repeated.",
)
@method_option(
    "--objective", metavar="NAME", help="The objective on --extra-text.  [default: variational]"
)
@method_option("--extra-weight", type=float, help="The weight of --objective.")
@method_option(
    "--encoders", metavar="NAME", help="Encoders as for induce, in place of the built-in ones."
)
@click.option("--beta", type=float, help="The penalty on I(X;T). A larger one gives coarser tags.")
@method_option("--gamma", type=float, help="The penalty on what a tag takes from its context.")
@method_option(
    "--max-information",
    type=float,
    metavar="NATS",
    help="Limit the I(X;T) of the tags that are written.",
)
@method_option(
    "--representation",
    default="vib",
    show_default=True,
    metavar="|".join(presets.REPRESENTATIONS),
    help="What the parser sees.",
)
@parser_settings
@training_option("--samples", type=int, help="Samples of the tags in a training step.")
@method_option(
    "--sample-tags/--likeliest-tags", default=None, help="Which tags to use after training."
)
@training_option("--learning-rate", type=float, help="Adam's learning rate.")
@training_option("--weight-decay", type=float, help="The L2 penalty.")
@click.option("--resume", is_flag=True, help="Continue the unfinished run at --out.")
@options.one_run
def vib(
    reader: "Reader",
    out: Path | None,
    force: bool,
    resume: bool,
    quiet: bool,
    no_report: bool,
    extra_text: tuple[str, ...],
    **settings: Any,
) -> None:
    """Learn tags that keep what a parser needs, from a treebank.

    With no TRAIN files this runs on a synthetic demo.
    """
    from mitags.bottleneck.bottleneck import Bottleneck
    from mitags.cli.training import close, prepare, read_extra_text
    from mitags.runs.parsing import train_parser
    from mitags.storage.directory import CHECKPOINT_FILE, partial_path

    if resume and not out:
        raise click.UsageError("--resume needs the --out of the run to continue.")
    out = prepare(settings["device"], out, force, settings["train"], "vib")
    if resume and not (partial_path(out) / CHECKPOINT_FILE).exists():
        click.echo(f"Warning: {out} has no checkpoint, so training starts afresh.", err=True)
    splits = _read_splits(reader, quiet, settings)
    tagger, raw = Bottleneck(**options.given(**settings), verbose=not quiet), None
    if extra_text:
        with progress.shown(not quiet):
            raw = read_extra_text(extra_text, reader, splits.train, tagger.threads)
    close(train_parser(tagger, splits, out, force, resume, not no_report, raw), out)
