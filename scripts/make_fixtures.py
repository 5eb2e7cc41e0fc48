"""Save a tiny run of every method in the current format, for the tests that old runs still open.

Run it when a format or a method is new. It never touches a fixture that exists. Arguments name
the methods to save, if not all.
"""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mitags import load, read_corpus
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.bottleneck.presets import PRESETS, Sizes
from mitags.formats import demo
from mitags.formats.treebanks import build_treebank
from mitags.formats.writing import code_line
from mitags.models import registry
from mitags.runs.parsing import train_parser
from mitags.runs.training import train_run
from mitags.runs.treebanks import Splits
from mitags.storage.saved import FORMAT_VERSION

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
TEXT = "The dog follows a bird .\nZorbs will blick the quiet dax !\nShe walks near 12 rivers .\n"


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (text := FOLDER / "text.txt").exists():
        text.write_text(TEXT)
    sentences = list(islice(demo.demo_sentences("dev"), 8))
    corpus = build_treebank(sentences)
    PRESETS["default"] = replace(PRESETS["default"], sizes=Sizes(24, 4, 8, 2, 4, 4, 1, 4, 4, 4))
    for name in sys.argv[1:] or registry.names("method"):
        run = FOLDER / f"{name}-{registry.find('method', name).version}"
        if run.exists():
            continue
        if name == Bottleneck.method:
            parser = Bottleneck(k=4, vectors="builtin", epochs=150, learning_rate=0.01, beta=0)
            train_parser(parser, Splits(corpus, corpus, sentences, demo.NAME), run, report=False)
        else:
            train_run(registry.create(name, {"k": 4}), corpus, demo.NAME, run, report=False)
        (run / "expected.txt").write_text(
            "".join(map(code_line, load(run).predict(read_corpus(text))))
        )


if __name__ == "__main__":
    main()
