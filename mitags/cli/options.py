"""The options that commands share."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from mitags.cli.flags import flag
from mitags.cli.sections import machine_option, method_option, reading_option
from mitags.devices import DEVICES
from mitags.formats.choices import FORMATS

if TYPE_CHECKING:
    from mitags.models.naming import Naming

Function: TypeAlias = Callable[..., Any]


class Several(click.ParamType):
    """Values separated by commas."""

    name = "list"

    def __init__(self, kind: type) -> None:
        self.kind = click.types.convert_type(kind)

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        items = value.split(",") if isinstance(value, str) else value
        return [self.kind.convert(item, param, ctx) for item in items]


def stack(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    return lambda function: functools.reduce(lambda f, d: d(f), reversed(decorators), function)


def given(**settings: Any) -> dict[str, Any]:
    """Returns the options that the user set, so the library's defaults hold for the rest."""
    return {name: value for name, value in settings.items() if value not in (None, ())}


def device(default: str = "auto") -> Callable[[Function], Function]:
    return machine_option(
        "--device",
        type=click.Choice(DEVICES),
        default=default,
        show_default=True,
        help="auto uses a GPU if there is one.",
    )


_READING: dict[str, dict[str, Any]] = {
    "format": {
        "type": click.Choice(FORMATS),
        "metavar": "NAME",
        "help": "text, conllu, conllx, columns, slash (word/TAG), underscore (word_TAG), "
        "brackets, jsonl, elan, flex, toolbox or table.  [default: auto, by the content]",
    },
    "encoding": {"metavar": "NAME", "help": "The files' encoding.  [default: utf-8]"},
    "tokenize": {
        "default": None,
        "help": "Split raw text into sentences and words.  [default: no, or as the run's text was]",
    },
    "word_chars": {"metavar": "CHARS", "help": "Punctuation to treat as letters, such as =-."},
    "sentence_marks": {"metavar": "MARKS", "help": "More marks that end a sentence of raw text."},
    "lines": {"default": None, "help": "Take each line of raw text as one sentence."},
    "ids": {"default": None, "help": "Read each line of raw text as id, tab, sentence."},
    "word_column": {
        "type": int,
        "metavar": "N",
        "help": "The column with the words, counted from 1. Implies --format columns.",
    },
    "tag_column": {
        "type": int,
        "metavar": "N",
        "help": "The column with the gold tags. Implies --format columns.",
    },
    "skip_rows": {
        "type": int,
        "metavar": "N",
        "help": "Skip this many lines above a table's data.  [default: a recognised header]",
    },
    "tier": {
        "metavar": "NAME",
        "help": "The ELAN tier or Toolbox marker with the text. * matches any speaker.",
    },
    "tag_tier": {"metavar": "NAME", "help": "The tier, marker or column with the gold tags."},
    "gloss_tier": {"metavar": "NAME", "help": "The tier, marker or column with the glosses."},
    "text_column": {"metavar": "NAME", "help": "The column that has a sentence in each row."},
    "gold_column": {
        "type": click.Choice(["upos", "xpos"]),
        "help": "The CoNLL column with the gold tags.  [default: upos]",
    },
    "tag_map": {"metavar": "FILE", "help": "Rename the gold tags. Each line is OLD NEW."},
}


def reading() -> Callable[[Function], Function]:
    """Returns options for reading corpora, which reach the command as one `reader`."""

    def with_reader(command: Function) -> Function:
        @functools.wraps(command)
        def run(**options: Any) -> Any:
            from mitags.formats.reading import Reader

            settings = given(**{name: options.pop(name) for name in _READING})
            return command(reader=Reader(**settings, output=options.get("out")), **options)

        return run

    flags = []
    for name, settings in _READING.items():
        is_switch = "default" in settings
        spelled = f"--{name}/--no-{name}" if is_switch else flag(name)
        flags.append(reading_option(spelled, **settings))
    return stack(*flags, with_reader)


def _on_backend(command: Function) -> Function:
    @functools.wraps(command)
    def run(backend: str = "local", address: str | None = None, **options: Any) -> Any:
        if backend == "local":
            if address is not None:
                raise click.UsageError("--address names a Ray cluster. Add --backend ray.")
            return command(**options)
        from mitags.parallel import cluster

        with cluster.joined(address, options.get("threads")):
            return command(**options)

    return run


