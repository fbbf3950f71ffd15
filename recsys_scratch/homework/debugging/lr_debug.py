"""Logistic regression's logit, straight from a vector of weights."""

from typing import NamedTuple

import numpy as np

from ...nn.types import Array, Example, Ids, Rng


class SparseLogitCache(NamedTuple):
    w: Array  # (N,)
    x: Array  # (B, S)
    ids: Ids  # (B, S)


def sparse_logit(w: Array, x: Array, *, ids: Ids) -> tuple[Array, SparseLogitCache]:
    """Sum w[id] * x over each row's slots.  (N,), (B, S) -> (B,)"""
    return (w[ids] * x).sum(axis=1), SparseLogitCache(w, x, ids)


def sparse_logit_backward(dz: Array, cache: SparseLogitCache) -> tuple[Array, Array]:
    """Gradients of w and x.  (B,) -> (N,), (B, S)"""
    w, x, ids = cache
    contributions = dz[:, None] * x
    dw = np.zeros_like(w)
    np.add.at(dw, ids, contributions)
    return dw, dz[:, None] * w[ids]


def sparse_logit_example(rng: Rng) -> Example:
    ids = rng.permutation([0, 0, 0, 1, 2, 2, 4, 4, 4, 4, 5, 6]).reshape(4, 3)
    return {"w": rng.normal(size=7), "x": rng.normal(size=(4, 3)), "ids": ids}
