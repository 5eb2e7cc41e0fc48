"""`mitags completion`"""

import click
from click.shell_completion import get_completion_class

from mitags.cli.base import Command


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for tab completion. In bash or zsh: eval "$(mitags completion bash)"."""
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "mitags", "_MITAGS_COMPLETE").source())
