"""The pair term that FM improves on: a free weight for every ordered pair of features."""

from typing import NamedTuple

from ...nn.types import Array, Example, Rng


class FreePairsCache(NamedTuple):
    x: Array  # (B, N)
    W: Array  # (N, N)


def free_pairs(x: Array, W: Array) -> tuple[Array, FreePairsCache]:
    """Sum W[i, j] x_i x_j over all i and j.  (B, N), (N, N) -> (B,)"""
    return ((x @ W) * x).sum(axis=1), FreePairsCache(x, W)


def free_pairs_backward(dy: Array, cache: FreePairsCache) -> tuple[Array, Array]:
    """Gradients of x and W.  (B,) -> (B, N), (N, N)"""
    x, W = cache
    weighted = dy.reshape(-1, 1) * x
    return weighted @ (W + W.T), weighted.T @ x


def free_pairs_example(rng: Rng) -> Example:
    return {"x": rng.normal(size=(5, 3)), "W": rng.normal(size=(3, 3))}
