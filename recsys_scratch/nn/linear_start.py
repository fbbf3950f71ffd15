"""A fixed linear model, to which a network adds what it learns."""

import numpy as np

from .batch import Batch
from .parameter import Buffer, Layer
from .types import Array


class LinearStart(Layer):
    """z = z_linear + gain · (what the network adds to it). Training uses a gain of 1.

    The network is trained beside `weights`, and left to learn the rest of the linear model.
    """

    def __init__(self, n_rows: int) -> None:
        self.weights, self.rest = Buffer(np.zeros(n_rows)), Buffer(np.zeros(n_rows))
        self.base, self.gain = Buffer([0]), Buffer([1])

    def offsets(self, batch: Batch, gain: float = 1.0) -> Array:
        """The sum of w x over each row's slots.  -> (B,)"""
        w = self.weights.value.take(batch.ids)
        if gain != 1:
            w += (1 - gain) * self.rest.value.take(batch.ids)
        return w.sum(axis=1) if batch.x is None else np.vecdot(w, batch.x)

    def fixed(self, batch: Batch) -> Array:
        """The part of each row's logit that isn't the network's."""
        gain = self.gain.value.item()
        return self.offsets(batch, gain) + (1 - gain) * self.base.value
