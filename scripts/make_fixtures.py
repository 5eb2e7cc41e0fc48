"""Save a tiny run of every method in the current format, for the tests that old runs still open.

Run it when a format or a method is new. It never touches a fixture that exists. Arguments name
the methods to save, if not all.
"""

import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mitags import load, read_corpus, teach
from mitags.bottleneck.architecture import Architecture
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.bottleneck.presets import PRESETS
from mitags.formats import demo
from mitags.formats.treebanks import build_treebank
from mitags.formats.writing import code_line
from mitags.models import registry
from mitags.runs.parsing import train_parser
from mitags.runs.teaching import write_taught_run
from mitags.runs.training import train_run
from mitags.runs.treebanks import Splits
from mitags.storage.directory import staged
from mitags.storage.saved import FORMAT_VERSION
from mitags.teaching.taught import Taught

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
TEXT = "The dog follows a bird .\nZorbs will blick the quiet dax !\nShe walks near 12 rivers .\n"
TINY_PARSER = Architecture(
    encoder=24, tag=4, lstm=8, arc=4, label=4, rotary_pairs=1, word=4, character=4, context=4
)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (text := FOLDER / "text.txt").exists():
        text.write_text(TEXT)
    sentences = list(islice(demo.demo_sentences("dev"), 8))
    corpus = build_treebank(sentences)
    PRESETS["default"] = replace(PRESETS["default"], architecture=TINY_PARSER)
    for name in sys.argv[1:] or registry.names("method"):
        run = FOLDER / f"{name}-{registry.find('method', name).version}"
        if run.exists():
            continue
        if name == Bottleneck.method:
            parser = Bottleneck(k=4, vectors="builtin", epochs=150, learning_rate=0.01, beta=0)
            train_parser(parser, Splits(corpus, corpus, sentences, demo.NAME), run, report=False)
        elif name == Taught.method:
            model = registry.create("induce", {"k": 4}).fit(corpus)
            taught = teach(model, corpus[:2], dictionary={"dax": ["NOUN", "X"]}, labels={0: "X"})
            with staged(run) as work:
                write_taught_run(work, taught, corpus, demo.NAME, time.perf_counter(), False)
        else:
            settings = {"finder": "hmm", "merge": "learned"} if name == "merged" else {}
            train_run(
                registry.create(name, {"k": 4} | settings), corpus, demo.NAME, run, report=False
            )
        (run / "expected.txt").write_text(
            "".join(map(code_line, load(run).predict(read_corpus(text))))
        )


if __name__ == "__main__":
    main()
