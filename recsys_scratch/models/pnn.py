"""The product-based neural network (Qu et al. 2016): an MLP that is handed products. Chapter 09.

Each product operation holds its part of the first layer's weights, and gives that layer's H units
their product signal. `kernel` is from the authors' later code, which calls it the outer product.
"""

from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from ..nn.activations import Activation, ActivationName
from ..nn.batch import Batch, Layout
from ..nn.dropout import Dropout
from ..nn.examples import normal_arrays
from ..nn.initializers import glorot
from ..nn.linear import Linear
from ..nn.memory import reserve_weights
from ..nn.mlp import MLP
from ..nn.pairs import count_pairs, split_pairs, sum_into_fields
from ..nn.parameter import PREDICT, Layer, Mode, Parameter, add_grads
from ..nn.pooling import FieldEmbedding
from ..nn.types import Array, Count, Example, Fraction, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model

ProductName: TypeAlias = Literal["inner", "rank_one", "outer", "kernel"]


class InnerCache(NamedTuple):
    e: Array  # (B, F, K)
    W: Array  # (F, F, H)
    p: Array  # (B, F, F)


def inner_product(e: Array, W: Array) -> tuple[Array, InnerCache]:
    """Each unit's weighted sum of all p_ij = <e_i, e_j>.  (B, F, K), (F, F, H) -> (B, H)"""
    # BEGIN SOLUTION
    p = e @ e.mT  # eq. 9.9: .mT transposes each row's matrix
    return np.tensordot(p, W, axes=2), InnerCache(e, W, p)  # eq. 9.9
    # END SOLUTION


def inner_product_backward(dy: Array, cache: InnerCache) -> tuple[Array, Array]:
    """Gradients of e and W.  (B, H) -> (B, F, K), (F, F, H)"""
    e, W, p = cache
    # BEGIN SOLUTION
    dp = np.tensordot(dy, W, axes=(1, 2))  # eq. 9.7: (B, F, F)
    de = (dp + dp.mT) @ e  # eq. 9.11
    dW = np.tensordot(p, dy, axes=(0, 0))  # eq. 9.7
    return de, dW
    # END SOLUTION


def inner_product_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4)), "W": rng.normal(size=(3, 3, 2))}


class RankOneCache(NamedTuple):
    e: Array  # (B, F, K)
    theta: Array  # (F, H)
    mix: Array  # (B, H, K), each unit's weighted sum of the fields


def rank_one_product(e: Array, theta: Array) -> tuple[Array, RankOneCache]:
    """The inner product with W_ijh = θ_ih θ_jh, never built.  (B, F, K), (F, H) -> (B, H)"""
    # BEGIN SOLUTION
    mix = theta.T @ e  # eq. 9.12
    return (mix**2).sum(axis=2), RankOneCache(e, theta, mix)  # eq. 9.12
    # END SOLUTION


def rank_one_product_backward(dy: Array, cache: RankOneCache) -> tuple[Array, Array]:
    """Gradients of e and theta.  (B, H) -> (B, F, K), (F, H)"""
    e, theta, mix = cache
    # BEGIN SOLUTION
    dmix = 2 * dy[:, :, None] * mix  # eq. 9.13
    de = theta @ dmix  # eq. 9.14
    dtheta = (e @ dmix.mT).sum(axis=0)  # eq. 9.14
    return de, dtheta
    # END SOLUTION


def rank_one_product_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4)), "theta": rng.normal(size=(3, 2))}


class OuterCache(NamedTuple):
    s: Array  # (B, K), the sum of e over the fields
    W: Array  # (K, K, H)
    p: Array  # (B, K, K)
    n_fields: int


def outer_product(e: Array, W: Array) -> tuple[Array, OuterCache]:
    """Each unit's weighted sum of p = Σ_ij e_i e_jᵀ = s sᵀ.  (B, F, K), (K, K, H) -> (B, H)"""
    # BEGIN SOLUTION
    s = e.sum(axis=1)  # eq. 9.15
    p = s[:, :, None] * s[:, None, :]  # eq. 9.15
    return np.tensordot(p, W, axes=2), OuterCache(s, W, p, e.shape[1])  # eq. 9.16
    # END SOLUTION


