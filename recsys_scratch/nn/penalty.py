"""L2 regularisation, also called weight decay."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .batch import Batch
from .parameter import Layer, Parameter
from .rows import RowGrad
from .types import Array, Example, Ids, Rng


class L2Cache(NamedTuple):
    w: Array  # (R, K)
    strength: Array | float  # one number, or (R, 1)


def l2_penalty(w: Array, *, strength: Array | float) -> tuple[Array, L2Cache]:
    """Half of each row's squared length times its strength, summed.  (R, K), (R, 1) -> ()"""
    # BEGIN SOLUTION
    squared_lengths = np.vecdot(w, w)[..., None]  # (R, 1)
    return 0.5 * (strength * squared_lengths).sum(), L2Cache(w, strength)  # eq. 3.7
    # END SOLUTION


def l2_penalty_backward(dloss: float, cache: L2Cache) -> Array:
    """The gradient of w.  () -> (R, K)"""
    w, strength = cache
    # BEGIN SOLUTION
    return dloss * strength * w  # eq. 3.8
    # END SOLUTION


def l2_penalty_example(rng: Rng) -> Example:
    return {"w": rng.normal(size=(5, 3)), "strength": rng.uniform(0.1, 1, size=(5, 1))}


class L2(NamedTuple):
    """What a layer's `penalties` lists: L2 on a parameter, or on some distinct rows of it."""

    parameter: Parameter
    strength: Array | float  # one number, or (R, 1)
    rows: Ids | None = None  # (R,)


class Penalties:
    """The sum of the penalties that some layers list for a batch."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = [layer for layer in layers if type(layer).penalties is not Layer.penalties]

    def forward(self, batch: Batch) -> tuple[float, list[tuple[L2, L2Cache]]]:
        total, caches = 0.0, []
        for term in (term for layer in self.layers for term in layer.penalties(batch)):
            w = term.parameter.value
            w = w if term.rows is None else w.take(term.rows, axis=0)
            value, cache = l2_penalty(w, strength=term.strength)
            total += float(value)
            caches.append((term, cache))
        return total, caches

    def backward(self, dloss: float, caches: list[tuple[L2, L2Cache]]) -> None:
        for term, cache in caches:
            dw = l2_penalty_backward(dloss, cache)
            term.parameter.add_grad(dw if term.rows is None else RowGrad(term.rows, dw))
