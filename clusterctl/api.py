"""The Python API: settings in, frozen results out, on NumPy arrays."""

from clusterctl.files.models import load_model

__all__ = ["load_model"]
