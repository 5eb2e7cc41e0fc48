"""The classical methods that mitags is compared with. Each is a `mitags.Tagger`."""

from typing import TYPE_CHECKING

from mitags.lazy import lazy_exports

if TYPE_CHECKING:
    from .anchor_hmm import AnchorHMM
    from .brown import Brown
    from .crf_autoencoder import CRFAutoencoder
    from .feature_hmm import FeatureHMM
    from .hmm import HMM

__all__ = ["HMM", "AnchorHMM", "Brown", "CRFAutoencoder", "FeatureHMM"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    AnchorHMM="anchor_hmm",
    Brown="brown",
    CRFAutoencoder="crf_autoencoder",
    FeatureHMM="feature_hmm",
    HMM="hmm",
)
