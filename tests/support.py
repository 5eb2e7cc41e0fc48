"""What many tests share."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from mitags.cli import main

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("MITAGS_DATA", ROOT.parent / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="set MITAGS_DATA to the real corpora")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def run(*arguments, input=None):
    """A command that must succeed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def refused(*arguments, input=None):
    """The one message of a command that must fail."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code in (1, 2), result.output
    assert len(re.findall("^Error: ", result.stderr, re.MULTILINE)) == 1
    return re.split("^Error: ", result.stderr, flags=re.MULTILINE)[1]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def conllu(*sentences):
    """From sentences such as `Dogs/NOUN/2/nsubj bark/VERB/0/root`."""
    lines = []
    for sentence in sentences:
        for number, token in enumerate(sentence.split(), 1):
            form, tag, head, relation = [*token.split("/"), "_", "_", "_"][:4]
            lines.append(f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n")
        lines.append("\n")
    return "".join(lines)
