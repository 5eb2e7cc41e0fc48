"""Learn part-of-speech-like tags for any language by maximising mutual information.

The public API is `__all__`. It is imported on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING

from mitags.lazy import lazy_exports
from mitags.version import __version__ as __version__

if TYPE_CHECKING:
    from mitags.bottleneck.bottleneck import Bottleneck
    from mitags.corpus.corpus import Corpus
    from mitags.ecosystem import to_conllu, to_nltk
    from mitags.errors import MitagsError
    from mitags.formats.reading import read_corpus
    from mitags.induction.inducer import Inducer
    from mitags.models.registry import load
    from mitags.models.tagger import Tagger
    from mitags.runs.scoring import evaluate
    from mitags.teaching.taught import teach

__all__ = [
    "Bottleneck",
    "Corpus",
    "Inducer",
    "MitagsError",
    "Tagger",
    "evaluate",
    "load",
    "read_corpus",
    "teach",
    "to_conllu",
    "to_nltk",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    Bottleneck="bottleneck.bottleneck",
    Corpus="corpus.corpus",
    Inducer="induction.inducer",
    MitagsError="errors",
    Tagger="models.tagger",
    evaluate="runs.scoring",
    load="models.registry",
    read_corpus="formats.reading",
    teach="teaching.taught",
    to_conllu="ecosystem",
    to_nltk="ecosystem",
)