def outer_product_backward(dy: Array, cache: OuterCache) -> tuple[Array, Array]:
    """Gradients of e and W.  (B, H) -> (B, F, K), (K, K, H)"""
    s, W, p, n_fields = cache
    # BEGIN SOLUTION
    dp = np.tensordot(dy, W, axes=(1, 2))  # eq. 9.7: (B, K, K)
    ds = np.einsum("bkl,bl->bk", dp + dp.mT, s)  # eq. 9.18, eq. 9.19
    de = ds[:, None, :].repeat(n_fields, axis=1)  # eq. 9.19
    dW = np.tensordot(p, dy, axes=(0, 0))  # eq. 9.7
    return de, dW
    # END SOLUTION


def outer_product_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4)), "W": rng.normal(size=(4, 4, 2))}


class KernelCache(NamedTuple):
    first: Array  # (P, B, K), each pair's e_i
    second: Array  # (P, B, K), each pair's e_j
    kernels: Array  # (P, K, K)
    W: Array  # (P, H)
    p: Array  # (B, P)
    n_fields: int


def kernel_product(e: Array, kernels: Array, W: Array) -> tuple[Array, KernelCache]:
    """Weighted sums of e_iᵀ M_ij e_j for i < j.  (B, F, K), (P, K, K), (P, H) -> (B, H)"""
    first, second = (side.swapaxes(0, 1) for side in split_pairs(e))  # one product for each pair
    # BEGIN SOLUTION
    p = np.einsum("pbk,pbk->bp", first @ kernels, second)  # eq. 9.21
    return p @ W, KernelCache(first, second, kernels, W, p, e.shape[1])  # eq. 9.3
    # END SOLUTION


def kernel_product_backward(dy: Array, cache: KernelCache) -> tuple[Array, Array, Array]:
    """Gradients of e, kernels and W.  (B, H) -> (B, F, K), (P, K, K), (P, H)"""
    first, second, kernels, W, p, n_fields = cache  # `sum_into_fields` wants (B, P, K) again
    # BEGIN SOLUTION
    dp = (W @ dy.T)[:, :, None]  # eq. 9.7: (P, B, 1)
    dfirst = dp * (second @ kernels.mT)  # eq. 9.22
    dsecond = dp * (first @ kernels)  # eq. 9.22
    dkernels = (dp * first).mT @ second  # eq. 9.22
    de = sum_into_fields(dfirst.swapaxes(0, 1), dsecond.swapaxes(0, 1), n_fields)  # eq. 9.23
    return de, dkernels, p.T @ dy  # eq. 9.7
    # END SOLUTION


def kernel_product_example(rng: Rng) -> Example:
    return normal_arrays(rng, e=(5, 4, 3), kernels=(6, 3, 3), W=(6, 2))


class ProductSignal(Layer):
    """One of the operations above, with its weights.  (B, F, K) -> (B, H)"""

    def __init__(self, name: ProductName, n_fields: int, size: int, width: int, rng: Rng) -> None:
        self.operation, self.operation_backward = PRODUCTS[name]
        if name == "kernel":  # it starts as the inner product
            n_pairs = count_pairs(n_fields)
            reserve_weights(n_pairs, size, size)
            weights = [np.tile(np.eye(size), (n_pairs, 1, 1)), glorot(n_pairs, width, rng)]
        elif name == "rank_one":
            weights = [glorot(n_fields, width, rng)]
        else:
            side = n_fields if name == "inner" else size
            weights = [glorot(side * side, width, rng).reshape(side, side, width)]
        self.weights = [Parameter(weight) for weight in weights]

    def forward(self, e: Array) -> tuple[Array, Any]:
        return self.operation(e, *(weight.value for weight in self.weights))

    def backward(self, dy: Array, cache: Any) -> Array:
        de, *grads = self.operation_backward(dy, cache)
        add_grads(self.weights, grads)
        return de


