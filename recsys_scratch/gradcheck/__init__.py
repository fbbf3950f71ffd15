"""Finite differences, and the diagnosis of a wrong gradient. All of it runs in float64."""

from .checks import check_operation
from .results import GradientError, GradientReport
from .wiring import check_everything, check_layer, check_model, check_wiring

__all__ = [
    "GradientError",
    "GradientReport",
    "check_everything",
    "check_layer",
    "check_model",
    "check_operation",
    "check_wiring",
]