backend = stack(
    machine_option(
        "--backend",
        type=click.Choice(["local", "ray"]),
        default="local",
        show_default=True,
        help="ray spreads the work over a cluster.",
    ),
    machine_option(
        "--address", metavar="HOST:PORT", help="The Ray cluster's head.  [default: start one here]"
    ),
    _on_backend,
)


def _define(context: click.Context, option: click.Parameter, value: str | None) -> None:
    """Runs the file, which makes its class known by name to the run that is opened next."""
    if value is not None:
        from mitags.core.parts import from_file

        from_file(value)


run_parts = stack(
    *(
        method_option(
            flag,
            metavar="FILE.py:NAME",
            callback=_define,
            expose_value=False,
            help=f"Where to find your own {part}, if the run was trained with that.",
        )
        for flag, part in {"--encoders": "encoders", "--task": "decoder"}.items()
    )
)
run_argument = stack(click.argument("run", type=click.Path(path_type=Path)), run_parts)

k = click.option(
    "--k",
    type=int,
    help="The number of codes (word classes).  [default: the number of gold tags, else 64]",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=0,
    show_default=True,
    help="The random seed.",
)
threads = machine_option("--threads", type=int, help="CPU threads.  [default: all]")
quiet = click.option("--quiet", is_flag=True, help="Show no progress.")
no_report = click.option("--no-report", is_flag=True, help="Write no report.html.")
force_file = click.option("--force", is_flag=True, help="Replace an existing file.")

layers = method_option(
    "--layer",
    "layers",
    type=Several(int),
    metavar="N[,N...]",
    help="The layers of --vectors to use.  [default: 4,6,8 of 12]",
)
out_directory = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder to write.  [default: a new one under runs/]",
)

one_run = stack(
    out_directory,
    seed,
    device(),
    threads,
    click.option("--force", is_flag=True, help="Replace an existing run at --out."),
    quiet,
    no_report,
)
training = stack(one_run, backend)

experiment = stack(
    out_directory,
    seed,
    device(),
    machine_option(
        "--threads", type=int, help="How many runs go at once.  [default: one for each core]"
    ),
    click.option("--force/--resume", help="Redo, or keep, the runs in --out.  [default: resume]"),
    quiet,
    backend,
)

out_file = stack(
    click.option(
        "--out",
        type=click.Path(path_type=Path, dir_okay=False),
        help="The file to write.  [default: standard output]",
    ),
    force_file,
)


def check_out_file(out: Path | None, force: bool, names: "Naming | None" = None) -> None:
    """Refuse an `out` that would destroy something, and keep other commands from writing it.

    `names` are those that the new file will hold.
    """
    from mitags.storage.outputs import reserved

    check_not_input(out)
    if out is None:
        return
    if not out.parent.is_dir():
        raise click.ClickException(f"There is no folder {out.parent}. Choose another --out.")
    click.get_current_context().with_resource(reserved(out))
    if not out.is_file():
        return
    from mitags.runs.keeping import refuse_losing_work

    parameters = click.get_current_context().params
    refuse_losing_work(out, parameters.get("run"), parameters.get("encoding") or "utf-8", names)
    if not force:
        raise click.ClickException(
            f"{out} already exists. Choose another --out, or replace it with --force."
        )


def check_not_input(out: Path | None, but: Collection[str] = ()) -> None:
    """Refuse an `out` that is among the running command's inputs. None is standard output.

    Its inputs are its other parameters of the type `click.Path`, or with the metavar FILE.
    `but` names those that may be replaced.
    """
    from mitags.storage.outputs import refuse_overwriting

    context = click.get_current_context()
    inputs: list[Any] = []
    for parameter in context.command.params:
        is_path = isinstance(parameter.type, click.Path) or "FILE" in (parameter.metavar or "")
        value = context.params.get(parameter.name or "")
        if is_path and value and parameter.name not in ("out", *but):
            inputs += value if isinstance(value, tuple | list) else [value]
    refuse_overwriting(out, inputs)
