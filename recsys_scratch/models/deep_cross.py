"""Deep & Cross (Wang et al. 2017), and the cross layer of its V2 (Wang et al. 2021). Chapter 11.

Every field's vector has one size here, where the paper sizes it by the field's cardinality.
"""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from annotated_types import Le

from ..nn.activations import ActivationName
from ..nn.batch import Batch, Layout
from ..nn.examples import normal_arrays
from ..nn.initializers import glorot
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.parameter import PREDICT, Layer, Mode, Parameter
from ..nn.pooling import FieldEmbedding
from ..nn.stacking import Stack
from ..nn.types import Array, Count, Example, Fraction, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model

Version: TypeAlias = Literal["v1", "v2"]


class CrossCache(NamedTuple):
    x0: Array  # (B, D)
    x: Array  # (B, D)
    w: Array  # (D,), or (D, D) in V2
    gate: Array  # what multiplies x0: (B, 1), or (B, D) in V2


def cross(x0: Array, x: Array, w: Array, b: Array) -> tuple[Array, CrossCache]:
    """x0 xᵀ w + b + x for each row, with no D-by-D matrix.  (B, D), (B, D), (D,), (D,) -> (B, D)"""
    # BEGIN SOLUTION
    gate = (x @ w)[:, None]  # eq. 11.2
    return x0 * gate + b + x, CrossCache(x0, x, w, gate)  # eq. 11.2
    # END SOLUTION


def cross_backward(dy: Array, cache: CrossCache) -> tuple[Array, Array, Array, Array]:
    """Gradients of x0, x, w and b.  (B, D) -> (B, D), (B, D), (D,), (D,)"""
    x0, x, w, gate = cache
    # BEGIN SOLUTION
    dgate = np.vecdot(dy, x0)  # eq. 11.9
    dx0 = dy * gate  # eq. 11.10
    dx = dy + dgate[:, None] * w  # eq. 11.10
    dw, db = dgate @ x, dy.sum(axis=0)  # eq. 11.11
    return dx0, dx, dw, db
    # END SOLUTION


def cross_example(rng: Rng) -> Example:
    return normal_arrays(rng, x0=(5, 4), x=(5, 4), w=4, b=4)


def cross_v2(x0: Array, x: Array, W: Array, b: Array) -> tuple[Array, CrossCache]:
    """Each entry of x0 gets a gate of its own.  (B, D), (B, D), (D, D), (D,) -> (B, D)"""
    # BEGIN SOLUTION
    gate = x @ W + b  # eq. 11.8
    return x0 * gate + x, CrossCache(x0, x, W, gate)  # eq. 11.8
    # END SOLUTION


def cross_v2_backward(dy: Array, cache: CrossCache) -> tuple[Array, Array, Array, Array]:
    """Gradients of x0, x, W and b.  (B, D) -> (B, D), (B, D), (D, D), (D,)"""
    x0, x, W, gate = cache
    # BEGIN SOLUTION
    dgate = dy * x0  # eq. 11.12
    dx0 = dy * gate  # eq. 11.12
    dx = dy + dgate @ W.T  # eq. 11.13
    dW, db = x.T @ dgate, dgate.sum(axis=0)  # eq. 11.13
    return dx0, dx, dW, db
    # END SOLUTION


def cross_v2_example(rng: Rng) -> Example:
    return normal_arrays(rng, x0=(5, 4), x=(5, 4), W=(4, 4), b=4)


class CrossLayer(Layer):
    def __init__(self, width: int, version: Version, rng: Rng) -> None:
        self.v2 = version == "v2"
        self.w = Parameter(glorot(width, width, rng) if self.v2 else glorot(width, 1, rng)[:, 0])
        self.b = Parameter(np.zeros(width))

    def forward(self, x0: Array, x: Array) -> tuple[Array, CrossCache]:
        return (cross_v2 if self.v2 else cross)(x0, x, self.w.value, self.b.value)

    def backward(self, dy: Array, cache: CrossCache) -> tuple[Array, Array]:
        dx0, dx, dw, db = (cross_v2_backward if self.v2 else cross_backward)(dy, cache)
        self.w.add_grad(dw)
        self.b.add_grad(db)
        return dx0, dx


