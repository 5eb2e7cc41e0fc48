"""Stratos's table on the Penn Treebank's Wall Street Journal, with its 45 tags.

CORPUS is your copy: .mrg files, their folder, or X.words beside X.tags. Without one, the free
sample is downloaded.
"""

from typing import Any

import click
from recipes import STRATOS_METHODS, recipe_options, run_table

from mitags.cli.base import Command


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", nargs=-1, type=click.Path())
@recipe_options(f"{STRATOS_METHODS},hmm,brown,anchor-hmm,feature-hmm")
def main(corpus: tuple[str, ...], **settings: Any) -> None:
    run_table({}, corpus=corpus or ("nltk:treebank",), k=45, **settings)


if __name__ == "__main__":
    main()
