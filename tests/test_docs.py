"""The manual's examples run, against a local stand-in for the data sets."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from mitags.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return "\n".join(blocks)


def test_the_tutorial(mirror, small, write):
    root, tags = mirror[0], "archive/refs/tags"
    write(
        root / f"UD_Breton-KEB/{tags}/r2.18.zip",
        (root / f"UD_English-EWT/{tags}/r2.3.zip").read_bytes(),
    )
    write("texts/story.txt", " ".join(map(" ".join, small)).replace(" .", "."))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["sh", "-ec", examples("tutorial.md", "sh")]
    done = subprocess.run(script, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "al/DET lizher/NOUN ./PUNCT" in done.stdout


def test_the_python_page(mirror, capsys):
    exec(examples("python.md", "python"), {})
    assert "Code=" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_every_command_is_in_the_manual():
    page = (ROOT / "docs" / "commands.md").read_text()
    assert not [name for name in main.commands if f"| `{name} " not in page]
