"""Dropout: silence random units while training, so that none can lean on another."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .parameter import Layer, Mode
from .types import Array, Example, Mask, Rng


class DropoutCache(NamedTuple):
    keep: Mask
    rate: float


def dropout(x: Array, *, keep: Mask, rate: float) -> tuple[Array, DropoutCache]:
    """Zero x outside `keep`, a mask drawn with drop probability `rate`, but preserve its mean."""
    # BEGIN SOLUTION
    y = x * keep / (1 - rate)  # eq. 2.19
    return y, DropoutCache(keep, rate)
    # END SOLUTION


def dropout_backward(dy: Array, cache: DropoutCache) -> Array:
    """The gradient of x."""
    keep, rate = cache
    # BEGIN SOLUTION
    return dy * keep / (1 - rate)  # eq. 2.19
    # END SOLUTION


def dropout_example(rng: Rng) -> Example:
    keep = rng.permutation(20).reshape(5, 4) >= 6
    return {"x": rng.normal(size=(5, 4)), "keep": keep, "rate": 0.3}


class Dropout(Layer):
    def __init__(self, rate: float) -> None:
        if not 0 <= rate < 1:
            raise InputError(f"A dropout rate is at least 0 and below 1, so it can't be {rate}.")
        self.rate = rate

    def forward(self, x: Array, mode: Mode) -> tuple[Array, DropoutCache | None]:
        if mode.rng is None or self.rate == 0:
            return x, None
        keep = mode.rng.random(x.shape, np.float32) >= self.rate
        return dropout(x, keep=keep, rate=self.rate)

    def backward(self, dy: Array, cache: DropoutCache | None) -> Array:
        return dy if cache is None else dropout_backward(dy, cache)
