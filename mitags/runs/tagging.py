"""Running a model over files in flat memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from mitags.corpus.corpus import Corpus, build_corpus
from mitags.corpus.sentence import Sentence
from mitags.errors import MitagsError
from mitags.formats import writing
from mitags.formats.conll import UPOS, XPOS
from mitags.models.naming import Naming
from mitags.models.tagger import Tagger
from mitags.storage.outputs import replaced

_CONFIDENCES = np.array([f"{thousandths / 1000:.3f}" for thousandths in range(1001)], object)


def tagged_text(
    tagger: Tagger, batches: Iterable[list[Sentence]], format: str, naming: Naming | None
) -> Iterator[str]:
    """The output for each batch of sentences, as `tags`, `slash`, `columns` or `conllu`."""
    conllu, prefix = writing.ConlluWriter(), writing.CODE_KEY * (format == "conllu")
    for batch in batches:
        corpus = tagger.respelled(build_corpus(batch))
        codes, confidence = tagger.tag(corpus)
        if format == "tags" and not naming:
            yield "".join(writing.code_lines(corpus, codes))
            continue
        if naming:
            tags = _by_sentence(corpus, naming.apply(corpus, codes))
        else:
            spelled = np.array([f"{prefix}{code}" for code in range(codes.max() + 1)], object)
            tags = _by_sentence(corpus, spelled[codes])
        if format == "tags":
            lines = map(writing.code_line, tags)
        elif format == "slash":
            lines = map(writing.slash_line, batch, tags)
        elif format == "columns":
            shown = _CONFIDENCES[np.rint(confidence.clip(0, 1) * 1000).astype(np.intp)]
            lines = map(writing.column_lines, batch, tags, _by_sentence(corpus, shown))
        elif naming:
            column = UPOS if naming.is_universal else XPOS
            lines = map(conllu.write, batch, ({column: names} for names in tags))
        else:
            lines = map(conllu.write, batch, map(writing.with_codes, batch, tags))
        yield "".join(lines)


def _by_sentence(corpus: Corpus, values: np.ndarray) -> list[list[str]]:
    flat = values.tolist()
    return [flat[start:end] for start, end in pairwise(corpus.offsets.tolist())]


def vector_file(tagger: Tagger, batches: Iterable[list[Sentence]], out: Path) -> None:
    """A `.npy` matrix with a row per word: its vector, or its probabilities over codes."""
    rows = [tagger.model_.vectors(tagger.respelled(build_corpus(batch))) for batch in batches]
    if not rows:
        raise MitagsError("There are no words to give vectors for. Give some text.")
    with replaced(out) as draft, draft.open("wb") as file:
        np.save(file, np.concatenate(rows))
