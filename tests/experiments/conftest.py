"""These tests are about the experiments, so their parsers are small and their figures cheap."""

from dataclasses import replace

import pytest

from mitags.bottleneck.presets import PRESETS
from mitags.formats.demo import demo_lines
from mitags.report.plots import Plot

SIZES = {"tag": 32, "lstm": 32, "lstm_layers": 1, "arc": 64, "label": 16}
BUILTIN_SIZES = {"word": 32, "character": 8, "context": 16}


@pytest.fixture(autouse=True)
def small_parsers(monkeypatch):
    for name, preset in PRESETS.items():
        architecture = replace(preset.architecture, **SIZES, **BUILTIN_SIZES)
        monkeypatch.setitem(PRESETS, name, replace(preset, architecture=architecture))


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
