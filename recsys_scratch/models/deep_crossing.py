"""Deep Crossing (Shan et al. 2016): embed, stack, residual units, score. Chapter 08.

The paper stacks small one-hot features as they are. Here only numbers are, and every field of
categories is embedded.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..nn.activations import relu, relu_backward
from ..nn.batch import Batch, Layout
from ..nn.examples import normal_arrays
from ..nn.initializers import glorot
from ..nn.linear import Linear
from ..nn.parameter import PREDICT, Layer, Mode, Parameter, add_grads
from ..nn.pooling import FieldEmbedding
from ..nn.stacking import Stack
from ..nn.types import Array, Count, Example, Ids, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model


class ResidualCache(NamedTuple):
    x: Array  # (B, D)
    W0: Array  # (D, H)
    W1: Array  # (H, D)
    h: Array  # (B, H), after the inner ReLU
    y: Array  # (B, D), after the outer ReLU


def residual(x: Array, W0: Array, b0: Array, W1: Array, b1: Array) -> tuple[Array, ResidualCache]:
    """Add a two-layer correction to x, then apply a ReLU.  (B, D) -> (B, D)"""
    # BEGIN SOLUTION
    h, _ = relu(x @ W0 + b0)  # eq. 8.4
    y, _ = relu(x + h @ W1 + b1)  # eq. 8.5
    return y, ResidualCache(x, W0, W1, h, y)
    # END SOLUTION


def residual_backward(dy: Array, cache: ResidualCache) -> tuple[Array, Array, Array, Array, Array]:
    """Gradients of x, W0, b0, W1 and b1.  (B, D) -> (B, D), (D, H), (H,), (H, D), (D,)"""
    x, W0, W1, h, y = cache
    # BEGIN SOLUTION
    dsum = dy * (y > 0)  # eq. 8.8
    dinner = (dsum @ W1.T) * (h > 0)  # eq. 8.8
    dx = dsum + dinner @ W0.T  # eq. 8.9
    dW0, db0 = x.T @ dinner, dinner.sum(axis=0)  # eq. 8.10
    dW1, db1 = h.T @ dsum, dsum.sum(axis=0)  # eq. 8.10
    return dx, dW0, db0, dW1, db1
    # END SOLUTION


def residual_example(rng: Rng) -> Example:
    return normal_arrays(rng, x=(7, 4), W0=(4, 3), b0=3, W1=(3, 4), b1=4)


class ResidualUnit(Layer):
    """Widens or narrows inside, and returns as many numbers as it was given."""

    def __init__(self, width: int, inner: int, rng: Rng) -> None:
        self.W0, self.b0 = Parameter(glorot(width, inner, rng)), Parameter(np.zeros(inner))
        self.W1, self.b1 = Parameter(glorot(inner, width, rng)), Parameter(np.zeros(width))

    def forward(self, x: Array) -> tuple[Array, ResidualCache]:
        return residual(x, self.W0.value, self.b0.value, self.W1.value, self.b1.value)

    def backward(self, dy: Array, cache: ResidualCache) -> Array:
        dx, *grads = residual_backward(dy, cache)
        add_grads([self.W0, self.b0, self.W1, self.b1], grads)
        return dx


class DeepCrossingCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    factors: Any
    relu: Any
    stack: Any
    units: list[ResidualCache]
    output: Any


class DeepCrossing(Model):
    """z = w · units([e_1; ...; e_F; numbers]) + b"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        hidden: Widths = (128, 64),
        init_std: Positive = 0.01,
    ) -> None:
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        # Well above the vectors' spread, so that every embedding's ReLU starts open.
        self.field_bias = Parameter(np.full((layout.n_fields, embedding_dim), 10 * init_std))
        self.stack = Stack(layout, embedding_dim)
        self.units = [ResidualUnit(self.stack.width, inner, rng) for inner in hidden]
        self.output = Linear(self.stack.width, 1, rng)
        self.bias = self.output.bias

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, DeepCrossingCache]:
        # BEGIN SOLUTION
        pooled, factors = self.factors.forward(batch)  # eq. 8.1: (B, F, K)
        e, relu_cache = relu(pooled + self.field_bias.value)  # eq. 8.2: (B, F, K)
        x, stack = self.stack.forward(e, batch)  # eq. 8.3: (B, D)
        units = []
        for unit in self.units:
            x, unit_cache = unit.forward(x)  # eq. 8.6: (B, D)
            units.append(unit_cache)
        z, output = self.output.forward(x)  # eq. 8.6: (B, 1)
        return z[:, 0], DeepCrossingCache(factors, relu_cache, stack, units, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: DeepCrossingCache) -> None:
        # BEGIN SOLUTION
        dx = self.output.backward(dz[:, None], cache.output)  # eq. 8.11: (B, D)
        for unit, unit_cache in zip(self.units[::-1], cache.units[::-1], strict=True):
            dx = unit.backward(dx, unit_cache)  # eq. 8.9
        de = self.stack.backward(dx, cache.stack)  # (B, F, K)
        dpooled = relu_backward(de, cache.relu)  # eq. 8.12
        self.field_bias.add_grad(dpooled.sum(axis=0))  # eq. 8.12
        self.factors.backward(dpooled, cache.factors)  # eq. 8.13
        # END SOLUTION

    def start_vectors(self, field: int, rows: Ids, vectors: Array) -> None:
        """Also lift the field's bias, or its ReLU would cut off the vectors' negative entries."""
        super().start_vectors(field, rows, vectors)
        self.field_bias.value[field] -= vectors.min(axis=0).clip(max=0)  # eq. 8.14

    # Quantiles put numbers in [0, 1], since a residual unit ends in a ReLU.
    tasks: ClassVar = {
        "click": {"quantiles": 100, "learning_rate": 0.0003, "l2": 0.01, "with_prior": WITH_PRIOR},
        "rating": {"quantiles": 100, "learning_rate": 0.001, "l2": 0.03, "with_prior": WITH_PRIOR},
        "ranking": {"quantiles": 100, **RANKING, "learning_rate": 0.001, "l2": 0.01},
    }
    check_settings = ({"embedding_dim": 3, "hidden": (5, 4)},)
