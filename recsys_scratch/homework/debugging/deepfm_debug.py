"""DeepFM in miniature: a shallow branch and a deep one that read the same vector."""

from typing import NamedTuple

import numpy as np

from ...nn.types import Array, Example, Rng


class TwoBranchesCache(NamedTuple):
    e: Array  # (B, D)
    W: Array  # (D, H)
    out: Array  # (H,)
    h: Array  # (B, H)


def two_branches(e: Array, W: Array, out: Array) -> tuple[Array, TwoBranchesCache]:
    """Half of e's squared length, plus a one-layer network.  (B, D), (D, H), (H,) -> (B,)"""
    h = np.sin(e @ W)
    return 0.5 * (e**2).sum(axis=1) + h @ out, TwoBranchesCache(e, W, out, h)


def two_branches_backward(dz: Array, cache: TwoBranchesCache) -> tuple[Array, Array, Array]:
    """Gradients of e, W and out.  (B,) -> (B, D), (D, H), (H,)"""
    e, W, out, h = cache
    de = dz.reshape(-1, 1) * e
    da = np.outer(dz, out) * np.cos(e @ W)
    de += da @ W.T
    return de, e.T @ da, dz @ h


def two_branches_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 4)), "W": rng.normal(size=(4, 3)), "out": rng.normal(size=3)}
