"""The two halves of any attention: scores become weights, and the weights pool some vectors."""

from typing import NamedTuple

import numpy as np

from .types import Array, Example, Rng


class SoftmaxCache(NamedTuple):
    a: Array  # (B, P), the output


def softmax(s: Array) -> tuple[Array, SoftmaxCache]:
    """Turn each row's scores into weights that sum to 1, with no overflow.  (B, P) -> (B, P)"""
    # BEGIN SOLUTION
    exp = np.exp(s - s.max(axis=-1, keepdims=True))
    a = exp / exp.sum(axis=-1, keepdims=True)  # eq. 15.4
    return a, SoftmaxCache(a)
    # END SOLUTION


def softmax_backward(da: Array, cache: SoftmaxCache) -> Array:
    """The gradient of s.  (B, P) -> (B, P)"""
    (a,) = cache
    # BEGIN SOLUTION
    return a * (da - np.vecdot(a, da)[..., None])  # eq. 15.11
    # END SOLUTION


def softmax_example(rng: Rng) -> Example:
    s = rng.normal(size=(5, 3))
    s[0] += 1000
    return {"s": s}


class WeightedSumCache(NamedTuple):
    a: Array  # (B, P)
    q: Array  # (B, P, K)


def weighted_sum(a: Array, q: Array) -> tuple[Array, WeightedSumCache]:
    """Add up the vectors q with the weights a.  (B, P), (B, P, K) -> (B, K)"""
    # BEGIN SOLUTION
    f = (a[:, None, :] @ q)[:, 0]  # eq. 15.5: in each row, (1, P) times (P, K)
    return f, WeightedSumCache(a, q)
    # END SOLUTION


def weighted_sum_backward(df: Array, cache: WeightedSumCache) -> tuple[Array, Array]:
    """Gradients of a and q.  (B, K) -> (B, P), (B, P, K)"""
    a, q = cache
    # BEGIN SOLUTION
    da = (q @ df[:, :, None])[:, :, 0]  # eq. 15.9
    dq = np.einsum("bp,bk->bpk", a, df)  # eq. 15.9
    return da, dq
    # END SOLUTION


def weighted_sum_example(rng: Rng) -> Example:
    return {"a": rng.uniform(size=(5, 3)), "q": rng.normal(size=(5, 3, 4))}
