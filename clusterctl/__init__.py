"""Fast clustering of tables. The public names are in `clusterctl.api`, imported on first use."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterctl.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Importing a submodule asks here first, and the command line must not load the whole API.
        api_name = name == "__all__" or not (
            name.startswith("_") or find_spec(f"{__name__}.{name}")
        )
        if api_name and hasattr(api := import_module("clusterctl.api"), name):
            return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
