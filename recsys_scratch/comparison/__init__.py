"""Giving several models the same split, the same tuning and the same seeds."""

from .results import Comparison
from .run import compare

__all__ = ["Comparison", "compare"]
