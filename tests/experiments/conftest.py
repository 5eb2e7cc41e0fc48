"""These tests are about the experiments, so their figures are cheap."""

import pytest

from mitags.formats.demo import demo_lines
from mitags.report.plots import Plot


@pytest.fixture(autouse=True)
def rendered(monkeypatch):
    """Every figure is built, but only the formats that a test adds here are rendered."""
    wanted, render = set(), Plot.pictures

    def pictures(plot, *formats):
        chosen = [format for format in formats if format in wanted]
        files = dict(zip(chosen, render(plot, *chosen), strict=True))
        return [files.get(format, b"This figure was not rendered.") for format in formats]

    monkeypatch.setattr(Plot, "pictures", pictures)
    return wanted


@pytest.fixture(scope="session")
def few(tmp_path_factory):
    """A file with the first 50 sentences of `treebank`."""
    sentences = "".join(demo_lines("dev")).split("\n\n")
    path = tmp_path_factory.mktemp("few") / "few.conllu"
    path.write_text("".join(f"{sentence}\n\n" for sentence in sentences[:50]))
    return path