PRODUCTS: dict[ProductName, tuple[Any, Any]] = {
    "inner": (inner_product, inner_product_backward),
    "rank_one": (rank_one_product, rank_one_product_backward),
    "outer": (outer_product, outer_product_backward),
    "kernel": (kernel_product, kernel_product_backward),
}


class LinearSignal(Layer):
    """The fields, concatenated, through one dense layer.  (B, F, K) -> (B, H)"""

    def __init__(self, n_fields: int, size: int, width: int, rng: Rng) -> None:
        self.field_shape = (n_fields, size)
        self.linear = Linear(n_fields * size, width, rng, bias=False)

    def forward(self, e: Array) -> tuple[Array, Any]:
        return self.linear.forward(e.reshape(len(e), -1))  # eq. 9.2

    def backward(self, dy: Array, cache: Any) -> Array:
        return self.linear.backward(dy, cache).reshape(-1, *self.field_shape)  # eq. 9.8


class PNNCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    factors: Any
    signals: list[Any]
    activation: Any
    dropout: Any
    mlp: Any
    output: Any


class PNN(Model):
    """z = w · MLP(ReLU(linear signal + product signal + b_1)) + b"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        hidden: Widths = (128, 128),
        product: Literal[ProductName, "both"] = "inner",
        linear_signal: bool = True,
        activation: ActivationName = "relu",
        dropout: Fraction = 0.0,
        init_std: Positive = 0.01,
    ) -> None:
        F, K = layout.n_fields, embedding_dim
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        sizes = (F, K, hidden[0])
        names: list[ProductName] = ["inner", "outer"] if product == "both" else [product]
        self.signals: list[Any] = [ProductSignal(n, *sizes, rng) for n in names]
        if linear_signal:
            self.signals.append(LinearSignal(*sizes, rng))
        self.first_bias = Parameter(np.zeros(hidden[0]))
        self.activation, self.dropout = Activation(activation), Dropout(dropout)
        self.mlp = MLP(hidden[0], hidden[1:], rng, activation, dropout)
        self.output = Linear(hidden[-1], 1, rng)
        self.bias = self.output.bias

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, PNNCache]:
        # BEGIN SOLUTION
        e, factors = self.factors.forward(batch)  # eq. 9.1: (B, F, K)
        total, signals = self.first_bias.value, []
        for signal in self.signals:
            ell, signal_cache = signal.forward(e)  # (B, H)
            total = total + ell  # eq. 9.4, eq. 9.20
            signals.append(signal_cache)
        h, activation = self.activation.forward(total)  # eq. 9.5
        h, dropout = self.dropout.forward(h, mode)
        h, mlp = self.mlp.forward(h, mode)  # eq. 9.5
        z, output = self.output.forward(h)  # eq. 9.5: (B, 1)
        return z[:, 0], PNNCache(factors, signals, activation, dropout, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: PNNCache) -> None:
        # BEGIN SOLUTION
        dh = self.output.backward(dz[:, None], cache.output)
        dh = self.mlp.backward(dh, cache.mlp)
        dh = self.dropout.backward(dh, cache.dropout)
        dtotal = self.activation.backward(dh, cache.activation)  # eq. 9.6: (B, H)
        self.first_bias.add_grad(dtotal.sum(axis=0))  # eq. 9.6
        de: Any = 0
        for signal, signal_cache in zip(self.signals, cache.signals, strict=True):
            de = de + signal.backward(dtotal, signal_cache)  # eq. 9.8, eq. 9.20: (B, F, K)
        self.factors.backward(de, cache.factors)
        # END SOLUTION

    tasks: ClassVar = {
        "click": {"learning_rate": 0.0003, "l2": 0.01, "with_prior": WITH_PRIOR},
        "rating": {"learning_rate": 0.001, "l2": 0.03, "with_prior": WITH_PRIOR},
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    check_settings = (
        {"embedding_dim": 3, "hidden": (6, 4), "product": "both", "dropout": 0.25},
        {"product": "kernel", "linear_signal": False, "embedding_dim": 2},
    )
