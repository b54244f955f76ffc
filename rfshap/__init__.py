"""Which variables drive a plant's KPI, and how sure that is.

The names here are the public interface. Subpackages may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rfshap.analysis.api import analyze
    from rfshap.analysis.result import Result
    from rfshap.analysis.settings import Settings
    from rfshap.data.reading import read_table
    from rfshap.errors import InputError

__all__ = ["InputError", "Result", "Settings", "analyze", "read_table"]
_HOMES = {
    "InputError": "errors",
    "Result": "analysis.result",
    "Settings": "analysis.settings",
    "analyze": "analysis.api",
    "read_table": "data.reading",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a file or starting the server does not wait for scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'rfshap' has no attribute '{name}'")
    return getattr(import_module(f"rfshap.{_HOMES[name]}"), name)
