"""`python -m mitags` is the `mitags` command."""

from mitags.cli import main

main(prog_name="mitags")
