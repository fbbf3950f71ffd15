"""Comparing a student's forward pass with the package's, by value."""

from numbers import Number
from typing import Any

import numpy as np

from ..nn.rows import Lookup

TOLERANCE = 1e-7


def difference(yours: Any, right: Any, name: str) -> str | None:
    """The first way in which `yours` differs from `right`, in words."""
    if isinstance(right, Lookup):
        is_lookup = isinstance(yours, Lookup)
        return (
            difference(yours.ids, right.ids, name) if is_lookup else f"{name} should be a Lookup."
        )
    if isinstance(right, tuple | list):
        fields = getattr(right, "_fields", None)
        if fields and getattr(yours, "_fields", None) != fields:
            return f"{name} should be built as {type(right).__name__}({', '.join(fields)})."
        if not isinstance(yours, tuple | list) or len(yours) != len(right):
            return (
                f"{name} should have {len(right)} parts. Is the order as the backward pass expects?"
            )
        labels = [f".{field}" for field in fields or []] or [f"[{i}]" for i in range(len(right))]
        parts = zip(yours, right, labels, strict=True)
        return next(filter(None, (difference(a, b, name + label) for a, b, label in parts)), None)
    if isinstance(right, np.ndarray | np.generic | Number):
        return _array_difference(yours, np.asarray(right), name)
    return None if right is not None or yours is None else f"{name} should be None."


def _array_difference(yours: Any, right: Any, name: str) -> str | None:
    if not isinstance(yours, np.ndarray | np.generic | Number):
        return f"{name} should be an array of shape {right.shape}, not a {type(yours).__name__}."
    yours = np.asarray(yours)
    if yours.shape != right.shape:
        return f"{name} has shape {yours.shape}, and should have shape {right.shape}."
    if (yours == right).all():
        return None
    with np.errstate(invalid="ignore"):
        error = np.nan_to_num(np.abs(yours - right.astype(float)), nan=np.inf, posinf=np.inf)
    if error.max() <= TOLERANCE * max(1, np.abs(right).max()):
        return None
    worst = np.unravel_index(error.argmax(), error.shape)
    place = str([int(i) for i in worst]) if worst else ""
    return f"{name}{place} is {yours[worst]:.6g}, and should be {right[worst]:.6g}."
