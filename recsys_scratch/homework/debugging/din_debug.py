"""The mean of a history that is padded to a fixed length, as most libraries store it."""

from typing import NamedTuple

import numpy as np

from ...nn.types import Array, Example, Mask, Rng


class PaddedMeanCache(NamedTuple):
    present: Mask  # (B, T)
    counts: Array  # (B, 1), at least 1


def padded_mean(e: Array, *, present: Mask) -> tuple[Array, PaddedMeanCache]:
    """The mean of each row's real events, or 0 if it has none.  (B, T, D), (B, T) -> (B, D)"""
    counts = present.sum(axis=1, keepdims=True).clip(1)
    return np.einsum("btd,bt->bd", e, present) / counts, PaddedMeanCache(present, counts)


def padded_mean_backward(dv: Array, cache: PaddedMeanCache) -> Array:
    """The gradient of e.  (B, D) -> (B, T, D)"""
    present, counts = cache
    dsum = dv / counts
    return dsum[:, None, :] * present[:, :, None]


def padded_mean_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 4, 3)), "present": np.arange(4) < rng.permutation(5)[:, None]}
