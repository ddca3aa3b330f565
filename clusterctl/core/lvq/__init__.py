"""Learning vector quantization: prototypes that carry a class, and move to keep classes apart."""

from clusterctl.core.lvq.fit import LvqFit, fit_lvq
from clusterctl.core.lvq.model import Lvq

__all__ = ["Lvq", "LvqFit", "fit_lvq"]
