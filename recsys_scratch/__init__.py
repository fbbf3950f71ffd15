"""Deep recommender models with every forward and backward pass written by hand in NumPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparison import compare
    from .data import Dataset, load_dataset, planted_clicks, read_table
    from .errors import DataWarning, InputError
    from .gradcheck import check_model, check_operation
    from .models import Model
    from .recommender import Recommender
    from .simulation import simulate

__all__ = [
    "DataWarning",
    "Dataset",
    "InputError",
    "Model",
    "Recommender",
    "check_model",
    "check_operation",
    "compare",
    "load_dataset",
    "planted_clicks",
    "read_table",
    "simulate",
]
_HOMES = ("errors", "models", "gradcheck", "data", "recommender", "comparison", "simulation")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and a gradient check don't wait for pandas."""
    if name in __all__:
        for module in _HOMES:
            if name in vars(found := import_module(f".{module}", __name__)):
                return getattr(found, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
