"""Random starting weights."""

import numpy as np

from .memory import reserve_weights
from .types import Array, Rng


def normal(std: float, shape: tuple[int, ...], rng: Rng) -> Array:
    reserve_weights(*shape)
    return rng.normal(0, std, shape)


def glorot(n_in: int, n_out: int, rng: Rng) -> Array:
    """A dense layer's weights, with Glorot's variance: 2 / (n_in + n_out)."""
    return normal(np.sqrt(2 / max(1, n_in + n_out)), (n_in, n_out), rng)
