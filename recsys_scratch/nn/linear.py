"""The dense layer."""

from typing import NamedTuple

import numpy as np

from .initializers import glorot
from .parameter import Layer, Parameter
from .types import Array, Example, Rng


class LinearCache(NamedTuple):
    x: Array  # (B, D)
    W: Array  # (D, H)


def linear(x: Array, W: Array, b: Array) -> tuple[Array, LinearCache]:
    """Multiply each row by W and add b.  (B, D), (D, H), (H,) -> (B, H)"""
    # BEGIN SOLUTION
    y = x @ W + b  # eq. 2.3
    return y, LinearCache(x, W)
    # END SOLUTION


def linear_backward(dy: Array, cache: LinearCache) -> tuple[Array, Array, Array]:
    """Gradients of x, W and b.  (B, H) -> (B, D), (D, H), (H,)"""
    x, W = cache
    # BEGIN SOLUTION
    dx = np.dot(dy, W.T)  # eq. 2.5
    dW = x.T @ dy  # eq. 2.4
    db = dy.sum(axis=0)  # eq. 2.6
    return dx, dW, db
    # END SOLUTION


def linear_example(rng: Rng) -> Example:
    return {"x": rng.normal(size=(5, 4)), "W": rng.normal(size=(4, 3)), "b": rng.normal(size=3)}


class Linear(Layer):
    """Starts with Glorot's weights and a zero bias.  (..., n_in) -> (..., n_out)"""

    def __init__(self, n_in: int, n_out: int, rng: Rng, bias: bool = True) -> None:
        self.W = Parameter(glorot(n_in, n_out, rng))
        self.b = Parameter(np.zeros(n_out)) if bias else None

    @property
    def bias(self) -> Parameter:
        assert self.b is not None
        return self.b

    def forward(self, x: Array) -> tuple[Array, LinearCache]:
        W = self.W.value
        b = self.b.value if self.b else np.zeros_like(W[0])
        y, cache = linear(x.reshape(-1, x.shape[-1]), W, b)
        return y.reshape(*x.shape[:-1], len(b)), cache

    def backward(self, dy: Array, cache: LinearCache) -> Array:
        dx, dW, db = linear_backward(dy.reshape(-1, dy.shape[-1]), cache)
        self.W.add_grad(dW)
        if self.b:
            self.b.add_grad(db)
        return dx.reshape(*dy.shape[:-1], len(dW))
