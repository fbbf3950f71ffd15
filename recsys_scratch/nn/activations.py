"""Element-wise activation functions. Any shape goes in, and the same comes out."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..errors import unknown
from .parameter import PREDICT, Layer, Mode
from .types import Array, Example, Rng

ActivationName: TypeAlias = Literal["relu", "sigmoid", "tanh"]


class ActivationCache(NamedTuple):
    y: Array  # the output: each derivative here can be read from it


def relu(x: Array) -> tuple[Array, ActivationCache]:
    """Keep what is positive and set the rest to zero."""
    # BEGIN SOLUTION
    y = np.maximum(x, 0)  # eq. 2.7
    return y, ActivationCache(y)
    # END SOLUTION


def relu_backward(dy: Array, cache: ActivationCache) -> Array:
    """The gradient of x. At the kink, take the derivative to be 0."""
    # BEGIN SOLUTION
    return dy * (cache.y > 0)  # eq. 2.7
    # END SOLUTION


def relu_example(rng: Rng) -> Example:
    return {"x": rng.permutation(np.linspace(-2, 2, 20)).reshape(5, 4) * rng.uniform(0.5, 2)}


def sigmoid(x: Array) -> tuple[Array, ActivationCache]:
    """σ(x) = 1 / (1 + exp(-x)), with no overflow however large x is."""
    # BEGIN SOLUTION
    small = np.exp(-np.abs(x))
    y = np.where(x >= 0, 1, small) / (1 + small)  # eq. 2.8
    return y, ActivationCache(y)
    # END SOLUTION


def sigmoid_backward(dy: Array, cache: ActivationCache) -> Array:
    """The gradient of x."""
    # BEGIN SOLUTION
    return dy * cache.y * (1 - cache.y)  # eq. 2.9
    # END SOLUTION


def sigmoid_example(rng: Rng) -> Example:
    x = rng.normal(size=(5, 4))
    x[0, :2] = 1000, -1000
    return {"x": x}


def tanh(x: Array) -> tuple[Array, ActivationCache]:
    """The hyperbolic tangent."""
    # BEGIN SOLUTION
    y = np.tanh(x)  # eq. 2.10
    return y, ActivationCache(y)
    # END SOLUTION


def tanh_backward(dy: Array, cache: ActivationCache) -> Array:
    """The gradient of x."""
    # BEGIN SOLUTION
    return dy * (1 - cache.y**2)  # eq. 2.10
    # END SOLUTION


def tanh_example(rng: Rng) -> Example:
    return {"x": rng.normal(size=(5, 4))}


ACTIVATIONS: dict[str, tuple[Any, Any]] = {
    "relu": (relu, relu_backward),
    "sigmoid": (sigmoid, sigmoid_backward),
    "tanh": (tanh, tanh_backward),
    "identity": (lambda x: (x, None), lambda dy, cache: dy),
}


class Activation(Layer):
    """One of the operations above, chosen by name."""

    def __init__(self, name: ActivationName | Literal["identity"]) -> None:
        if name not in ACTIVATIONS:
            raise unknown("activation", name, ACTIVATIONS)
        self.name = name

    def forward(self, x: Array, mode: Mode = PREDICT) -> tuple[Array, ActivationCache]:
        return ACTIVATIONS[self.name][0](x)

    def backward(self, dy: Array, cache: ActivationCache) -> Array:
        return ACTIVATIONS[self.name][1](dy, cache)