class CrossNetwork(Layer):
    """Cross layers, one after another, that all read the same x0.  (B, D) -> (B, D)"""

    def __init__(self, width: int, depth: int, version: Version, rng: Rng) -> None:
        self.layers = [CrossLayer(width, version, rng) for _ in range(depth)]

    def forward(self, x0: Array) -> tuple[Array, list[CrossCache]]:
        """Returns the last layer's output, and the layers' caches from first to last."""
        # BEGIN SOLUTION
        crossed, layer_caches = x0, []
        for layer in self.layers:
            crossed, layer_cache = layer.forward(x0, crossed)  # eq. 11.4
            layer_caches.append(layer_cache)
        return crossed, layer_caches
        # END SOLUTION

    def backward(self, dx: Array, caches: list[CrossCache]) -> Array:
        """Has every layer collect its gradients, and returns the gradient of x0."""
        # BEGIN SOLUTION
        dx0 = np.zeros_like(dx)
        for layer, layer_cache in zip(self.layers[::-1], caches[::-1], strict=True):
            dx0_of_layer, dx = layer.backward(dx, layer_cache)
            dx0 += dx0_of_layer  # eq. 11.14
        return dx0 + dx  # eq. 11.14: the first layer's x is x0 too
        # END SOLUTION


class DeepCrossCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    factors: Any
    stack: Any
    crosses: Any
    mlp: Any
    output: Any


class DeepCross(Model):
    """z = w · [crosses(x0); MLP(x0)] + b"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        cross_layers: Annotated[Count, Le(100)] = 2,
        cross_version: Version = "v1",
        hidden: Widths = (128, 128),
        activation: ActivationName = "relu",
        dropout: Fraction = 0.0,
        batch_norm: bool = False,
        init_std: Positive = 0.01,
    ) -> None:
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        self.stack = Stack(layout, embedding_dim)
        self.crosses = CrossNetwork(self.stack.width, cross_layers, cross_version, rng)
        self.mlp = MLP(self.stack.width, hidden, rng, activation, dropout, batch_norm)
        self.output = Linear(self.stack.width + hidden[-1], 1, rng)
        self.bias = self.output.bias

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, DeepCrossCache]:
        # BEGIN SOLUTION
        e, factors = self.factors.forward(batch)  # (B, F, K)
        x0, stack = self.stack.forward(e, batch)  # eq. 11.3: (B, D)
        x, crosses = self.crosses.forward(x0)  # eq. 11.4: (B, D)
        h, mlp = self.mlp.forward(x0, mode)  # eq. 11.5: (B, H)
        z, output = self.output.forward(np.hstack([x, h]))  # eq. 11.5: (B, 1)
        return z[:, 0], DeepCrossCache(factors, stack, crosses, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: DeepCrossCache) -> None:
        # BEGIN SOLUTION
        dboth = self.output.backward(dz[:, None], cache.output)  # eq. 11.15: (B, D + H)
        dx, dh = np.hsplit(dboth, [self.stack.width])  # eq. 11.15
        dx0_cross = self.crosses.backward(dx, cache.crosses)
        dx0_deep = self.mlp.backward(dh, cache.mlp)
        de = self.stack.backward(dx0_cross + dx0_deep, cache.stack)  # eq. 11.16: (B, F, K)
        self.factors.backward(de, cache.factors)
        # END SOLUTION

    tasks: ClassVar = {
        "click": {"learning_rate": 0.001, "l2": 0.01, "with_prior": WITH_PRIOR},
        "rating": {"learning_rate": 0.001, "l2": 0.03, "with_prior": WITH_PRIOR},
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    check_settings = (
        {"embedding_dim": 2, "hidden": (6, 4), "dropout": 0.25, "batch_norm": True},
        {"cross_version": "v2", "dropout": 0, "batch_norm": False},
    )
