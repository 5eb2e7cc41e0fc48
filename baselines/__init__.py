"""The classical methods that mitags is compared with. Each is a `mitags.Tagger`."""

from typing import TYPE_CHECKING

from mitags.lazy import lazy_exports

if TYPE_CHECKING:
    from mitags_baselines.anchor_hmm import AnchorHMM
    from mitags_baselines.brown import Brown
    from mitags_baselines.crf_autoencoder import CRFAutoencoder
    from mitags_baselines.feature_hmm import FeatureHMM
    from mitags_baselines.hmm import HMM

__all__ = ["HMM", "AnchorHMM", "Brown", "CRFAutoencoder", "FeatureHMM"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    AnchorHMM="anchor_hmm",
    Brown="brown",
    CRFAutoencoder="crf_autoencoder",
    FeatureHMM="feature_hmm",
    HMM="hmm",
)
