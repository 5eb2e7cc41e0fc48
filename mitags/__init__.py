"""Learn part-of-speech-like tags for any language by maximising mutual information.

The public API is `__all__`. It is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mitags.bottleneck.bottleneck import Bottleneck
    from mitags.corpus.corpus import Corpus
    from mitags.corpus.reading import read_corpus
    from mitags.errors import MitagsError
    from mitags.induction.inducer import Inducer
    from mitags.metrics.tagging import evaluate
    from mitags.models.registry import load
    from mitags.models.tagger import Tagger

__version__ = "0.1.0"
__all__ = [
    "Bottleneck",
    "Corpus",
    "Inducer",
    "MitagsError",
    "Tagger",
    "evaluate",
    "load",
    "read_corpus",
]

_HOMES = {
    "Bottleneck": "bottleneck.bottleneck",
    "Corpus": "corpus.corpus",
    "Inducer": "induction.inducer",
    "MitagsError": "errors",
    "Tagger": "models.tagger",
    "evaluate": "metrics.tagging",
    "load": "models.registry",
    "read_corpus": "corpus.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mitags' has no attribute {name!r}")
    return getattr(import_module(f"mitags.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
