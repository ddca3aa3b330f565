"""A model file that must hold a mixture."""

from clusterctl.core.mixture.model import Mixture
from clusterctl.errors import DataError
from clusterctl.features.features import Features
from clusterctl.files.models import load_model


def load_mixture(path: str, command: str) -> tuple[Mixture, Features]:
    """The mixture and its features, for a command that no other kind of model can serve."""
    saved = load_model(path)
    if not isinstance(saved.parameters, Mixture):
        raise DataError(
            f"{command} needs a mixture, and {path} holds a {saved.kind} model: use fit-gmm -m"
        )
    return saved.parameters, saved.features
